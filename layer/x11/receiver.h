/*
 * A thread that reads the Present extension's events for one of the app's windows, and matches
 * them. It only reads: a present or a notification of ours would reach the driver too.
 *
 * Any thread, but not in a forked child. A receiver ends when the last reference is dropped.
 */
#ifndef PS_X11_RECEIVER_H
#define PS_X11_RECEIVER_H

#include "x11/matcher.h"
#include "x11/xwayland.h"

struct ps_x11_receiver;

/*
 * Returns once events are being selected, or after a second if the server is grabbed. Returns NULL
 * on success, else the reason in a string constant. The survey is that of this moment.
 */
const char *ps_x11_receive(const struct ps_x11_window *window, struct ps_x11_receiver **started,
                           struct ps_x11_survey *survey);

/* Takes NULL, and is harmless in a forked child. It does not wait for the thread. */
void ps_x11_drop(struct ps_x11_receiver *receiver);

/* An attached series holds a reference. Its `conclude` is called on the receiver's thread. */
void ps_x11_attach(struct ps_x11_receiver *receiver, struct ps_x11_series *series);
void ps_x11_detach(struct ps_x11_receiver *receiver, struct ps_x11_series *series);

/* ps_x11_abandon, for an attached series. */
void ps_x11_give_up(struct ps_x11_receiver *receiver, struct ps_x11_series *series,
                    const char *reason);

/*
 * Gathers the window's clues into these, in place of any others, and holds a reference. It begins
 * on the app's thread. Stopping takes a NULL receiver, and is harmless in a forked child.
 */
void ps_x11_gather(struct ps_x11_receiver *receiver, struct ps_xwayland_clues *clues);
void ps_x11_stop_gathering(struct ps_x11_receiver *receiver, const struct ps_xwayland_clues *clues);

/* Warns the window's next receiver that events up to this serial may still come. */
void ps_x11_leave_unheard(uint32_t window, uint32_t newest_serial);

#endif
