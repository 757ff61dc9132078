/* An app's life under `run`: starting it, passing signals on, and waiting for it and its game. */
#ifndef PRESENTSCOPE_RUN_SESSION_H
#define PRESENTSCOPE_RUN_SESSION_H

#include "run/descendants.h"
#include "run/harvest.h"

/* How it went. The caller frees `opengl.name`. */
struct ending {
    int status;           /* as a shell would give it */
    int start_error;      /* an errno, if the app could not be started */
    bool was_interrupted; /* by a SIGINT that the shell above us must learn of */
    double seconds;
    struct opengl_process opengl; /* one that used OpenGL and not the layer */
};

/* Returns when the app has ended, with the harvest up to date. */
struct ending run_session(char **app, struct harvest *harvest);

/* A clause for people. The caller frees it. */
char *why_no_log(const struct ending *ending, char *const *app, size_t words);

#endif
