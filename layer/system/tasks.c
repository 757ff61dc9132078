#include "system/tasks.h"

#include "base/names.h"
#include "base/time.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SCHEDULE "/proc/self/task/%d/schedstat"

/* The fields of /proc/PID/stat, counted from 1 as in proc(5). */
#define STATE_FIELD 3
#define MAJOR_FAULTS_FIELD 12
#define KERNEL_TICKS_FIELD 15
#define STORAGE_TICKS_FIELD 42

bool ps_task_read_schedule(struct ps_task *task)
{
    char text[96], *rest = text;
    if (task->is_followed && !ps_is_kept(&task->file))
        task->file = ps_keep_open(SCHEDULE, task->tid);
    if (!ps_reread(&task->file, text, sizeof(text)) &&
        !ps_read(text, sizeof(text), SCHEDULE, task->tid))
        return false;
    task->now.running_ns = strtoll(rest, &rest, 10);
    task->now.runnable_ns = strtoll(rest, &rest, 10);
    task->now.slices = strtoll(rest, &rest, 10);
    return true;
}

bool ps_task_read_state(struct ps_task *task)
{
    char text[1024];
    ps_read(text, sizeof(text), "/proc/self/task/%d/stat", task->tid);
    /* A name may hold any byte, brackets too. */
    char *name = strchr(text, '('), *field = strrchr(text, ')');
    if (!name || !field || !field[1])
        return false;
    *field++ = '\0';
    ps_copy_utf8(task->name, sizeof(task->name), name + 1);

    int64_t tick_ns = PS_SECOND / sysconf(_SC_CLK_TCK);
    for (int number = STATE_FIELD; field; number++, field = strchr(field + 1, ' ')) {
        if (number == STATE_FIELD)
            task->state = field[1];
        else if (number == MAJOR_FAULTS_FIELD)
            task->details.faults = strtoll(field, NULL, 10);
        else if (number == KERNEL_TICKS_FIELD)
            task->details.kernel_ns = strtoll(field, NULL, 10) * tick_ns;
        else if (number == STORAGE_TICKS_FIELD)
            task->details.storage_ns = strtoll(field, NULL, 10) * tick_ns;
    }
    return true;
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
    *task = (struct ps_task){.tid = tid, .usual_ns = -1};
    if (!ps_task_read_schedule(task))
        return NULL;
    task->last_tick = task->now;
    tasks->count++;
    return task;
}

void ps_tasks_scan(struct ps_tasks *tasks)
{
    DIR *folder = ps_open_folder("/proc/self/task");
    if (!folder)
        return;
    for (size_t i = 0; i < tasks->count; i++)
        tasks->items[i].is_listed = false;
    for (struct dirent *entry; (entry = readdir(folder));) {
        int tid = (int)strtol(entry->d_name, NULL, 10);
        struct ps_task *task = tid > 0 ? ps_tasks_find(tasks, tid) : NULL;
        if (task)
            task->is_listed = ps_task_read_schedule(task);
    }
    closedir(folder);

    for (size_t i = tasks->count; i-- > 0;) {
        if (!tasks->items[i].is_listed) {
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
