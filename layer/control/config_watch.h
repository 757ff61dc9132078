/*
 * Has a saved config file take effect. The kernel tells of each save, so the file is read only
 * then. It belongs to the control thread, whose set-up opens it.
 */
#ifndef PS_CONTROL_CONFIG_WATCH_H
#define PS_CONTROL_CONFIG_WATCH_H

#include "base/identity.h"
#include "runtime/runtime.h"

struct ps_config_watch {
    int descriptor; /* to poll, or -1 */
    struct ps_identity identity;
    char names[2][NAME_MAX + 1]; /* the file's, and that of the file which it may be a link to */
};

void ps_config_watch_open(struct ps_config_watch *watch, struct ps_runtime *runtime);
void ps_config_watch_close(struct ps_config_watch *watch);

/* When the descriptor is readable. */
void ps_config_watch_serve(struct ps_config_watch *watch, struct ps_runtime *runtime);

#endif
