/* What an app gets on each GPU and window system, judged by the frames in the test app's log. */
#ifndef PRESENTSCOPE_DOCTOR_SESSIONS_H
#define PRESENTSCOPE_DOCTOR_SESSIONS_H

#include "doctor/app.h"

struct sessions {
    const struct window_system *items[2];
    size_t count;
    bool any_named; /* by the environment, alive or not */
};

/* Those that answer. The others' variables are unset, since drivers would hang on them too. */
struct sessions check_sessions(double timeout_s);

/* `folder` is where the layer logs. It is left empty. */
void check_gpus(const struct findings *listed, const struct sessions *sessions, const char *folder,
                double timeout_s);

#endif
