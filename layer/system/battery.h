/* The batteries that power the machine, taken as one. The sensors' thread only. */
#ifndef PS_SYSTEM_BATTERY_H
#define PS_SYSTEM_BATTERY_H

struct ps_battery {
    const char *root;
    double age_ns;                  /* of the values */
    double watts, percent, minutes; /* as last read */
    double usual_watts;             /* over about a minute */
};

/* It keeps the text. */
void ps_battery_init(struct ps_battery *battery, const char *root);

/* Fills in a reading's values, whose span is set. */
void ps_battery_read(struct ps_battery *battery, double *values);

#endif
