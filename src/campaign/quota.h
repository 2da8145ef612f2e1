/* The CPU quota of this process's control group, under cgroup v1 or v2. */
#pragma once

/* In cores, or infinity. `root` is the folder that holds proc and sys: "" for the real ones. */
double quota_cores(const char *root);
