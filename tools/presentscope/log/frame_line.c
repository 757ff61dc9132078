#include "log/frame_line.h"

#include <presentscope/log_fields.h>
#include <string.h>

#define MEMBER(line, key, ...) MEMBER_##key,
#define NAME_OF_MEMBER(line, key, ...) [MEMBER_##key] = #key,

/* A frame line's members: its fields, then the others. Even to pass one over is quicker by name. */
// clang-format off
enum member {
    MEMBER_type = FIELD_COUNT,
    PS_FRAME_FIELDS(PS_FIELD_SKIP, PS_FIELD_SKIP, PS_FIELD_SKIP, MEMBER)
    MEMBER_COUNT,
};

static const char *const member_names[MEMBER_COUNT] = {
    [MEMBER_type] = "type",
    PS_FRAME_FIELDS(PS_FIELD_KEY_AT_PLACE, PS_FIELD_KEY_AT_PLACE, PS_FIELD_KEY_AT_PLACE,
                    NAME_OF_MEMBER)
};
// clang-format on

const char *field_key(enum field field)
{
    return member_names[field];
}

/* MEMBER_COUNT for one that a later version adds. */
static enum member find_member(const char *key)
{
    for (int member = 0; member < MEMBER_COUNT; member++) {
        const char *name = member_names[member];

        if (name && name[0] == key[0] && strcmp(name, key) == 0)
            return member;
    }
    return MEMBER_COUNT;
}

/* Returns the set of the fields among them. */
static uint64_t sort_members(yyjson_val *object, struct member_order *order,
                             yyjson_val *members[MEMBER_COUNT + 1])
{
    uint64_t fields = 0;
    size_t position, count;
    yyjson_val *key, *value;

    yyjson_obj_foreach(object, position, count, key, value)
    {
        unsigned char *member = &order->members[position % LENGTH(order->members)];
        const char *name = yyjson_get_str(key);

        if (*member == MEMBER_COUNT || strcmp(member_names[*member], name) != 0)
            *member = find_member(name);
        members[*member] = value;
        fields |= *member < FIELD_COUNT ? FIELD_BIT(*member) : 0;
    }
    return fields;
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

    uint64_t fields = sort_members(object, order, members);
    line->swapchain = needed(problem, members, MEMBER_swapchain);
    needed(problem, members, FRAME_NUMBER);
    frame_init(frame, needed(problem, members, MEMBER_present_begin_ns));
    if (needed(problem, members, PRESENT_END) < frame->present_begin)
        refuse(problem, "\"%s\" is before \"%s\"", member_names[PRESENT_END],
               member_names[MEMBER_present_begin_ns]);
    for (; fields; fields &= fields - 1) {
        int field = __builtin_ctzll(fields);

        frame_set(frame, field, whole_number(problem, members[field], member_names[field], 0));
    }
    frame->latency = whole_number(problem, members[MEMBER_latency_ns],
                                  member_names[MEMBER_latency_ns], -LARGEST_VALUE);

    int status = choice(members[MEMBER_status], ps_status_names, PS_STATUS_COUNT, -1);
    int mode = choice(members[MEMBER_present_mode], ps_present_mode_names, PS_MODE_COUNT, -1);
    if (status < 0)
        refuse(problem, "\"%s\" must be displayed, discarded or unknown",
               member_names[MEMBER_status]);
    if (problem->text[0]) {
        frame_finish(frame);
        return false;
    }
    frame->status = status;
    frame->present_mode = mode < 0 ? PS_MODE_UNKNOWN : mode;
    if (yyjson_is_str(members[MEMBER_estimate]))
        frame->estimate = choice(members[MEMBER_estimate], ps_estimate_names, PS_ESTIMATE_COUNT,
                                 PS_ESTIMATE_COUNT);
    frame->scanout =
        choice(members[MEMBER_scanout], ps_scanout_names, PS_SCANOUT_COUNT, PS_SCANOUT_UNKNOWN);
    if (yyjson_is_bool(members[MEMBER_torn]))
        frame->tearing = yyjson_is_true(members[MEMBER_torn]) ? PS_TORN : PS_WHOLE;
    frame->is_focus_lost = yyjson_is_true(members[MEMBER_focus_lost]);
    line->has_present_mode = mode >= 0;
    line->is_generated = yyjson_is_true(members[MEMBER_generated]);
    line->has_reason = members[MEMBER_reason];
    line->has_gpu_reason = members[MEMBER_gpu_reason];
    return true;
}
