#include "writers/usage.h"

#include "writers/evidence.h"
#include "writers/json.h"

#define NOTEWORTHY_SHARE 0.05
#define SLOW_READ (4 * NS_PER_MS)

const char *const usage_labels[USAGE_ROWS] = {"Threads", "Power", "CPU", "GPU", "Battery"};

const char *const sensor_labels[PS_VALUE_COUNT] = {
    [PS_CPU_PERCENT] = "CPU load, %",
    [PS_CPU_MHZ] = "CPU clock, MHz",
    [PS_CPU_CELSIUS] = "CPU temperature, °C",
    [PS_CPU_WATTS] = "CPU power, W",
    [PS_CPU_HEAT_LIMIT] = "CPU limited by heat",
    [PS_RAM_MIB] = "Memory in use, MiB",
    [PS_APP_RAM_MIB] = "App's memory, MiB",
    [PS_GPU_PERCENT] = "GPU load, %",
    [PS_APP_GPU_PERCENT] = "App's GPU load, %",
    [PS_GPU_MHZ] = "GPU clock, MHz",
    [PS_VRAM_MHZ] = "Video memory clock, MHz",
    [PS_GPU_CELSIUS] = "GPU temperature, °C",
    [PS_GPU_WATTS] = "GPU power, W",
    [PS_GPU_HEAT_LIMIT] = "GPU limited by heat",
    [PS_GPU_POWER_LIMIT] = "GPU limited by power",
    [PS_VRAM_MIB] = "Video memory in use, MiB",
    [PS_APP_VRAM_MIB] = "App's video memory, MiB",
    [PS_SOCKET_WATTS] = "Whole chip's power, W",
    [PS_BATTERY_WATTS] = "Battery drain, W",
    [PS_BATTERY_MINUTES] = "Battery time left, min",
    [PS_BATTERY_PERCENT] = "Battery charge, %",
};

static double frames_per_joule(const struct summary *summary)
{
    return summary->presented.mean / usage_watts(&summary->usage);
}

static void say_threads(struct sentence *line, const struct usage *usage)
{
    for (size_t i = 0; i < usage->thread_count; i++) {
        const struct thread_usage *entry = &usage->busiest[i];
        double percent = 100 * entry->running / usage->time;

        if (i > 0 && percent < 100 * NOTEWORTHY_SHARE)
            break;
        SAY(*line, "%s", i == 0 ? "the busiest is " : i == 1 ? "; then " : ", ");
        say_thread(line, entry->thread);
        SAY(*line, " at %.0f%%", percent);
        if (i == 0 && usage->presents > 0)
            SAY(*line, " of a core (%.1f ms a frame)",
                entry->running / usage->presents / NS_PER_MS);
        if (i == 0 && entry->runnable > NOTEWORTHY_SHARE * usage->time)
            SAY(*line, ", and waiting for one %.0f%% of the time",
                100 * entry->runnable / usage->time);
    }
    if (line->text[0] && !isnan(usage->running))
        SAY(*line, "; the process uses %.2f cores", usage->running / usage->time);
}

static void say_power(struct sentence *line, const struct summary *summary)
{
    double cpu = summary->usage.means[PS_CPU_WATTS], gpu = summary->usage.means[PS_GPU_WATTS];
    double socket = summary->usage.means[PS_SOCKET_WATTS];

    if (!isnan(socket + cpu + gpu))
        SAY(*line, "%.1f W for the whole chip (CPU cores %.1f, GPU %.1f)", socket, cpu, gpu);
    else if (!isnan(socket))
        SAY(*line, "%.1f W for the whole chip", socket);
    else if (!isnan(cpu + gpu))
        SAY(*line, "%.1f W (CPU %.1f, GPU %.1f)", cpu + gpu, cpu, gpu);
    else if (!isnan(cpu) || !isnan(gpu))
        SAY(*line, "%.1f W for the %s alone", fmax(cpu, gpu), isnan(cpu) ? "GPU" : "CPU");
    if (isfinite(frames_per_joule(summary)))
        SAY(*line, "; %.2f frames per joule", frames_per_joule(summary));
}

static void say_value(struct sentence *line, const char *before, double value, const char *after)
{
    if (!isnan(value))
        SAY(*line, "%s%s%.0f%s", line->text[0] ? ", " : "", before, value, after);
}

static void say_limit(struct sentence *line, const char *words, double share)
{
    say_value(line, words, share > 0 ? ceil(100 * share) : NAN, "% of the time");
}

/* On mains, the charge says nothing of the run. */
static void say_battery(struct sentence *line, const struct usage *usage)
{
    if (isnan(usage->means[PS_BATTERY_WATTS]))
        return;
    SAY(*line, "%.1f W for the whole machine", usage->means[PS_BATTERY_WATTS]);
    say_value(line, "", usage->latest[PS_BATTERY_PERCENT], "% charged at the end");
    say_value(line, "about ", usage->latest[PS_BATTERY_MINUTES], " min left");
}

struct sentence describe_usage(const struct summary *summary, enum usage_row row)
{
    const double *means = summary->usage.means, *highest = summary->usage.highest;
    struct sentence line = {""};

    if (row == ROW_THREADS) {
        say_threads(&line, &summary->usage);
    } else if (row == ROW_POWER) {
        say_power(&line, summary);
    } else if (row == ROW_BATTERY) {
        say_battery(&line, &summary->usage);
    } else if (row == ROW_CPU) {
        say_value(&line, "", means[PS_CPU_PERCENT], "% load");
        say_value(&line, "", means[PS_CPU_MHZ], " MHz");
        say_value(&line, "up to ", highest[PS_CPU_CELSIUS], " °C");
        say_limit(&line, "limited by heat ", means[PS_CPU_HEAT_LIMIT]);
        say_value(&line, "up to ", highest[PS_APP_RAM_MIB], " MiB of memory for the app");
    } else {
        say_value(&line, "", means[PS_GPU_PERCENT], "% load");
        say_value(&line, "", means[PS_APP_GPU_PERCENT], "% load from the app");
        say_value(&line, "", means[PS_GPU_MHZ], " MHz");
        say_value(&line, "up to ", highest[PS_GPU_CELSIUS], " °C");
        say_limit(&line, "limited by heat ", means[PS_GPU_HEAT_LIMIT]);
        say_limit(&line, "at its power limit ", means[PS_GPU_POWER_LIMIT]);
        say_value(&line, "up to ", fmax(highest[PS_VRAM_MIB], highest[PS_APP_VRAM_MIB]),
                  " MiB of video memory in use");
    }
    return line;
}

static void add_threads(cJSON *parent, const struct usage *usage)
{
    cJSON *object = cJSON_AddObjectToObject(parent, "system");

    json_add_number(object, "cores", usage->running / usage->time);
    json_add_number(object, "frozen_ms", usage->frozen / NS_PER_MS);
    json_add_number(object, "over_quota_ms", usage->over_quota / NS_PER_MS);
    cJSON *threads = cJSON_AddArrayToObject(object, "threads");
    for (size_t i = 0; i < usage->thread_count; i++) {
        const struct thread_usage *entry = &usage->busiest[i];
        cJSON *thread = json_append_object(threads);

        json_add_text(thread, "name", entry->thread->name);
        json_add_number(thread, "tid", entry->thread->values[PS_THREAD_ID]);
        cJSON_AddBoolToObject(thread, "presents", entry->thread->presents);
        json_add_number(thread, "running_percent", 100 * entry->running / usage->time);
        json_add_number(thread, "runnable_percent", 100 * entry->runnable / usage->time);
        json_add_number(thread, "ms_per_frame", entry->running / usage->presents / NS_PER_MS);
    }
}

static void add_sensors(cJSON *parent, const struct summary *summary)
{
    const struct usage *usage = &summary->usage;
    cJSON *object = cJSON_AddObjectToObject(parent, "sensors");

    json_add_number(object, "watts", usage_watts(usage));
    json_add_number(object, "frames_per_joule", frames_per_joule(summary));
    json_add_number(object, "longest_read_ms", usage->longest_read / NS_PER_MS);
    for (int sensor = PS_FIRST_SENSOR; sensor < PS_VALUE_COUNT; sensor++) {
        if (isnan(usage->means[sensor]))
            continue;
        cJSON *own = cJSON_AddObjectToObject(object, ps_value_keys[sensor]);
        json_add_number(own, "mean", usage->means[sensor]);
        json_add_number(own, "max", usage->highest[sensor]);
        json_add_number(own, "last", usage->latest[sensor]);
    }
}

void json_add_usage(cJSON *object, const struct summary *summary)
{
    const struct rhythm *rhythm = &summary->rhythm;

    if (summary->span.machine && summary->span.machine->is_translated)
        cJSON_AddTrueToObject(object, "cpu_time_is_not_the_games");
    if (summary->usage.time > 0)
        add_threads(object, &summary->usage);
    if (!isnan(summary->usage.longest_read))
        add_sensors(object, summary);
    if (rhythm->count) {
        cJSON *own = cJSON_AddObjectToObject(cJSON_GetObjectItem(object, "hitches"), "recurring");

        json_add_number(own, "count", rhythm->count);
        json_add_number(own, "period_s", rhythm->period / NS_PER_S);
        if (rhythm->cause < PS_CAUSE_COUNT)
            json_add_text(own, "cause", ps_cause_names[rhythm->cause].key);
    }
}

void note_usage(struct notes *notes, const struct log *log, const struct summary *summary)
{
    const struct usage *usage = &summary->usage;

    if (!notes->is_brief && summary->span.count && summary->span.machine &&
        summary->span.machine->is_translated)
        add_note(notes,
                 "App time is not the game's: DXVK and vkd3d-proton present from a thread of their "
                 "own, whose wait for the game counts as app time. %s%s",
                 usage->thread_count ? "" : name_setting(log, "system", "1").text,
                 usage->thread_count ? "The busiest thread shows the real work"
                                     : " finds the threads that do the work");
    if (summary->bound == PS_BOUND_UNKNOWN && summary->hitches.searched &&
        ps_mostly_sleeps(usage->load))
        add_note(notes, "The app is not CPU-bound: its threads sleep for much of each frame");
    if (usage->over_quota > NOTEWORTHY_SHARE * usage->time)
        add_note(notes, "The app's cgroup ran out of its CPU quota, and was held back for %.1f s",
                 usage->over_quota / NS_PER_S);
    if (usage->longest_read > SLOW_READ)
        add_note(notes,
                 "Reading the sensors took up to %.0f ms, which some drivers pass on to the game",
                 usage->longest_read / NS_PER_MS);
}
