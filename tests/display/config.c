#include "config.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct config config;

#define DESCRIBE_SWITCH(name, choices) {#name, offsetof(struct config, name), choices},
static const struct option options[] = {SWITCHES(DESCRIBE_SWITCH){0}};

static const char defaults[] = "spec hz=60 latch=1 drift=200 noise=800 outliers=5 queues=4 "
                               "period=1 bits=64 wrap=500 seed=1 first_serial=1";

/* A profile stands for a list of words. */
static const char *const profiles[][2] = {
    {"bare", "driver=other timing=0 id1=0 id2=0 google=0 stages=0 absolute=0 relative=0 panel=0 "
             "partial=0"},
    {"spec", "bare timing id1 id2 stages=15 absolute relative panel=2 partial"},
    {"mesa", "bare driver=mesa driver_version=26 timing id1 id2 drops_overflow zeros_until_ready "
             "refresh_after=1 full_signals failure_keeps_slot fragile_chains google_records_all "
             "nearest_on_vrr"},
    {"mesa-wayland", "mesa stages=5 absolute interval=unknown targets_fifo_only fake_wait "
                     "discards_at_once"},
    {"mesa-xwayland", "mesa stages=3 relative interval=unknown skips_look_shown "
                      "stale_async_times timeout_is_lost wakes_early=always"},
    {"mesa-x11", "mesa stages=5 absolute relative interval=late skips_look_shown timeout_is_lost "
                 "wakes_early=vrr"},
    {"nvidia", "bare driver=nvidia driver_version=615 timing id1 id2 stages=5 records_id1 "
               "zeros_until_ready refresh_after=3 frozen_counter noise=3600"},
    {"nvidia-mutter", "nvidia absolute"},
    {"nvidia-xwayland", "nvidia stages=1"},
    {"arm", "spec relative=0 omits=domain resize_drops_finished claimed_refresh_ns=1 "
            "trusts_stage_room"},
    {"display-timing", "bare google id1"},
    {"gamescope", "display-timing driver=mesa driver_version=25 google_omits google_history=15 "
                  "erases_input_count"},
    {"wait1", "bare driver=nvidia driver_version=580 id1 calibration=ext"},
    {"wait2", "bare driver=mesa driver_version=25 id2"},
};

static void apply_words(const char *text)
{
    char *copy = strdup(text), *rest = copy;
    for (const char *word; (word = strsep(&rest, " "));) {
        size_t i = 0;
        while (i < COUNT(profiles) && strcmp(word, profiles[i][0]) != 0)
            i++;
        if (i < COUNT(profiles))
            apply_words(profiles[i][1]);
        else if (*word)
            option_parse(word, options, &config, EVENT_KINDS, &config.events);
    }
    free(copy);
}

static void load_once(void)
{
    const char *words = getenv("SIMULATED_DISPLAY");
    apply_words(defaults);
    apply_words(words ? words : "");
}

void config_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_once);
}
