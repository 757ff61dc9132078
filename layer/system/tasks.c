#include "system/tasks.h"

#include "base/memory.h"
#include "base/names.h"
#include "base/time.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SCHEDULE "/proc/self/task/%d/schedstat"

/* The fields of /proc/PID/stat, counted from 1 as in proc(5). */
#define STATE_FIELD 3
#define PARENT_FIELD 4
#define MINOR_FAULTS_FIELD 10
#define MAJOR_FAULTS_FIELD 12
#define KERNEL_TICKS_FIELD 15
#define START_TICKS_FIELD 22
#define EXIT_SIGNAL_FIELD 38
#define CPU_FIELD 39
#define STORAGE_TICKS_FIELD 42

static int64_t next_count(char **text)
{
    uint64_t count = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        count = 10 * count + (uint64_t)(**text - '0');
    *text += **text == ' ';
    return (int64_t)count;
}

bool ps_task_read_schedule(struct ps_task *task)
{
    char text[96], *rest = text;
    if (task->is_followed && !ps_is_kept(&task->file))
        task->file = ps_keep_open(SCHEDULE, task->tid);
    if (!ps_reread(&task->file, text, sizeof(text)) &&
        !ps_read(text, sizeof(text), SCHEDULE, task->tid))
        return false;
    task->now.running_ns = next_count(&rest);
    task->now.runnable_ns = next_count(&rest);
    task->now.slices = next_count(&rest);
    return true;
}

bool ps_stat_read(int pid, int tid, struct ps_stat *stat)
{
    char text[1024];
    if (pid)
        ps_read(text, sizeof(text), "/proc/%d/task/%d/stat", pid, tid);
    else
        ps_read(text, sizeof(text), "/proc/self/task/%d/stat", tid);
    /* A name may hold any byte, brackets too. */
    char *name = strchr(text, '('), *field = strrchr(text, ')');
    if (!name || !field || !field[1])
        return false;
    *field++ = '\0';

    int64_t fields[STORAGE_TICKS_FIELD + 1] = {0}, tick_ns = PS_SECOND / sysconf(_SC_CLK_TCK);
    char state = field[1];
    for (size_t i = STATE_FIELD; field && i < PS_COUNT(fields); i++, field = strchr(field + 1, ' '))
        fields[i] = strtoll(field, NULL, 10);
    *stat = (struct ps_stat){
        .state = state,
        .parent = (int)fields[PARENT_FIELD],
        .cpu = (int)fields[CPU_FIELD],
        .is_later_thread = fields[EXIT_SIGNAL_FIELD] < 0,
        .age_ns = ps_read_clock(CLOCK_BOOTTIME) - fields[START_TICKS_FIELD] * tick_ns,
        .details = {.faults = fields[MAJOR_FAULTS_FIELD],
                    .minor_faults = fields[MINOR_FAULTS_FIELD],
                    .kernel_ns = fields[KERNEL_TICKS_FIELD] * tick_ns,
                    .storage_ns = fields[STORAGE_TICKS_FIELD] * tick_ns},
    };
    ps_copy_utf8(stat->name, sizeof(stat->name), name + 1);
    return true;
}

bool ps_task_read_state(struct ps_task *task)
{
    struct ps_stat stat;
    if (!ps_stat_read(0, task->tid, &stat))
        return false;
    memcpy(task->name, stat.name, sizeof(task->name));
    task->state = stat.state;
    task->born_ns = ps_now() - stat.age_ns;
    stat.details.bytes = task->details.bytes;
    task->details = stat.details;
    return true;
}

/* The kernel's number for a thread's clock holds its id, inverted. */
int64_t ps_task_clock(const struct ps_task *task)
{
    enum {
        SCHEDULERS_TIME_OF_THREAD = 6
    };
    return ps_read_clock(~task->tid * 8 + SCHEDULERS_TIME_OF_THREAD);
}

void ps_task_begin_frame(struct ps_task *task, struct ps_schedule from, int64_t from_ns)
{
    task->frame.is_set = true;
    task->frame.from = from;
    task->frame.from_ns = from_ns;
    task->frame.bytes = task->details.bytes;
}

bool ps_task_is_usual_site(const struct ps_task *task, uintptr_t site)
{
    for (size_t i = 0; i < PS_USUAL_SITES; i++) {
        if (task->usual_sites[i] == site)
            return true;
    }
    return false;
}

void ps_task_read_bytes(struct ps_task *task)
{
    char text[512];
    ps_read(text, sizeof(text), "/proc/self/task/%d/io", task->tid);
    double bytes = ps_number_after(text, "\nread_bytes:") + ps_number_after(text, "\nwrite_bytes:");
    if (!isnan(bytes))
        task->details.bytes = (int64_t)bytes;
}

void ps_task_follow(struct ps_task *task)
{
    if (!task || task->is_followed)
        return;
    task->is_followed = true;
    task->still_since_ns = task->busy_since_ns = PS_NEVER;
    ps_task_read_schedule(task);
    ps_task_read_bytes(task);
    task->last_tick = task->now;
}

void ps_task_unfollow(struct ps_task *task)
{
    task->is_followed = false;
    ps_let_go(&task->file);
}

struct ps_task *ps_tasks_find(struct ps_tasks *tasks, int tid)
{
    for (size_t i = 0; i < tasks->count; i++) {
        if (tasks->items[i].tid == tid)
            return &tasks->items[i];
    }
    if (tasks->count == PS_MOST_TASKS)
        return NULL;
    struct ps_task *task = &tasks->items[tasks->count];
    *task = (struct ps_task){
        .tid = tid, .usual_ns = -1, .still_since_ns = PS_NEVER, .busy_since_ns = PS_NEVER};
    if (!ps_task_read_schedule(task))
        return NULL;
    task->last_tick = task->now;
    tasks->count++;
    return task;
}

void ps_tasks_scan(struct ps_tasks *tasks)
{
    int64_t now_ns = ps_now();
    DIR *folder = ps_open_folder("/proc/self/task");
    if (!folder)
        return;
    for (size_t i = 0; i < tasks->count; i++)
        tasks->items[i].is_listed = false;
    for (struct dirent *entry; (entry = readdir(folder));) {
        int tid = (int)strtol(entry->d_name, NULL, 10);
        size_t known = tasks->count;
        struct ps_task *task = tid > 0 ? ps_tasks_find(tasks, tid) : NULL;
        if (!task)
            continue;
        int64_t before_ns = task->now.running_ns;
        task->is_listed = tasks->count > known || ps_task_read_schedule(task);
        if (tasks->count > known || task->now.running_ns > before_ns)
            task->seen_to_run_ns = now_ns;
    }
    closedir(folder);

    for (size_t i = tasks->count; i-- > 0;) {
        if (!tasks->items[i].is_listed && !tasks->items[i].frame.has_trail) {
            ps_task_unfollow(&tasks->items[i]);
            tasks->items[i] = tasks->items[--tasks->count];
        }
    }
}

void ps_tasks_close(struct ps_tasks *tasks)
{
    for (size_t i = 0; i < tasks->count; i++)
        ps_task_unfollow(&tasks->items[i]);
    tasks->count = 0;
}
