/* The points of the plots of the sensors. */
#ifndef PRESENTSCOPE_REPORT_SENSOR_LINES_H
#define PRESENTSCOPE_REPORT_SENSOR_LINES_H

#include "report/report.h"

/* Adds a flat list of seconds and values for each sensor, by its key in the log. */
void add_sensor_lines(cJSON *lines, const struct report_run *run);

#endif
