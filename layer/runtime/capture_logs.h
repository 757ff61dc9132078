/* The subscriber that gives each capture a log of its own. The worker only. */
#ifndef PS_RUNTIME_CAPTURE_LOGS_H
#define PS_RUNTIME_CAPTURE_LOGS_H

#include "core/subscriber.h"
#include "log/log.h"
#include "runtime/captures.h"

struct ps_capture_logs {
    struct ps_subscriber subscriber;
    struct ps_writer *writer;
    const struct ps_app_names *names;
    struct ps_captures *captures;
    const struct ps_settings *first_settings; /* for the capture that begins with the app */

    struct ps_capture_log *open; /* oldest first */
    uint32_t closed_capture;     /* this one and all before it take no more lines */
    uint32_t damaged_capture;    /* it has no log, for want of memory */
    int64_t flushed_ns;
};

/* The other arguments are borrowed. */
void ps_capture_logs_init(struct ps_capture_logs *logs, struct ps_writer *writer,
                          const struct ps_app_names *names, struct ps_captures *captures,
                          const struct ps_settings *settings);

/* In the order of the captures. One that was asked for gets a log even if it is empty. */
void ps_capture_logs_close(struct ps_capture_logs *logs, const struct ps_capture *capture,
                           enum run_end ended);

/* Hands lines to the writer every so often, or at once. Returns whether any are left. */
bool ps_capture_logs_flush(struct ps_capture_logs *logs, bool at_once);

#endif
