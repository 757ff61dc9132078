/* The control socket's file and descriptor. The control thread's, unless noted. */
#ifndef PS_CONTROL_ENDPOINT_H
#define PS_CONTROL_ENDPOINT_H

#include "base/identity.h"

#include <presentscope/control.h>

struct ps_endpoint {
    char folders[PS_CONTROL_FOLDERS][PATH_MAX];
    char name[48];

    char path[PATH_MAX + 48]; /* empty while it is closed */
    int descriptor;
    struct ps_identity identity;
};

/* On the app's thread, since it reads the environment. */
void ps_endpoint_init(struct ps_endpoint *endpoint);

/* Opens it, or opens it again if its file was removed or the app closed its descriptor. */
bool ps_endpoint_maintain(struct ps_endpoint *endpoint);

/* Returns a connection from this user, or -1. */
int ps_endpoint_accept(const struct ps_endpoint *endpoint);

void ps_endpoint_close(struct ps_endpoint *endpoint);

#endif
