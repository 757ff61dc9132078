/* The tiny Vulkan app that doctor tests with. It is a child process's whole life: see probe.h. */
#ifndef PRESENTSCOPE_DOCTOR_APP_H
#define PRESENTSCOPE_DOCTOR_APP_H

#include "doctor/window.h"

#include <limits.h>
#include <stdbool.h>

#define MOST_GPUS 16

enum errand {
    CONNECT,   /* to `system`, without Vulkan */
    LIST_GPUS, /* without a window system */
    PRESENT,   /* half a second of frames, from `gpu` to `system` */
};

struct task {
    enum errand errand;
    const struct window_system *system;
    const char *gpu;    /* its name, since the order of GPUs can depend on the window system */
    uint32_t namesakes; /* how many of that name come before it */
    bool without_layer;
};

enum ending {
    CUT_SHORT, /* it crashed or hung, and so could not say */
    DONE,
    UNSUPPORTED, /* this GPU or driver does not serve the window system, which another may */
    FAILED,
};

struct findings {
    enum ending ending;
    char why[256]; /* unless DONE */
    char step[64]; /* the call that it was in last */

    uint32_t loader_version; /* 0 when there is no loader */
    char layer[PATH_MAX];    /* the real path of the library loaded as ours, if any */
    uint32_t gpu_count;
    char gpus[MOST_GPUS][VK_MAX_PHYSICAL_DEVICE_NAME_SIZE];
};

/* Keeps `findings` up to date as it goes. */
_Noreturn void run_app(struct task task, struct findings *findings);

#endif
