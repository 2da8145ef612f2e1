/* The layers of confinement. Each says whether the kernel allowed it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Leaves no network, and every file system read-only but for the `writable` paths (ended by NULL)
 * and a new one of `size` bytes at `scratch`. */
bool confine_namespaces(const char *scratch, size_t size, char *const *writable);
/* Denies writing outside `folder`, the `writable` paths and harmless devices. */
bool confine_landlock(const char *folder, char *const *writable);
/* Denies sockets, and calls that reach other processes or the machine as a whole. */
bool confine_seccomp(bool allow_local_sockets);
