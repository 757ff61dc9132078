#include "writers/sensor_exports.h"

#include "writers/trace_events.h"
#include "writers/usage.h"

#include <stdlib.h>

#define MIB_PER_GIB 1024

/* In MangoHud's order. Where a driver gives no figure for the whole GPU, it too logs the app's. */
static const struct {
    const char *heading;
    enum ps_value value, otherwise;
    double per_unit;
} columns[] = {
    {"cpu_load", PS_CPU_PERCENT, PS_CPU_PERCENT, 1},
    {"cpu_power", PS_CPU_WATTS, PS_SOCKET_WATTS, 1},
    {"gpu_load", PS_GPU_PERCENT, PS_APP_GPU_PERCENT, 1},
    {"cpu_temp", PS_CPU_CELSIUS, PS_CPU_CELSIUS, 1},
    {"gpu_temp", PS_GPU_CELSIUS, PS_GPU_CELSIUS, 1},
    {"gpu_core_clock", PS_GPU_MHZ, PS_GPU_MHZ, 1},
    {"gpu_mem_clock", PS_VRAM_MHZ, PS_VRAM_MHZ, 1},
    {"gpu_vram_used", PS_VRAM_MIB, PS_APP_VRAM_MIB, MIB_PER_GIB},
    {"gpu_power", PS_GPU_WATTS, PS_GPU_WATTS, 1},
    {"ram_used", PS_RAM_MIB, PS_RAM_MIB, MIB_PER_GIB},
    {"process_rss", PS_APP_RAM_MIB, PS_APP_RAM_MIB, MIB_PER_GIB},
    {"cpu_mhz", PS_CPU_MHZ, PS_CPU_MHZ, 1},
    /* These are ours. */
    {"socket_power", PS_SOCKET_WATTS, PS_SOCKET_WATTS, 1},
    {"battery_power", PS_BATTERY_WATTS, PS_BATTERY_WATTS, 1},
    {"battery_minutes", PS_BATTERY_MINUTES, PS_BATTERY_MINUTES, 1},
    {"battery_percent", PS_BATTERY_PERCENT, PS_BATTERY_PERCENT, 1},
};

static double cell_of(const struct ps_sample *reading, size_t column)
{
    double value = reading->values[columns[column].value];

    return (isnan(value) ? reading->values[columns[column].otherwise] : value) /
           columns[column].per_unit;
}

struct mangohud_columns write_mangohud_headings(FILE *out, struct span span)
{
    struct mangohud_columns chosen = {samples_during(span, PS_READING), 0};

    for (size_t column = 0; column < LENGTH(columns); column++) {
        for (size_t i = 0; i < chosen.readings.count; i++)
            chosen.present |= (unsigned)!isnan(cell_of(&chosen.readings.items[i], column))
                              << column;
        if (chosen.present >> column & 1)
            fprintf(out, "%s,", columns[column].heading);
    }
    return chosen;
}

/* A frame gets the reading that covers it, and those after the last reading get that one. */
void write_mangohud_cells(FILE *out, struct mangohud_columns chosen, double time)
{
    size_t index = ps_first_sample_after(chosen.readings, time);

    index -= index > 0 && index == chosen.readings.count;
    for (size_t column = 0; column < LENGTH(columns); column++) {
        if (!(chosen.present >> column & 1))
            continue;
        double value = cell_of(&chosen.readings.items[index], column);
        if (!isnan(value))
            fprintf(out, "%g", value);
        fputc(',', out);
    }
}

/* A counter holds its value until the next, so it is set where the sample's span begins. */
static void write_counter(FILE *out, size_t process, const struct ps_sample *sample,
                          const char *name, double value)
{
    if (!isfinite(value))
        return;
    fprintf(out, ",\n{\"ph\":\"C\",\"pid\":%zu,\"name\":", process);
    write_quoted(out, name);
    fprintf(out, ",\"ts\":%.3f,\"args\":{\"value\":%g}}",
            fmax(sample->time - sample->values[PS_SPAN], 0) / NS_PER_US, value);
}

void write_perfetto_counters(FILE *out, size_t process, const struct machine *machine, double from,
                             double to)
{
    struct ps_samples readings = samples_between(machine, PS_READING, from, to);
    struct ps_samples tallies = samples_between(machine, PS_TALLY, from, to);

    for (size_t i = 0; i < readings.count; i++) {
        const struct ps_sample *reading = &readings.items[i];

        for (int sensor = PS_FIRST_SENSOR; sensor < PS_VALUE_COUNT; sensor++)
            write_counter(out, process, reading, sensor_labels[sensor], reading->values[sensor]);
    }
    for (size_t i = 0; i < tallies.count; i++) {
        const struct ps_sample *tally = &tallies.items[i];
        double percent = 100 / tally->values[PS_SPAN];

        write_counter(out, process, tally, "Busiest thread, % of a core", busiest_percent(tally));
        write_counter(out, process, tally, "Process, % of a core",
                      percent * tally->values[PS_PROCESS_RUNNING]);
        write_counter(out, process, tally, "CPU pressure, %",
                      percent * tally->values[PS_CPU_PRESSURE]);
        write_counter(out, process, tally, "Storage pressure, %",
                      percent * tally->values[PS_IO_PRESSURE]);
        write_counter(out, process, tally, "Memory pressure, %",
                      percent * tally->values[PS_MEMORY_PRESSURE]);
    }
}
