/* Gives the results of a swapchain's last frames a bounded moment to come. */
#ifndef PS_SOURCES_LINGER_H
#define PS_SOURCES_LINGER_H

#include "sources/source.h"

/* On the thread that is about to destroy the swapchain, without the track's lock. */
void ps_linger_at_destruction(struct ps_swapchain *swapchain);

/* Any thread, after ps_process_handle_exit: exit handlers run in reverse order. */
void ps_linger_handle_exit(void);

/* The worker, with the track's lock, while a thread of the app waits for it in `exit`. */
void ps_linger_at_exit(struct ps_source *source);

#endif
