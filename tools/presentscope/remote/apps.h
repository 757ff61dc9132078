/* The running apps that have a control socket, and requests to them. For the main thread only. */
#ifndef PRESENTSCOPE_REMOTE_APPS_H
#define PRESENTSCOPE_REMOTE_APPS_H

#include "base/support.h"

struct app {
    int pid;     /* as this process sees it, if it can */
    int own_pid; /* as the app does, which differs in some sandboxes */
    char *folder, *name;
};

/* Owns its apps, which are in the order of their ids. */
struct apps {
    struct app *items;
    size_t count;
};

struct apps find_apps(void);
void apps_remove(struct apps *apps, size_t index);
void apps_finish(struct apps *apps);

/* The one with that id, or with NAN the only one. Otherwise it fails. */
const struct app *choose_app(const struct apps *apps, double pid);

/* Lines of a name and a value, which are printable. With `error` set there are none. */
struct reply {
    char *error;
    struct fact {
        char *name, *value;
        char *exact; /* the value as it came */
    } * facts;
    size_t count;
};

struct reply ask_app(const struct app *app, const char *request, int patience_ms);
const struct fact *reply_find(const struct reply *reply, const char *name);
void reply_finish(struct reply *reply);

#define USUAL_PATIENCE_MS 5000
#define BRIEF_PATIENCE_MS 2000 /* when every app is asked in turn */

/* Returns a descriptor that gives a log from `back_seconds` ago on, or fails. */
int follow_app(const struct app *app, double back_seconds);

#endif
