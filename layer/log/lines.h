/*
 * Writes each type of line that docs/log-format.md describes, and keeps the totals. The header goes
 * out before the first other line, and nothing after the end. Only the worker may call these, after
 * ps_log_has_room, unless noted.
 */
#ifndef PS_LOG_LINES_H
#define PS_LOG_LINES_H

#include "clock/fit.h"
#include "log/records.h"
#include "log/system.h"

/* Before the worker first starts. */
void ps_lines_init(const struct ps_app_names *names);

/* For the child of a fork. */
void ps_lines_forget(void);

void ps_line_swapchain(const struct ps_swapchain_facts *facts);
void ps_line_frame(const struct ps_swapchain_facts *facts, const struct ps_frame *frame,
                   const struct ps_outcome *outcome, const struct ps_gpu_work *gpu,
                   const struct ps_stalls *stalls);
void ps_line_lost(uint32_t swapchain, uint64_t count, const char *reason);
void ps_line_refresh(uint32_t swapchain, const struct ps_refresh *refresh);
void ps_line_pacing(uint32_t swapchain, const struct ps_pacing_choice *choice);

/* Writes nothing if the last one was too recent. */
void ps_line_calibration(uint32_t swapchain, const char *clock,
                         const struct ps_clock_sample *sample);

/* Writes nothing if no other line was written. */
void ps_line_end(void);

/* Whether lines have been written and the end has not. Also when no worker runs. */
bool ps_lines_need_end(void);

/* Any thread. */
const char *ps_present_mode_name(VkPresentModeKHR mode);

#endif
