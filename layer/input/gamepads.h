/*
 * Listens to the gamepads and joysticks whose event devices the user may read. Each reader of such
 * a device gets its own copy. What a device is, is learned from sysfs, so that a keyboard is never
 * opened even where it could be. The listener's thread only.
 */
#ifndef PS_INPUT_GAMEPADS_H
#define PS_INPUT_GAMEPADS_H

#include "base/identity.h"
#include "input/hearing.h"

#define PS_MOST_GAMEPADS 16

struct ps_polled_file {
    int descriptor;
    struct ps_identity identity; /* empty while closed */
};

struct ps_gamepads {
    struct ps_hearing *hearing;
    struct ps_arrival arrival;
    const char *root;
    int epoll;
    struct ps_polled_file folder; /* an inotify descriptor, for gamepads that are plugged in */
    struct ps_polled_file devices[PS_MOST_GAMEPADS];
};

/* `root` is put before /dev and /sys. The descriptors to wait for are added to `epoll`. */
void ps_gamepads_open(struct ps_gamepads *gamepads, const char *root, int epoll,
                      struct ps_hearing *hearing);
void ps_gamepads_close(struct ps_gamepads *gamepads);

/* Handles what has arrived. A zeroed structure has nothing to read or close. */
void ps_gamepads_read(struct ps_gamepads *gamepads);

#endif
