/* What the log's header says about the process and the machine. Any thread. */
#ifndef PS_LOG_SYSTEM_H
#define PS_LOG_SYSTEM_H

#include "base/names.h"

#include <stdint.h>

struct ps_app_names {
    char title[PS_NAME_SIZE], engine[PS_NAME_SIZE], run_id[PS_NAME_SIZE];
    long utc_offset; /* of local time, in seconds */
};

struct ps_system {
    char app[PS_NAME_SIZE], os[PS_NAME_SIZE], kernel[PS_NAME_SIZE], cpu[PS_NAME_SIZE];
    int64_t ram_kib;
};

/* On the app's thread, since it reads the environment, which the app may be changing. */
void ps_app_names_init(struct ps_app_names *names, const char *title, const char *engine);

/* The program's name; under Wine, the game's. */
void ps_own_name(char name[PS_NAME_SIZE]);

/* What cannot be learned is left empty. */
void ps_system_describe(struct ps_system *system);

#endif
