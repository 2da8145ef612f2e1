#include "target/meter.h"

#include "target/tracee.h"
#include "target/tunables.h"

void meter_read(struct meter *meter, struct tree *tree, double now)
{
    /* One look says little about a long gap, as when the machine is busy or we were suspended. */
    double gap = LESSER(now - meter->last_reading, 5 * TICK);
    double used = 0, most_used = -1;
    bool awake = false;
    meter->last_reading = now;
    meter->memory = 0;
    LIST_EACH (task, &tree->tasks) {
        struct tracee_state state;
        if (!task->announced || !tracee_state(task->tid, &state))
            continue;
        if (task->tid == task->process) {
            double cpu = tracee_cpu(task->tid);
            used += GREATER(cpu - task->cpu, 0);
            task->cpu = GREATER(cpu, task->cpu);
            meter->memory += state.resident;
        }
        if (state.state == 'Z')
            continue;
        /* Of those awake, one in the busiest process. If all sleep, the older wait for the newest.
         */
        bool runs = state.state == 'R' || state.state == 't';
        const struct task *process = tree_find(tree, task->process);
        double cpu = process ? process->cpu : 0;
        if (runs ? cpu >= most_used : !awake) {
            meter->suspect = task->tid;
            most_used = runs ? cpu : most_used;
        }
        awake |= runs;
    }
    meter->suspect_sleeps = !awake;
    meter->cpu += used;
    meter->asleep += awake ? 0 : GREATER(gap - used, 0);
    meter->peak_memory = GREATER(meter->peak_memory, meter->memory);
}

static double in_seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

void meter_settle(struct meter *meter, const struct task *task, bool is_root,
                  const struct rusage *usage)
{
    /* This includes the children that it waited for, which for the root is nearly everything. */
    double cpu = in_seconds(usage->ru_utime) + in_seconds(usage->ru_stime);
    meter->cpu = is_root ? GREATER(meter->cpu, cpu) : meter->cpu + GREATER(cpu - task->cpu, 0);
    meter->peak_memory = GREATER(meter->peak_memory, (size_t)usage->ru_maxrss * 1024);
}
