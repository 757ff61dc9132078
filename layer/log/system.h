/* What the log's header says about the process and the machine. Any thread. */
#ifndef PS_LOG_SYSTEM_H
#define PS_LOG_SYSTEM_H

#include "log/records.h"

struct ps_app_names {
    char title[PS_NAME_SIZE], engine[PS_NAME_SIZE];
};

struct ps_system {
    char app[PS_NAME_SIZE], os[PS_NAME_SIZE], kernel[PS_NAME_SIZE], cpu[PS_NAME_SIZE];
    int64_t ram_kib;
};

/* What cannot be learned is left empty. */
void ps_system_describe(struct ps_system *system);

#endif
