/* The keys and their units are in the kernel's Documentation/ABI/testing/sysfs-class-power. */
#include "system/battery.h"

#include "system/counter.h"
#include "system/files.h"

#include <presentscope/samples.h>

#include <string.h>

#define SUPPLIES "%s/sys/class/power_supply"
#define MICRO 1e-6

/* A read goes to the machine's embedded controller, which is slow. */
#define REST_NS 5e9
#define SMOOTHING_NS 60e9

/* Sums over the batteries. */
struct charge {
    double watts, watt_hours, full_watt_hours, percent, count;
};

/* Batteries count either in watts or in amperes, and disagree on the sign of a drain. */
static double in_watts(const char *text, const char *watts_key, const char *amperes_key)
{
    double watts = ps_number_after(text, watts_key);
    if (isnan(watts))
        watts = ps_number_after(text, amperes_key) * ps_number_after(text, "_VOLTAGE_NOW=") * MICRO;
    return fabs(watts) * MICRO;
}

static void add_supply(struct charge *sums, const char *root, const char *name)
{
    char text[2048];

    /* A mouse or a gamepad has the scope Device, and would be woken by a read of the rest. */
    ps_read(text, sizeof(text), SUPPLIES "/%s/type", root, name);
    if (strcmp(text, "Battery\n") != 0)
        return;
    ps_read(text, sizeof(text), SUPPLIES "/%s/scope", root, name);
    if (strcmp(text, "Device\n") == 0 ||
        !ps_read(text, sizeof(text), SUPPLIES "/%s/uevent", root, name) ||
        strstr(text, "_PRESENT=0"))
        return;
    if (strstr(text, "_STATUS=Discharging"))
        ps_add_part(&sums->watts, in_watts(text, "_POWER_NOW=", "_CURRENT_NOW="));
    sums->watt_hours += in_watts(text, "_ENERGY_NOW=", "_CHARGE_NOW=");
    sums->full_watt_hours += in_watts(text, "_ENERGY_FULL=", "_CHARGE_FULL=");
    sums->percent += ps_number_after(text, "_CAPACITY=");
    sums->count++;
}

static void renew(struct ps_battery *battery)
{
    struct charge sums = {.watts = NAN};
    DIR *folder = ps_open_folder(SUPPLIES, battery->root);
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        if (entry->d_name[0] != '.')
            add_supply(&sums, battery->root, entry->d_name);
    }
    if (folder)
        closedir(folder);

    double weight = fmin(battery->age_ns / SMOOTHING_NS, 1);
    battery->watts = sums.watts > 0 ? sums.watts : NAN;
    battery->usual_watts =
        isnan(battery->usual_watts)
            ? battery->watts
            : battery->usual_watts + weight * (battery->watts - battery->usual_watts);
    battery->minutes = 60 * sums.watt_hours / battery->usual_watts;
    battery->percent = sums.count == 1 && !isnan(sums.percent)
                           ? sums.percent
                           : 100 * sums.watt_hours / sums.full_watt_hours;
    battery->age_ns = 0;
}

void ps_battery_init(struct ps_battery *battery, const char *root)
{
    *battery = (struct ps_battery){root, REST_NS, NAN, NAN, NAN, NAN};
}

void ps_battery_read(struct ps_battery *battery, double *values)
{
    battery->age_ns += values[PS_SPAN];
    if (battery->age_ns >= REST_NS)
        renew(battery);
    ps_offer_value(&values[PS_BATTERY_WATTS], battery->watts);
    ps_offer_value(&values[PS_BATTERY_PERCENT], battery->percent > 100 ? 100 : battery->percent);
    ps_offer_value(&values[PS_BATTERY_MINUTES], battery->minutes);
}
