/* The kernel's counters for the threads of this process. The sampler's thread only. */
#ifndef PS_SYSTEM_TASKS_H
#define PS_SYSTEM_TASKS_H

#include "system/files.h"

#include <presentscope/samples.h>

#include <stdint.h>

/* Threads beyond this many count only in the process's total. */
#define PS_MOST_TASKS 512

/* Totals since the thread began. */
struct ps_schedule {
    int64_t running_ns, runnable_ns, slices;
};

struct ps_details {
    int64_t faults, minor_faults, kernel_ns;
    int64_t storage_ns; /* 0 unless the kernel's delay accounting is on */
    int64_t bytes;      /* read from storage or written to it */
};

/* A thread's line in /proc, of any process. */
struct ps_stat {
    char name[PS_THREAD_NAME_SIZE];
    char state; /* R, S, D and so on */
    int parent, cpu;
    bool is_later_thread;
    int64_t age_ns;            /* at most, and to within one of the kernel's ticks */
    struct ps_details details; /* but `bytes` */
};

/* A `pid` of 0 is this process. Returns false if the thread has ended. */
bool ps_stat_read(int pid, int tid, struct ps_stat *stat);

#define PS_USUAL_SITES 4

struct ps_task {
    int tid;
    bool is_followed; /* it is read on every tick, so its schedstat is kept open */
    struct ps_kept_file file;
    bool is_listed;
    int64_t seen_to_run_ns; /* the last scan that found its time grown */
    int64_t born_ns;
    char name[PS_THREAD_NAME_SIZE];
    char state; /* as in /proc: R, S, D and so on */
    struct ps_schedule now;
    struct ps_details details;

    /* The rest is the sampler's. */
    struct ps_schedule last_tick, tallied;
    struct ps_details tallied_details;
    bool has_details;
    int64_t frames_seen, frames_worked;    /* in this tally, while it was followed */
    bool was_regular;                      /* in the tally before */
    int64_t usual_ns;                      /* -1 unless it works on every frame */
    int64_t still_since_ns, busy_since_ns; /* the tick since which it has not run, or only run */
    uintptr_t usual_sites[PS_USUAL_SITES]; /* where the last tallies found it, the newest first */
    struct {
        bool is_set;
        bool has_trail; /* which keeps it listed once it has ended */
        int64_t from_ns;
        struct ps_schedule from;
        int64_t bytes;             /* as last read before it began */
        struct ps_details overdue; /* when its trail began */
        int64_t overdue_slices;
        int64_t asleep_ns, uninterruptible_ns, on_file_ns; /* as far as it was seen so */
    } frame;
    int64_t slow_running_ns, slow_slices, slow_storage_ns; /* in this tally's slow frames */
};

struct ps_tasks {
    size_t count;
    struct ps_task items[PS_MOST_TASKS];
};

/* Adds the threads that have begun, drops those that have ended, and reads every schedule. */
void ps_tasks_scan(struct ps_tasks *tasks);
void ps_tasks_close(struct ps_tasks *tasks);

/* Adds it if need be. Returns NULL if it has ended, or there is no room. */
struct ps_task *ps_tasks_find(struct ps_tasks *tasks, int tid);

void ps_task_follow(struct ps_task *task); /* takes NULL */
void ps_task_unfollow(struct ps_task *task);

/* Each leaves the old values, and returns false, if the thread has ended. */
bool ps_task_read_schedule(struct ps_task *task);
bool ps_task_read_state(struct ps_task *task); /* and the name, the details but `bytes` */
void ps_task_read_bytes(struct ps_task *task);

/* Its running time to the instant, which the counters have only to the kernel's last tick. */
int64_t ps_task_clock(const struct ps_task *task);

void ps_task_begin_frame(struct ps_task *task, struct ps_schedule from, int64_t from_ns);
bool ps_task_is_usual_site(const struct ps_task *task, uintptr_t site);

#endif
