/*
 * The thread behind `presentscope ctl`. It never waits for a client, and no other thread waits for
 * it. It ends by itself, and removes its socket, soon after the worker has ended.
 */
#ifndef PS_CONTROL_SERVER_H
#define PS_CONTROL_SERVER_H

#include "runtime/runtime.h"

/* On the app's thread, after each swapchain's adoption. It does nothing unless CONTROL is on. */
void ps_control_serve(struct ps_runtime *runtime);

#endif
