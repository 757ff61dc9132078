#include "x11/shown_window.h"

#include <X11/Xmd.h>
#include <X11/extensions/XResproto.h>

#include <stdlib.h>

/* A window manager's frame, the wrapper inside it, and Wine's virtual desktop. */
#define MOST_ANCESTORS 3

static xcb_extension_t resources = {.name = "X-Resource"};

/* The server's word, unlike _NET_WM_PID, cannot be that of a process in another container. */
struct client {
    xXResClientIdValue id;
    uint32_t process;
};

struct search {
    const struct ps_x11_connection *connection;
    const struct client *clients;
    size_t client_count;
    uint32_t process, largest_area;
    xcb_window_t largest;
};

static uint32_t area_of(const struct ps_x11_connection *connection, xcb_window_t window)
{
    xcb_get_geometry_request_t request = {.drawable = window};
    xcb_get_geometry_reply_t *geometry =
        ps_x11_ask(connection, NULL, XCB_GET_GEOMETRY, &request, sizeof(request));
    uint32_t area = geometry ? (uint32_t)geometry->width * geometry->height : 0;
    free(geometry);
    return area;
}

/* To be freed. NULL if the window is gone. */
static xcb_get_window_attributes_reply_t *attributes_of(const struct ps_x11_connection *connection,
                                                        xcb_window_t window)
{
    xcb_get_window_attributes_request_t request = {.window = window};
    return ps_x11_ask(connection, NULL, XCB_GET_WINDOW_ATTRIBUTES, &request, sizeof(request));
}

bool ps_x11_is_hiding_place(const struct ps_x11_connection *connection, xcb_window_t top)
{
    xcb_get_window_attributes_reply_t *reply = attributes_of(connection, top);
    bool is_unmanaged = reply && reply->override_redirect;
    free(reply);
    return is_unmanaged && area_of(connection, top) == 1;
}

/* 0 if it is not known. */
static uint32_t process_of(const struct search *search, xcb_window_t window)
{
    const struct ps_x11_connection *connection = search->connection;
    uint32_t client = window & ~connection->xcb.get_setup(connection->handle)->resource_id_mask;
    for (size_t i = 0; i < search->client_count; i++) {
        if (search->clients[i].id.spec.client == client)
            return search->clients[i].process;
    }
    return 0;
}

static bool is_visible(const struct ps_x11_connection *connection, xcb_window_t window)
{
    xcb_get_window_attributes_reply_t *reply = attributes_of(connection, window);
    bool is_shown = reply && reply->map_state == XCB_MAP_STATE_VIEWABLE &&
                    reply->_class == XCB_WINDOW_CLASS_INPUT_OUTPUT;
    free(reply);
    return is_shown;
}

static void search_children(struct search *search, xcb_window_t parent, int ancestors)
{
    xcb_query_tree_request_t request = {.window = parent};
    xcb_query_tree_reply_t *tree =
        ps_x11_ask(search->connection, NULL, XCB_QUERY_TREE, &request, sizeof(request));
    for (uint32_t i = 0; tree && i < tree->children_len && i < tree->length; i++) {
        xcb_window_t child = ((const xcb_window_t *)(tree + 1))[i];
        if (!is_visible(search->connection, child))
            continue;
        if (process_of(search, child) == search->process) {
            uint32_t area = area_of(search->connection, child);
            if (area > search->largest_area) {
                search->largest = child;
                search->largest_area = area;
            }
        } else if (ancestors < MOST_ANCESTORS) {
            search_children(search, child, ancestors + 1);
        }
    }
    free(tree);
}

xcb_window_t ps_x11_find_shown_window(const struct ps_x11_connection *connection, xcb_window_t root,
                                      xcb_window_t hidden)
{
    struct {
        xXResQueryClientIdsReq header;
        xXResClientIdSpec of_every_client;
    } request = {{.numSpecs = 1}, {.mask = X_XResLocalClientPIDMask}};
    xXResQueryClientIdsReply *reply =
        ps_x11_ask(connection, &resources, X_XResQueryClientIds, &request, sizeof(request));
    if (!reply)
        return XCB_NONE;

    struct search search = {
        .connection = connection,
        .clients = (const struct client *)(reply + 1),
        .client_count = reply->length / (sizeof(struct client) / 4),
        .largest_area = 1,
    };
    search.process = process_of(&search, hidden);
    if (search.process)
        search_children(&search, root, 0);
    free(reply);
    return search.largest;
}
