/*
 * Makes each type of line that docs/formats.md describes. A line lasts until the next is made.
 * The worker only.
 */
#ifndef PS_LOG_LINES_H
#define PS_LOG_LINES_H

#include "clock/clock.h"
#include "core/frame.h"
#include "core/note.h"
#include "log/json_line.h"
#include "log/system.h"

#include <presentscope/settings.h>

/* What a header tells. Its texts are UTF-8. */
struct ps_header {
    struct ps_app_names names;
    struct ps_system system;
    struct ps_settings settings;
};

struct ps_totals {
    uint64_t swapchains, frames[PS_STATUS_COUNT], lost;
};

struct ps_end {
    int64_t time_ns;
    enum run_end ended;
    const char *reason;
};

struct ps_json *ps_header_line(const struct ps_header *header);
struct ps_json *ps_swapchain_line(const struct ps_swapchain_facts *facts, uint32_t replaces);
struct ps_json *ps_frame_line(const struct ps_swapchain_facts *facts,
                              const struct ps_resolved_frame *f);
struct ps_json *ps_lost_line(uint32_t swapchain, uint64_t count, const char *reason);
struct ps_json *ps_refresh_line(uint32_t swapchain, const struct ps_refresh *refresh);
struct ps_json *ps_pacing_line(uint32_t swapchain, const struct ps_pacing *pacing);
struct ps_json *ps_no_effect_line(uint32_t swapchain, enum ps_setting_id setting,
                                  const char *reason);
struct ps_json *ps_calibration_line(uint32_t swapchain, const struct ps_calibration *calibration);
struct ps_json *ps_note_line(const struct ps_note *note); /* NULL for a kind that is not logged */
struct ps_json *ps_end_line(const struct ps_totals *totals, const struct ps_end *end);

#endif
