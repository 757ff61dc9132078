#include "log/frame_line.h"

#include <presentscope/log_fields.h>
#include <string.h>

/* A frame line's members: its fields, then these. */
enum member {
    MEMBER_BEGIN = FIELD_COUNT,
    MEMBER_LATENCY,
    MEMBER_SWAPCHAIN,
    MEMBER_STATUS,
    MEMBER_REASON,
    MEMBER_GPU_REASON,
    MEMBER_PRESENT_MODE,
    MEMBER_ESTIMATE,
    MEMBER_SCANOUT,
    MEMBER_TORN,
    MEMBER_TYPE, /* this and the next are only passed over, which is quicker by name */
    MEMBER_FLAGS,
    MEMBER_COUNT,
};

static const char *const member_names[MEMBER_COUNT] = {
    [PRESENT_END] = PS_KEY(frame, present_end_ns),
    [WAIT_END] = PS_KEY(frame, wait_end_ns),
    [DEQUEUED] = PS_KEY(frame, dequeued_ns),
    [PIXEL_OUT] = PS_KEY(frame, pixel_out_ns),
    [PIXEL_VISIBLE] = PS_KEY(frame, pixel_visible_ns),
    [ACQUIRE_BEGIN] = PS_KEY(frame, acquire_begin_ns),
    [ACQUIRE_END] = PS_KEY(frame, acquire_end_ns),
    [QUEUE_END] = PS_KEY(frame, queue_end_ns),
    [GPU_BEGIN] = PS_KEY(frame, gpu_begin_ns),
    [GPU_END] = PS_KEY(frame, gpu_end_ns),
    [TARGET] = PS_KEY(frame, target_ns),
    [INPUT] = PS_KEY(frame, input_ns),
    [LAST_INPUT] = PS_KEY(frame, last_input_ns),
    [PRESS] = PS_KEY(frame, press_ns),
    [CLICK] = PS_KEY(frame, click_ns),
    [RESPONSE_TO] = PS_KEY(frame, response_to_ns),
    [INPUT_SAMPLE] = PS_KEY(frame, input_sample_ns),
    [SIMULATION_BEGIN] = PS_KEY(frame, simulation_begin_ns),
    [SIMULATION_END] = PS_KEY(frame, simulation_end_ns),
    [SUBMIT_BEGIN] = PS_KEY(frame, submit_begin_ns),
    [SUBMIT_END] = PS_KEY(frame, submit_end_ns),
    [INPUT_ERROR] = PS_KEY(frame, input_error_ns),
    [FRAME_NUMBER] = PS_KEY(frame, frame),
    [CLOCK_ERROR] = PS_KEY(frame, error_ns),
    [GPU_BUSY] = PS_KEY(frame, gpu_busy_ns),
    [HELD] = PS_KEY(frame, held_ns),
    [LATE_HELD] = PS_KEY(frame, late_held_ns),
    [WAIT_HELD] = PS_KEY(frame, wait_held_ns),
    [SYNC] = PS_KEY(frame, sync_ns),
    [COMPILE] = PS_KEY(frame, compile_ns),
    [COMPILE_COUNT] = PS_KEY(frame, compile_count),
    [OTHER_COMPILE] = PS_KEY(frame, other_compile_ns),
    [OTHER_SYNC] = PS_KEY(frame, other_sync_ns),
    [MEMBER_BEGIN] = PS_KEY(frame, present_begin_ns),
    [MEMBER_LATENCY] = PS_KEY(frame, latency_ns),
    [MEMBER_SWAPCHAIN] = PS_KEY(frame, swapchain),
    [MEMBER_STATUS] = PS_KEY(frame, status),
    [MEMBER_REASON] = PS_KEY(frame, reason),
    [MEMBER_GPU_REASON] = PS_KEY(frame, gpu_reason),
    [MEMBER_PRESENT_MODE] = PS_KEY(frame, present_mode),
    [GPU_UNTIMED] = PS_KEY(frame, gpu_untimed),
    [PRESENT_WAIT] = PS_KEY(frame, present_wait_ns),
    [MEMBER_ESTIMATE] = PS_KEY(frame, estimate),
    [MEMBER_SCANOUT] = PS_KEY(frame, scanout),
    [MEMBER_TORN] = PS_KEY(frame, torn),
    [MEMBER_TYPE] = "type",
    [MEMBER_FLAGS] = PS_KEY(frame, presentation_flags),
};

/* MEMBER_COUNT for one that is not read. */
static enum member find_member(const char *key)
{
    for (int member = 0; member < MEMBER_COUNT; member++) {
        const char *name = member_names[member];

        if (name && name[0] == key[0] && strcmp(name, key) == 0)
            return member;
    }
    return MEMBER_COUNT;
}

static void sort_members(yyjson_val *object, struct member_order *order,
                         yyjson_val *members[MEMBER_COUNT + 1])
{
    size_t position, count;
    yyjson_val *key, *value;

    yyjson_obj_foreach(object, position, count, key, value)
    {
        unsigned char *member = &order->members[position % LENGTH(order->members)];
        const char *name = yyjson_get_str(key);

        if (*member == MEMBER_COUNT || strcmp(member_names[*member], name) != 0)
            *member = find_member(name);
        members[*member] = value;
    }
}

static double needed(struct problem *problem, yyjson_val *const *members, int member)
{
    const char *name = member_names[member];

    return required(problem, whole_number(problem, members[member], name, 0), name);
}

bool read_frame_line(struct frame_line *line, yyjson_val *object, struct member_order *order,
                     struct problem *problem)
{
    yyjson_val *members[MEMBER_COUNT + 1] = {0};
    struct frame *frame = &line->frame;

    sort_members(object, order, members);
    line->swapchain = needed(problem, members, MEMBER_SWAPCHAIN);
    needed(problem, members, FRAME_NUMBER);
    frame_init(frame, needed(problem, members, MEMBER_BEGIN));
    if (needed(problem, members, PRESENT_END) < frame->present_begin)
        refuse(problem, "\"%s\" is before \"%s\"", member_names[PRESENT_END],
               member_names[MEMBER_BEGIN]);
    for (int field = 0; field < FIELD_COUNT; field++) {
        if (members[field])
            frame_set(frame, field, whole_number(problem, members[field], member_names[field], 0));
    }
    frame->latency = whole_number(problem, members[MEMBER_LATENCY], member_names[MEMBER_LATENCY],
                                  -LARGEST_VALUE);

    int status = choice(members[MEMBER_STATUS], ps_status_names, PS_STATUS_COUNT, -1);
    int mode = choice(members[MEMBER_PRESENT_MODE], ps_present_mode_names, PS_MODE_COUNT, -1);
    if (status < 0)
        refuse(problem, "\"%s\" must be displayed, discarded or unknown",
               member_names[MEMBER_STATUS]);
    if (problem->text[0]) {
        frame_finish(frame);
        return false;
    }
    frame->status = status;
    frame->present_mode = mode < 0 ? PS_MODE_UNKNOWN : mode;
    if (yyjson_is_str(members[MEMBER_ESTIMATE]))
        frame->estimate = choice(members[MEMBER_ESTIMATE], ps_estimate_names, PS_ESTIMATE_COUNT,
                                 PS_ESTIMATE_COUNT);
    frame->scanout =
        choice(members[MEMBER_SCANOUT], ps_scanout_names, PS_SCANOUT_COUNT, PS_SCANOUT_UNKNOWN);
    if (yyjson_is_bool(members[MEMBER_TORN]))
        frame->tearing = yyjson_is_true(members[MEMBER_TORN]) ? PS_TORN : PS_WHOLE;
    line->has_present_mode = mode >= 0;
    line->has_reason = members[MEMBER_REASON];
    line->has_gpu_reason = members[MEMBER_GPU_REASON];
    return true;
}
