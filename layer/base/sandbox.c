#include "base/sandbox.h"

#include "base/descriptor.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#define UNKNOWN (-1)

/* Constant once `is_noted`. */
static atomic_bool is_noted;
static pthread_key_t own_view;
static struct ps_filter_view main_view;
static long filters_at_start;

static struct ps_filter_view view_of(const char *status)
{
    int descriptor = ps_above_standard_streams(open(status, O_RDONLY | O_CLOEXEC));
    return (struct ps_filter_view){.descriptor = descriptor, .identity = ps_identify(descriptor)};
}

static void close_view(const struct ps_filter_view *view)
{
    if (view->identity.inode && ps_is_still(view->descriptor, view->identity))
        close(view->descriptor);
}

/* Before Linux 5.9 there is only the mode, which tells of the first filter alone. */
static long count_filters(const struct ps_filter_view *view)
{
    char status[4096];
    ssize_t length = ps_is_still(view->descriptor, view->identity)
                         ? pread(view->descriptor, status, sizeof(status) - 1, 0)
                         : 0;
    status[length < 0 ? 0 : length] = '\0';
    const char *line = strstr(status, "\nSeccomp_filters:");
    line = line ? line : strstr(status, "\nSeccomp:");
    return line ? strtol(strchr(line, ':') + 1, NULL, 10) : UNKNOWN;
}

void ps_sandbox_note_start(void)
{
    struct ps_filter_view caller = view_of("/proc/thread-self/status");
    filters_at_start = count_filters(&caller);
    close_view(&caller);
    if (filters_at_start == UNKNOWN || pthread_key_create(&own_view, NULL) != 0)
        return;
    main_view = view_of("/proc/self/status");
    atomic_store(&is_noted, true);
}

bool ps_is_sandboxed(void)
{
    if (!atomic_load(&is_noted))
        return false;
    struct ps_filter_view *own = pthread_getspecific(own_view);
    if (own && own->is_sandboxed)
        return true;
    long filters = count_filters(own ? own : &main_view);
    if (own && filters != UNKNOWN)
        return own->is_sandboxed = filters > filters_at_start;
    /* An app's thread may have a filter of its own. That may forbid prctl, so it comes last. */
    return filters > filters_at_start || (filters_at_start == 0 && prctl(PR_GET_SECCOMP) > 0);
}

void ps_filter_view_open(struct ps_filter_view *view, bool is_starter_sandboxed)
{
    *view = (struct ps_filter_view){.is_sandboxed = true};
    if (!atomic_load(&is_noted))
        return;
    if (!is_starter_sandboxed)
        *view = view_of("/proc/thread-self/status");
    pthread_setspecific(own_view, view);
}

void ps_filter_view_close(struct ps_filter_view *view)
{
    if (atomic_load(&is_noted))
        pthread_setspecific(own_view, NULL);
    close_view(view);
}
