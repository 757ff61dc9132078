/* What each request on the control socket does, and its answer. Any thread. */
#ifndef PS_CONTROL_REQUESTS_H
#define PS_CONTROL_REQUESTS_H

#include "runtime/runtime.h"

struct ps_answer;

/* What a request waits for before it can be answered. */
struct ps_wait {
    bool (*answer)(struct ps_answer *answer, const struct ps_runtime *runtime,
                   const struct ps_wait *wait, int64_t waited_ns);
    struct ps_receipt *receipt; /* or NULL; the caller drops it */
    enum ps_setting_id setting;
    int64_t changed_ns;
};

struct ps_answer {
    char text[2 * PS_LOG_PATH_SIZE + 2048];
    struct ps_wait wait;   /* if it has a function, there is no text yet */
    bool has_taken_socket; /* it is a viewer's now, and gets no text */
};

/* It changes `line`, which has no newline. Numbers are written in the thread's locale. */
void ps_answer_request(struct ps_answer *answer, struct ps_runtime *runtime, char *line,
                       int socket);

/* Returns false while it is too early to answer. */
bool ps_answer_wait(struct ps_answer *answer, const struct ps_runtime *runtime,
                    const struct ps_wait *wait, int64_t waited_ns);

#endif
