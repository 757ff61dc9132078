#include "record/capture.h"

#include "base/config.h"
#include "base/hot.h"
#include "base/time.h"

PS_HOT_DATA static _Atomic int64_t begin_ns;

static int64_t setting_ns(enum ps_setting_id id)
{
    return (int64_t)(ps_config.value[id] * (double)PS_SECOND);
}

bool ps_capture_includes(int64_t present_ns)
{
    int64_t unset = 0;
    if (!atomic_load(&begin_ns))
        atomic_compare_exchange_strong(&begin_ns, &unset,
                                       present_ns + setting_ns(PS_SETTING_DELAY));

    /* Another thread's first present may have begun before the one that started the count. */
    bool begun = ps_config.value[PS_SETTING_DELAY] == 0 || present_ns >= atomic_load(&begin_ns);
    return begun && present_ns < ps_capture_end_ns();
}

int64_t ps_capture_end_ns(void)
{
    int64_t duration_ns = setting_ns(PS_SETTING_DURATION);
    return duration_ns && atomic_load(&begin_ns) ? atomic_load(&begin_ns) + duration_ns : INT64_MAX;
}

void ps_capture_forget(void)
{
    atomic_store(&begin_ns, 0);
}
