/* The control socket's file and descriptor. The control thread's, unless noted. */
#ifndef PS_CONTROL_LISTENER_H
#define PS_CONTROL_LISTENER_H

#include "base/identity.h"

#include <presentscope/control.h>

struct ps_listener {
    char folders[PS_CONTROL_FOLDERS][PATH_MAX];
    char name[48];

    char path[PATH_MAX + 48]; /* empty while it is closed */
    int descriptor;
    struct ps_identity identity;
};

/* On the app's thread, since it reads the environment. */
void ps_listener_init(struct ps_listener *listener);

/* Opens it, or opens it again if its file was removed or the app closed its descriptor. */
bool ps_listener_maintain(struct ps_listener *listener);

/* Returns a connection from this user, or -1. */
int ps_listener_accept(const struct ps_listener *listener);

void ps_listener_close(struct ps_listener *listener);

#endif
