#include "input/x11.h"

#include "x11/shown_window.h"

#include <X11/extensions/XI2proto.h>

#include <stdlib.h>

#define ENTER_HAS_FOCUS 1
#define COVER_CHECK_NS (100 * PS_MS)
#define WINDOW_EVENTS                                                                              \
    (XCB_EVENT_MASK_FOCUS_CHANGE | XCB_EVENT_MASK_ENTER_WINDOW | XCB_EVENT_MASK_LEAVE_WINDOW |     \
     XCB_EVENT_MASK_STRUCTURE_NOTIFY)

static xcb_extension_t xinput = {.name = "XInputExtension"};

#define ASK(input, extension, opcode, ...)                                                         \
    ps_x11_ask(&(input)->connection, extension, opcode, &__VA_ARGS__, sizeof(__VA_ARGS__))

/* Returns the root's child that is or holds the window, or XCB_NONE. */
static xcb_window_t top_of(struct ps_x11_input *input, xcb_window_t window)
{
    for (;;) {
        xcb_query_tree_reply_t *tree =
            ASK(input, NULL, XCB_QUERY_TREE, (xcb_query_tree_request_t){.window = window});
        if (!tree)
            return XCB_NONE;
        xcb_window_t parent = tree->parent, root = tree->root;
        free(tree);
        if (window == input->window)
            input->root = root;
        if (parent == root || parent == XCB_NONE)
            return parent ? window : XCB_NONE;
        window = parent;
    }
}

/* Any number of clients can select these, and none of them passes on to a parent window. */
static void select_events(const struct ps_x11_input *input, xcb_window_t window, uint32_t mask)
{
    struct {
        xcb_change_window_attributes_request_t header;
        uint32_t mask;
    } request = {{.window = window, .value_mask = XCB_CW_EVENT_MASK}, mask};
    if (window)
        ps_x11_tell(&input->connection, NULL, XCB_CHANGE_WINDOW_ATTRIBUTES, &request,
                    sizeof(request));
}

static xcb_window_t top_on_screen(struct ps_x11_input *input)
{
    xcb_window_t top = top_of(input, input->window);
    input->is_hidden = top && ps_x11_is_hiding_place(&input->connection, top);
    if (!input->is_hidden)
        return top;
    /* For as long as there is none, any window that appears may be the one. */
    select_events(input, input->root, XCB_EVENT_MASK_SUBSTRUCTURE_NOTIFY);
    xcb_window_t shown = ps_x11_find_shown_window(&input->connection, input->root, input->window);
    if (!shown)
        return top;
    select_events(input, input->root, 0);
    select_events(input, shown, WINDOW_EVENTS);
    return top_of(input, shown);
}

static void survey(struct ps_x11_input *input)
{
    /* A window manager may adopt the window between the question and the selection. */
    for (xcb_window_t top; (top = top_on_screen(input)) != input->top; input->top = top) {
        select_events(input, input->top, 0);
        select_events(input, input->window, WINDOW_EVENTS);
        select_events(input, top, WINDOW_EVENTS);
    }
    xcb_get_input_focus_reply_t *focus =
        ASK(input, NULL, XCB_GET_INPUT_FOCUS, (xcb_get_input_focus_request_t){0});
    xcb_query_pointer_reply_t *pointer =
        ASK(input, NULL, XCB_QUERY_POINTER, (xcb_query_pointer_request_t){.window = input->root});
    bool is_known = input->top && focus && pointer;
    input->has_pointer = is_known && pointer->child == input->top;
    input->follows_pointer =
        is_known && (focus->focus == XCB_INPUT_FOCUS_POINTER_ROOT || focus->focus == input->root);
    input->has_focus = is_known && top_of(input, focus->focus) == input->top;
    free(focus);
    free(pointer);
}

static xcb_window_t create_unmapped_window(struct ps_x11_input *input)
{
    xcb_create_window_request_t request = {
        .wid = input->connection.xcb.generate_id(input->connection.handle),
        .parent = input->root,
        .width = 1,
        .height = 1,
        ._class = XCB_WINDOW_CLASS_INPUT_ONLY};
    ps_x11_tell(&input->connection, NULL, XCB_CREATE_WINDOW, &request, sizeof(request));
    return request.wid;
}

/*
 * No request tells who has the keyboard. A grab on an unmapped window always fails and changes
 * nothing, and the server first tests whether another client has it.
 */
static bool has_other_client_grabbed(const struct ps_x11_connection *connection,
                                     xcb_window_t unmapped)
{
    xcb_grab_keyboard_request_t request = {.grab_window = unmapped,
                                           .pointer_mode = XCB_GRAB_MODE_ASYNC,
                                           .keyboard_mode = XCB_GRAB_MODE_ASYNC};
    xcb_grab_keyboard_reply_t *reply =
        ps_x11_ask(connection, NULL, XCB_GRAB_KEYBOARD, &request, sizeof(request));
    bool is_free = reply && reply->status == XCB_GRAB_STATUS_NOT_VIEWABLE;
    free(reply);
    return !is_free;
}

static bool seems_to_have_keys(const struct ps_x11_input *input)
{
    return !input->is_keyboard_taken &&
           (input->has_focus || (input->follows_pointer && input->has_pointer));
}

/* A focus event's mode tells of grabs. Nothing else does, and one may be older than we are. */
static void update_focus(struct ps_x11_input *input, bool is_after_focus_event)
{
    bool has_keys = seems_to_have_keys(input);
    if (has_keys && !input->is_selected && !is_after_focus_event &&
        atomic_load(&input->first_grab) != PS_GRAB_OF_APP)
        has_keys = !has_other_client_grabbed(&input->connection, input->unmapped);
    ps_hear_absence(input->hearing, input->top && !has_keys);
    if (has_keys == input->is_selected)
        return;
    ps_x11_keyboard_follow_focus(&input->keyboard, has_keys);

    struct {
        xXISelectEventsReq header;
        xXIEventMask devices;
        uint32_t mask;
    } request = {{.win = input->root, .num_masks = 1}, {XIAllMasterDevices, 1}, 0};
    if (has_keys && (input->hearing->journal || ps_has_hotkeys(input->hearing)))
        request.mask = XI_RawKeyPressMask | XI_RawKeyReleaseMask;
    if (has_keys && input->hearing->journal)
        request.mask |= XI_RawButtonPressMask | XI_RawButtonReleaseMask | XI_RawMotionMask;
    ps_x11_tell(&input->connection, &xinput, X_XISelectEvents, &request, sizeof(request));
    input->is_selected = has_keys;
    ps_hear_focus(input->hearing, has_keys);
}

static void on_focus(struct ps_x11_input *input, const xcb_focus_in_event_t *event, bool is_in)
{
    /* During a grab the keys go to the grabber, wherever the focus moves. Its end is announced. */
    if (event->event != input->top || event->mode == XCB_NOTIFY_MODE_WHILE_GRABBED)
        return;
    bool is_within = is_in || event->detail == XCB_NOTIFY_DETAIL_INFERIOR;
    bool is_by_pointer = event->detail == XCB_NOTIFY_DETAIL_POINTER;
    input->has_focus = is_within && !is_by_pointer;
    input->follows_pointer = is_within && is_by_pointer;
    /* A grab on the root window gives the window under the pointer a FocusIn, but no keys. */
    input->is_keyboard_taken = event->mode == XCB_NOTIFY_MODE_GRAB && !input->has_focus;
    atomic_store(&input->first_grab, PS_NO_GRAB);
    update_focus(input, true);
}

static void on_crossing(struct ps_x11_input *input, const xcb_enter_notify_event_t *event,
                        bool is_in)
{
    if (event->event != input->top)
        return;
    input->has_pointer = is_in || event->detail == XCB_NOTIFY_DETAIL_INFERIOR;
    input->follows_pointer = !input->has_focus && event->same_screen_focus & ENTER_HAS_FOCUS;
}

/*
 * Wine confines a mouse-look game's pointer by grabbing it on an invisible window above the game's.
 * Nothing tells us of that window, so we ask: for each button, and now and then during motion.
 */
static bool is_on_cover(struct ps_x11_input *input, bool is_button)
{
    if (!is_button && input->arrival.by_ns - input->cover_checked_ns < COVER_CHECK_NS)
        return input->is_on_cover;
    xcb_query_pointer_reply_t *pointer =
        ASK(input, NULL, XCB_QUERY_POINTER, (xcb_query_pointer_request_t){.window = input->root});
    xcb_get_window_attributes_reply_t *under = NULL;
    if (pointer && pointer->child)
        under = ASK(input, NULL, XCB_GET_WINDOW_ATTRIBUTES,
                    (xcb_get_window_attributes_request_t){.window = pointer->child});
    input->is_on_cover = under && under->_class == XCB_WINDOW_CLASS_INPUT_ONLY;
    input->cover_checked_ns = input->arrival.by_ns;
    free(pointer);
    free(under);
    return input->is_on_cover;
}

static void on_raw(struct ps_x11_input *input, const xXIRawEvent *event)
{
    ps_arrival_extend(&input->arrival);
    bool is_key = event->evtype == XI_RawKeyPress || event->evtype == XI_RawKeyRelease;
    bool is_wheel = event->detail >= 4 && event->detail <= 7;
    bool is_button = !is_key && event->evtype != XI_RawMotion && !is_wheel;
    struct ps_heard heard = {
        .kind = is_key      ? PS_INPUT_KEY
                : is_button ? PS_INPUT_BUTTON
                            : PS_INPUT_MOTION,
        .is_press =
            event->evtype == XI_RawKeyPress || (is_button && event->evtype == XI_RawButtonPress),
        .stamp = {event->time, PS_MS},
        .arrival = &input->arrival,
    };
    if (is_key)
        ps_x11_keyboard_refresh(&input->keyboard);
    if (is_key)
        ps_hear_key(input->hearing, &heard, 0, event->detail - PS_KEYCODE_OFFSET);
    else if (input->has_pointer || (input->has_focus && is_on_cover(input, is_button)))
        ps_hear(input->hearing, &heard);
}

/* An event that another client made up has the top bit of its type set, and is ignored. */
static void on_event(struct ps_x11_input *input, const xcb_generic_event_t *event)
{
    uint8_t type = event->response_type;
    if (type == XCB_GE_GENERIC && ((const xXIRawEvent *)event)->extension == input->opcode)
        on_raw(input, (const xXIRawEvent *)event);
    else if (type == XCB_FOCUS_IN || type == XCB_FOCUS_OUT)
        on_focus(input, (const xcb_focus_in_event_t *)event, type == XCB_FOCUS_IN);
    else if (type == XCB_ENTER_NOTIFY || type == XCB_LEAVE_NOTIFY)
        on_crossing(input, (const xcb_enter_notify_event_t *)event, type == XCB_ENTER_NOTIFY);
    else if (type == XCB_REPARENT_NOTIFY || type == XCB_DESTROY_NOTIFY ||
             (input->is_hidden && (type == XCB_MAP_NOTIFY || type == XCB_UNMAP_NOTIFY)))
        survey(input);
    else
        ps_x11_keyboard_handle(&input->keyboard, event);
    update_focus(input, false);
}

const char *ps_x11_input_open(struct ps_x11_input *input, const struct ps_x11_window *window,
                              struct ps_hearing *hearing, int64_t app_waits_until_ns)
{
    input->hearing = hearing;
    input->window = window->id;
    const char *reason = ps_x11_open(&input->connection, &window->server, app_waits_until_ns);
    if (reason)
        return reason;

    /* Before version 2.1, raw events stop while a game has grabbed the pointer. */
    xXIQueryVersionReply *version =
        ASK(input, &xinput, X_XIQueryVersion,
            (xXIQueryVersionReq){.major_version = 2, .minor_version = 2});
    bool is_new_enough = version && version->major_version * 100 + version->minor_version >= 201;
    free(version);
    if (!is_new_enough)
        return "the X server lacks XInput 2.1";
    input->opcode = ps_x11_opcode(&input->connection, &xinput);
    /* X servers stamp with the coarse clock wherever it ticks at least once a millisecond. */
    struct timespec tick;
    if (clock_getres(CLOCK_MONOTONIC_COARSE, &tick) == 0 && !tick.tv_sec && tick.tv_nsec <= PS_MS)
        input->arrival.stamp_lag_ns = tick.tv_nsec;
    if (ps_has_hotkeys(hearing))
        ps_x11_keyboard_open(&input->keyboard, &input->connection, hearing);
    ps_arrival_advance(&input->arrival);
    survey(input);
    input->unmapped = create_unmapped_window(input);
    update_focus(input, false);
    if (seems_to_have_keys(input) && !input->is_selected)
        atomic_store(&input->first_grab, PS_GRAB_OF_SOMEONE);
    return NULL;
}

bool ps_x11_input_vouch(struct ps_x11_input *input, const struct ps_x11_window *window)
{
    struct ps_x11_connection app;
    enum ps_grab expected = PS_GRAB_OF_SOMEONE;
    return atomic_load(&input->first_grab) == expected && ps_x11_borrow(&app, window) &&
           !has_other_client_grabbed(&app, input->unmapped) &&
           atomic_compare_exchange_strong(&input->first_grab, &expected, PS_GRAB_OF_APP);
}

void ps_x11_input_close(struct ps_x11_input *input)
{
    ps_x11_close(&input->connection);
}

bool ps_x11_input_read(struct ps_x11_input *input)
{
    if (!ps_x11_is_open(&input->connection))
        return false;
    ps_arrival_advance(&input->arrival);
    if (atomic_load(&input->first_grab) == PS_GRAB_OF_APP)
        update_focus(input, false);
    for (xcb_generic_event_t *event; (event = ps_x11_next_event(&input->connection)); free(event))
        on_event(input, event);
    return true;
}
