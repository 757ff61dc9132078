#include "x11/survey.h"

#include "base/time.h"

#include <xcb/present.h>
#include <xcb/randr.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ASK(extension, opcode, request)                                                            \
    ps_x11_ask(connection, extension, opcode, &(request), sizeof(request))

xcb_extension_t ps_x11_present = {.name = "Present"};
static xcb_extension_t randr = {.name = "RANDR"}, dri3 = {.name = "DRI3"},
                       xwayland = {.name = "XWAYLAND"};

static bool locate(const struct ps_x11_connection *connection, struct ps_x11_survey *survey,
                   xcb_rectangle_t *place)
{
    xcb_get_geometry_request_t ask_size = {.drawable = survey->window};
    xcb_get_geometry_reply_t *size = ASK(NULL, XCB_GET_GEOMETRY, ask_size);
    if (!size)
        return false;
    survey->root = size->root;
    xcb_translate_coordinates_request_t ask_corner = {.src_window = survey->window,
                                                      .dst_window = size->root};
    xcb_translate_coordinates_reply_t *corner = ASK(NULL, XCB_TRANSLATE_COORDINATES, ask_corner);
    bool is_found = corner != NULL;
    if (is_found)
        *place = (xcb_rectangle_t){corner->dst_x, corner->dst_y, size->width, size->height};
    free(size);
    free(corner);
    return is_found;
}

/* Returns 0 for a mode without a dot clock. */
static int64_t refresh_of(const xcb_randr_mode_info_t *mode)
{
    double dots = (double)mode->htotal * mode->vtotal;
    if (mode->mode_flags & XCB_RANDR_MODE_FLAG_DOUBLE_SCAN)
        dots *= 2;
    if (mode->mode_flags & XCB_RANDR_MODE_FLAG_INTERLACE)
        dots /= 2;
    return mode->dot_clock ? (int64_t)(dots * PS_SECOND / mode->dot_clock + 0.5) : 0;
}

static int64_t overlap(const xcb_rectangle_t *place, const xcb_randr_get_crtc_info_reply_t *crtc)
{
    int64_t width =
        ps_min(place->x + place->width, crtc->x + crtc->width) - ps_max(place->x, crtc->x);
    int64_t height =
        ps_min(place->y + place->height, crtc->y + crtc->height) - ps_max(place->y, crtc->y);
    return ps_max(width, 0) * ps_max(height, 0);
}

/* The reply is followed by its CRTCs, its outputs and its modes. */
typedef xcb_randr_get_screen_resources_current_reply_t resources_t;

static resources_t *list_resources(const struct ps_x11_connection *connection, xcb_window_t root)
{
    xcb_randr_get_screen_resources_current_request_t request = {.window = root};
    return ASK(&randr, XCB_RANDR_GET_SCREEN_RESOURCES_CURRENT, request);
}

static int64_t refresh_of_mode(const resources_t *resources, xcb_randr_mode_t id)
{
    const xcb_randr_mode_info_t *modes =
        (const void *)((const uint32_t *)(resources + 1) + resources->num_crtcs +
                       resources->num_outputs);
    for (int i = 0; i < resources->num_modes; i++) {
        if (modes[i].id == id)
            return refresh_of(&modes[i]);
    }
    return 0;
}

static void name_output(const struct ps_x11_connection *connection, const resources_t *resources,
                        xcb_randr_output_t id, struct ps_x11_monitor *monitor)
{
    xcb_randr_get_output_info_request_t request = {.output = id,
                                                   .config_timestamp = resources->config_timestamp};
    xcb_randr_get_output_info_reply_t *output = ASK(&randr, XCB_RANDR_GET_OUTPUT_INFO, request);
    if (output)
        snprintf(monitor->name, sizeof(monitor->name), "%.*s", output->name_len,
                 (const char *)((const uint32_t *)(output + 1) + output->num_crtcs +
                                output->num_modes + output->num_clones));
    free(output);
}

void ps_x11_survey_modes(const struct ps_x11_connection *connection, struct ps_x11_survey *survey)
{
    xcb_rectangle_t place;
    resources_t *resources =
        locate(connection, survey, &place) ? list_resources(connection, survey->root) : NULL;
    int64_t largest = 0;
    survey->lacks_dot_clock = false;
    survey->monitor = (struct ps_x11_monitor){0};

    for (int i = 0; resources && i < resources->num_crtcs; i++) {
        xcb_randr_get_crtc_info_request_t request = {
            .crtc = ((const xcb_randr_crtc_t *)(resources + 1))[i],
            .config_timestamp = resources->config_timestamp};
        xcb_randr_get_crtc_info_reply_t *crtc = ASK(&randr, XCB_RANDR_GET_CRTC_INFO, request);
        if (crtc && crtc->mode != XCB_NONE) {
            int64_t refresh_ns = refresh_of_mode(resources, crtc->mode);
            survey->lacks_dot_clock |= refresh_ns == 0;
            if (overlap(&place, crtc) > largest) {
                largest = overlap(&place, crtc);
                survey->monitor.mode_refresh_ns = refresh_ns;
                if (survey->is_xwayland && crtc->num_outputs)
                    name_output(connection, resources, *(const xcb_randr_output_t *)(crtc + 1),
                                &survey->monitor);
            }
        }
        free(crtc);
    }
    free(resources);
    if (!survey->is_xwayland)
        survey->refresh_ns = survey->monitor.mode_refresh_ns;
}

void ps_x11_survey_window(const struct ps_x11_connection *connection, struct ps_x11_survey *survey)
{
    for (xcb_window_t window = survey->window; window != XCB_NONE && window != survey->root;) {
        struct {
            xcb_change_window_attributes_request_t head;
            uint32_t events;
        } request = {{.window = window, .value_mask = XCB_CW_EVENT_MASK},
                     XCB_EVENT_MASK_STRUCTURE_NOTIFY};
        ps_x11_tell(connection, NULL, XCB_CHANGE_WINDOW_ATTRIBUTES, &request, sizeof(request));
        xcb_query_tree_request_t ask_family = {.window = window};
        xcb_query_tree_reply_t *family = ASK(NULL, XCB_QUERY_TREE, ask_family);
        window = family ? family->parent : XCB_NONE;
        free(family);
    }
    xcb_get_window_attributes_request_t ask_state = {.window = survey->window};
    xcb_get_window_attributes_reply_t *state = ASK(NULL, XCB_GET_WINDOW_ATTRIBUTES, ask_state);
    survey->is_viewable = state && state->map_state == XCB_MAP_STATE_VIEWABLE;
    free(state);
}

void ps_x11_survey_compositor(const struct ps_x11_connection *connection,
                              struct ps_x11_survey *survey)
{
    xcb_get_selection_owner_request_t ask_owner = {.selection = survey->compositor_selection};
    xcb_get_selection_owner_reply_t *owner = ASK(NULL, XCB_GET_SELECTION_OWNER, ask_owner);
    survey->has_compositor = owner && owner->owner != XCB_NONE;
    free(owner);
}

/* A compositing manager owns this selection on each screen that it composites. */
static xcb_atom_t compositor_selection(const struct ps_x11_connection *connection,
                                       xcb_window_t root)
{
    xcb_screen_iterator_t screens =
        connection->xcb.setup_roots_iterator(connection->xcb.get_setup(connection->handle));
    uint8_t number = 0;
    for (; screens.rem && screens.data->root != root; connection->xcb.screen_next(&screens))
        number++;

    struct {
        xcb_intern_atom_request_t head;
        char name[20];
    } request = {0};
    int length = snprintf(request.name, sizeof(request.name), "_NET_WM_CM_S%u", number);
    request.head.name_len = (uint16_t)length;
    xcb_intern_atom_reply_t *reply = ps_x11_ask(connection, NULL, XCB_INTERN_ATOM, &request,
                                                sizeof(request.head) + ((length + 3u) & ~3u));
    xcb_atom_t atom = reply ? reply->atom : XCB_NONE;
    free(reply);
    return atom;
}

/* Before it had an extension of that name, Xwayland was known by the names of its outputs. */
static bool has_xwayland_output(const struct ps_x11_connection *connection, xcb_window_t root)
{
    resources_t *resources = list_resources(connection, root);
    struct ps_x11_monitor first = {0};
    if (resources && resources->num_outputs)
        name_output(connection, resources,
                    ((const xcb_randr_output_t *)(resources + 1))[resources->num_crtcs], &first);
    free(resources);
    return strncmp(first.name, xwayland.name, strlen(xwayland.name)) == 0;
}

bool ps_x11_survey(const struct ps_x11_connection *connection, xcb_window_t window,
                   struct ps_x11_survey *survey)
{
    xcb_rectangle_t place;
    *survey = (struct ps_x11_survey){.window = window};
    if (!locate(connection, survey, &place))
        return false;

    xcb_randr_query_version_request_t randr_version = {.major_version = 1, .minor_version = 3};
    xcb_present_query_version_request_t present_version = {.major_version = 1};
    free(ASK(&randr, XCB_RANDR_QUERY_VERSION, randr_version));
    free(ASK(&ps_x11_present, XCB_PRESENT_QUERY_VERSION, present_version));

    xcb_present_query_capabilities_request_t ask_abilities = {.target = window};
    xcb_present_query_capabilities_reply_t *abilities =
        ASK(&ps_x11_present, XCB_PRESENT_QUERY_CAPABILITIES, ask_abilities);
    survey->flips_without_vblank =
        abilities && abilities->capabilities & XCB_PRESENT_CAPABILITY_ASYNC;
    free(abilities);

    survey->present_opcode = ps_x11_opcode(connection, &ps_x11_present);
    survey->has_dri3 = ps_x11_opcode(connection, &dri3);
    survey->is_xwayland =
        ps_x11_opcode(connection, &xwayland) || has_xwayland_output(connection, survey->root);
    survey->compositor_selection = compositor_selection(connection, survey->root);
    ps_x11_survey_window(connection, survey);
    ps_x11_survey_compositor(connection, survey);
    ps_x11_survey_modes(connection, survey);
    return ps_x11_is_open(connection);
}
