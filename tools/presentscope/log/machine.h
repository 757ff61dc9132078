/* What a log says of the process and the machine, beside the frames. It belongs to the log. */
#ifndef PRESENTSCOPE_LOG_MACHINE_H
#define PRESENTSCOPE_LOG_MACHINE_H

#include <presentscope/samples.h>

struct machine {
    struct ps_samples samples[PS_SAMPLE_KINDS]; /* all of them, whatever range is kept */
    bool is_translated;                         /* DXVK or vkd3d-proton presents for the game */
    bool has_software_gpu;
};

/* Makes the machine if there is none yet. */
struct machine *machine_of(struct machine **machine);

void machine_add(struct machine *machine, const struct ps_sample *sample);
void machine_sort(struct machine *machine);
void machine_free(struct machine *machine);

/* Those of a kind that cover any of this time. `machine` may be NULL. */
struct ps_samples samples_between(const struct machine *machine, enum ps_sample_kind kind,
                                  double from, double to);

#endif
