/*
 * The offsets are those of the kernel's struct gpu_metrics_vF_C, in kgd_pp_interface.h, where F is
 * the format (1 for cards, 2 and 3 for APUs) and C the content's revision. The bits are its
 * SMU_THROTTLER_*_BIT. A field with every bit set is not supported.
 */
#include "system/amd_metrics.h"

#include "system/counter.h"

#include <presentscope/samples.h>

#include <stdint.h>
#include <string.h>

#define FORMAT 2
#define CONTENT 3

#define V1_HOT_SPOT_CELSIUS 6
#define V1_SOCKET_WATTS 22
#define V1_THROTTLERS 112
#define V2_SOCKET_MILLIWATTS 40
#define V2_CPU_MILLIWATTS 42
#define V2_GPU_MILLIWATTS 46
#define V2_THROTTLERS 120
#define V3_SOCKET_MILLIWATTS 112
#define V3_GPU_MILLIWATTS 124
#define V3_CORES_MILLIWATTS 132
#define V3_PROCHOT_RESIDENCY 228
#define V3_POWER_RESIDENCIES 232 /* three of them */
#define V3_CPU_HEAT_RESIDENCY 244
#define V3_GPU_HEAT_RESIDENCY 248
#define V3_SOC_HEAT_RESIDENCY 252

#define POWER_BITS UINT64_C(0xffffffff) /* with those for the current */
#define CPU_HEAT_BITS (UINT64_C(1) << 33 | UINT64_C(1) << 46)
#define GPU_HEAT_BITS (UINT64_C(0xffff) << 32 & ~CPU_HEAT_BITS)

/* Some cards set this bit all the time, so it counts only near their limits, of 100 to 110 °C. */
#define HOT_SPOT_BIT (UINT64_C(1) << 36)
#define HOT_SPOT_CELSIUS 95

#define LEAST_SOCKET_MILLIWATTS 256

struct table {
    const char *bytes;
    size_t size;
};

static bool read_bits(struct table table, size_t offset, size_t width, uint64_t *bits)
{
    *bits = 0;
    if (offset + width > table.size)
        return false;
    memcpy(bits, table.bytes + offset, width);
    return *bits != UINT64_MAX >> (64 - 8 * width);
}

static double number(struct table table, size_t offset, size_t width)
{
    uint64_t bits;
    return read_bits(table, offset, width, &bits) ? (double)bits : NAN;
}

static void read_throttlers(struct table table, size_t offset, bool is_apu, double *values)
{
    uint64_t bits;
    if (!read_bits(table, offset, sizeof(bits), &bits))
        return;
    if (is_apu || !(number(table, V1_HOT_SPOT_CELSIUS, 2) >= HOT_SPOT_CELSIUS))
        bits &= ~HOT_SPOT_BIT;
    ps_offer_value(&values[PS_GPU_POWER_LIMIT], (bits & POWER_BITS) != 0);
    ps_offer_value(&values[PS_GPU_HEAT_LIMIT], (bits & GPU_HEAT_BITS) != 0);
    if (is_apu)
        ps_offer_value(&values[PS_CPU_HEAT_LIMIT], (bits & CPU_HEAT_BITS) != 0);
}

static void fill_if_counted(double *value, double *last, double count)
{
    double growth = ps_growth(last, count);
    if (!isnan(growth))
        ps_offer_value(value, growth > 0);
}

/* A chip that reports only one of the two rails feeds its cores and its GPU from that one. */
static void offer_apu_power(double socket_mw, double cpu_mw, double gpu_mw, double *values)
{
    ps_offer_nonzero(&values[PS_SOCKET_WATTS], socket_mw / 1000);
    if (!(cpu_mw > 0 && gpu_mw >= 0))
        return;
    values[PS_CPU_WATTS] = cpu_mw / 1000;
    values[PS_GPU_WATTS] = gpu_mw / 1000;
}

static void read_format_2(struct table table, double content, double *values)
{
    double socket = number(table, V2_SOCKET_MILLIWATTS, 2),
           gpu = number(table, V2_GPU_MILLIWATTS, 2);

    /* Renoir and Cezanne, which give no GPU's power, count in watts with all but early firmware. */
    if (isnan(gpu) && socket < LEAST_SOCKET_MILLIWATTS)
        socket *= 1000;
    offer_apu_power(socket, number(table, V2_CPU_MILLIWATTS, 2), gpu, values);
    if (content >= 2)
        read_throttlers(table, V2_THROTTLERS, true, values);
}

static void read_format_3(struct ps_amd_metrics *last, struct table table, double *values)
{
    double power = 0, whole_chip = ps_or_zero(number(table, V3_PROCHOT_RESIDENCY, 4)) +
                                   ps_or_zero(number(table, V3_SOC_HEAT_RESIDENCY, 4));
    for (size_t i = 0; i < 3; i++)
        power += number(table, V3_POWER_RESIDENCIES + 4 * i, 4);
    offer_apu_power(number(table, V3_SOCKET_MILLIWATTS, 4), number(table, V3_CORES_MILLIWATTS, 4),
                    number(table, V3_GPU_MILLIWATTS, 4), values);
    fill_if_counted(&values[PS_GPU_POWER_LIMIT], &last->power, power);
    fill_if_counted(&values[PS_CPU_HEAT_LIMIT], &last->cpu_heat,
                    whole_chip + number(table, V3_CPU_HEAT_RESIDENCY, 4));
    fill_if_counted(&values[PS_GPU_HEAT_LIMIT], &last->gpu_heat,
                    whole_chip + number(table, V3_GPU_HEAT_RESIDENCY, 4));
}

void ps_amd_metrics_init(struct ps_amd_metrics *last)
{
    *last = (struct ps_amd_metrics){NAN, NAN, NAN};
}

void ps_amd_metrics_read(struct ps_amd_metrics *last, const char *bytes, size_t size,
                         double *values)
{
    struct table table = {bytes, size};
    double format = number(table, FORMAT, 1), content = number(table, CONTENT, 1);

    if (format == 1 && content >= 1 && content <= 3) {
        ps_offer_nonzero(&values[PS_GPU_WATTS], number(table, V1_SOCKET_WATTS, 2));
        if (content == 3)
            read_throttlers(table, V1_THROTTLERS, false, values);
    } else if (format == 2 && content >= 1 && content <= 4) {
        read_format_2(table, content, values);
    } else if (format == 3 && content == 0) {
        read_format_3(last, table, values);
    }
}
