#include "system/monitor.h"

#include "base/hot.h"
#include "base/memory.h"
#include "base/sandbox.h"
#include "base/say.h"
#include "base/service.h"
#include "base/time.h"
#include "log/sample_line.h"
#include "system/sampler.h"
#include "system/sensors.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CPU_SHARE 0.006 /* of one core */

#define READING_PERIOD_NS PS_SECOND
#define FRAMES_PER_READING 20 /* which keeps readings a small part of the log */

#define RECENT_SAMPLES 12 /* the close-ups of a storm, between two pictures of the HUD */

struct ps_monitor {
    struct ps_station station;
    atomic_bool is_sandboxed;

    struct ps_sensor_choice choice;
    struct ps_service sampler, sensors;

    size_t counts[PS_SAMPLE_KINDS];
    struct ps_sample recent[PS_SAMPLE_KINDS][RECENT_SAMPLES];
};

PS_HOT_DATA struct ps_pulse ps_pulse;

static _Atomic(struct ps_station *) current;

static bool is_shut_in(void)
{
    bool is_sandboxed = ps_is_sandboxed();
    if (is_sandboxed)
        PS_WARN_ONCE("the log will lack samples of the system: " PS_SANDBOXED);
    return is_sandboxed;
}

static void publish(void *owner, const struct ps_sample *sample)
{
    struct ps_monitor *monitor = owner;
    enum ps_sample_kind kind = ps_sample_kind(sample);
    /* Some of what it should hold could not be read, and would look like nothing. */
    if (is_shut_in()) {
        atomic_store(&monitor->is_sandboxed, true);
        return;
    }
    pthread_mutex_lock(&monitor->station.recent_lock);
    monitor->recent[kind][monitor->counts[kind]++ % RECENT_SAMPLES] = *sample;
    pthread_mutex_unlock(&monitor->station.recent_lock);

    struct ps_sample_note *note = malloc(sizeof(*note));
    if (!note)
        return;
    *note = (struct ps_sample_note){
        {.kind = PS_NOTE_SAMPLE, .time_ns = (int64_t)sample->time, .size = sizeof(*note)}, *sample};
    monitor->station.post(monitor->station.owner, &note->note);
}

static void publish_idle(void *owner, const struct ps_idle *idle)
{
    struct ps_monitor *monitor = owner;
    struct ps_idle_note *note = malloc(sizeof(*note));
    if (!note)
        return;
    *note = (struct ps_idle_note){{NULL, PS_NOTE_IDLE, (int64_t)idle->end, sizeof(*note)}, *idle};
    monitor->station.post(monitor->station.owner, &note->note);
}

static void set_up_sampler(void *argument)
{
    struct ps_monitor *monitor = argument;
    monitor->sampler.state =
        ps_sampler_create(&ps_pulse, CPU_SHARE, publish, publish_idle, monitor);
    if (!monitor->sampler.state)
        ps_warn_out_of_memory();
}

static void *run_sampler(void *argument)
{
    struct ps_monitor *monitor = argument;
    struct ps_sampler *sampler = monitor->sampler.state;
    for (int64_t due_ns = 0; sampler && !atomic_load(&monitor->is_sandboxed) &&
                             ps_service_rest_until(&monitor->sampler, due_ns);)
        due_ns = ps_sampler_tick(sampler);
    ps_sampler_destroy(sampler);
    return ps_service_end(&monitor->sampler);
}

/* NVIDIA's library must not be in use while its own exit handlers run. */
static void leave_sensors(void)
{
    struct ps_monitor *monitor = (struct ps_monitor *)atomic_load(&current);
    if (monitor->station.pid == getpid() && pthread_mutex_trylock(&monitor->station.lock) == 0) {
        ps_service_stop(&monitor->sensors);
        pthread_mutex_unlock(&monitor->station.lock);
    }
}

static void set_up_sensors(void *argument)
{
    static atomic_bool handles_exit;
    struct ps_monitor *monitor = argument;
    monitor->sensors.state = ps_sensors_create(&monitor->choice);
    if (!monitor->sensors.state)
        ps_warn_out_of_memory();
    else if (!atomic_exchange(&handles_exit, true))
        atexit(leave_sensors);
}

static void *run_sensors(void *argument)
{
    struct ps_monitor *monitor = argument;
    struct ps_sensors *sensors = monitor->sensors.state;
    int64_t read_at = atomic_load(&ps_pulse.presents);
    while (sensors && ps_service_rest_until(&monitor->sensors, ps_now() + READING_PERIOD_NS)) {
        int64_t presents = atomic_load(&ps_pulse.presents);
        struct ps_sample reading;
        if (presents - read_at < FRAMES_PER_READING || is_shut_in())
            continue;
        read_at = presents;
        ps_sensors_read(sensors, &reading);
        publish(monitor, &reading);
    }
    ps_sensors_destroy(sensors);
    return ps_service_end(&monitor->sensors);
}

static void start_locked(struct ps_monitor *monitor, struct ps_service *service, const char *name,
                         void (*set_up)(void *), void *(*run)(void *))
{
    if (!is_shut_in() && !ps_service_start(service, name, set_up, run, monitor))
        PS_WARN_ONCE("cannot start a thread: the log will lack samples of the system");
}

void ps_monitor_start(struct ps_monitor *monitor, const struct ps_settings *settings,
                      const char *pci)
{
    pthread_mutex_lock(&monitor->station.lock);
    if (ps_choice(settings, PS_SETTING_SYSTEM) && !ps_service_is_running(&monitor->sampler))
        start_locked(monitor, &monitor->sampler, "presentscope-sy", set_up_sampler, run_sampler);
    if (ps_choice(settings, PS_SETTING_SENSORS) && !ps_service_is_running(&monitor->sensors)) {
        monitor->choice.root = "";
        monitor->choice.with_slow = ps_choice(settings, PS_SETTING_SLOW_SENSORS);
        snprintf(monitor->choice.pci, PS_PCI_SIZE, "%s", pci);
        start_locked(monitor, &monitor->sensors, "presentscope-se", set_up_sensors, run_sensors);
    }
    pthread_mutex_unlock(&monitor->station.lock);
}

void *ps_station_retain(_Atomic(struct ps_station *) *place, size_t size, ps_note_sink *post,
                        void *owner)
{
    struct ps_station *station = atomic_load(place);
    if (!station || station->owner != owner) {
        struct ps_station *fresh = ps_alloc_lines(size);
        if (!fresh) {
            ps_warn_out_of_memory();
            return NULL;
        }
        *fresh = (struct ps_station){.post = post, .owner = owner, .pid = getpid()};
        pthread_mutex_init(&fresh->lock, NULL);
        pthread_mutex_init(&fresh->recent_lock, NULL);
        if (atomic_compare_exchange_strong(place, &station, fresh))
            station = fresh;
        else
            free(fresh);
    }
    pthread_mutex_lock(&station->lock);
    station->users++;
    pthread_mutex_unlock(&station->lock);
    return station;
}

struct ps_monitor *ps_monitor_retain(const struct ps_settings *settings, ps_note_sink *post,
                                     void *owner)
{
    if (!ps_choice(settings, PS_SETTING_SYSTEM) && !ps_choice(settings, PS_SETTING_SENSORS))
        return NULL;
    return ps_station_retain(&current, sizeof(struct ps_monitor), post, owner);
}

void ps_monitor_release(struct ps_monitor *monitor)
{
    if (!monitor)
        return;
    pthread_mutex_lock(&monitor->station.lock);
    if (--monitor->station.users == 0) {
        ps_service_stop(&monitor->sampler);
        ps_service_stop(&monitor->sensors);
    }
    pthread_mutex_unlock(&monitor->station.lock);
}

bool ps_monitor_next_sample(struct ps_monitor *monitor, enum ps_sample_kind kind,
                            struct ps_sample *sample)
{
    if (!monitor)
        return false;
    pthread_mutex_lock(&monitor->station.recent_lock);
    size_t total = monitor->counts[kind], next = total;
    while (next > 0 && total - next < RECENT_SAMPLES &&
           monitor->recent[kind][(next - 1) % RECENT_SAMPLES].time > sample->time)
        next--;
    if (next < total)
        *sample = monitor->recent[kind][next % RECENT_SAMPLES];
    pthread_mutex_unlock(&monitor->station.recent_lock);
    return next < total;
}
