/* Close-ups: what the threads did during one slow frame. The sampler's thread only. */
#ifndef PS_SYSTEM_CLOSE_UPS_H
#define PS_SYSTEM_CLOSE_UPS_H

#include "system/sampling.h"

/* The newest present fell after the last tick, so that is where its successor's close-up begins. */
void ps_close_up_begin(struct ps_sampler *sampler);

/* On each tick while the frame is overdue. */
void ps_close_up_look(struct ps_sampler *sampler, int64_t so_far_ns);

/* Of a frame that is not over, it covers the time so far, and leaves the tally and the credit
 * alone. */
void ps_close_up_take(struct ps_sampler *sampler, int64_t frame_ns, int64_t presented_ns,
                      bool is_over);

#endif
