/* Finds the pipelines and shaders whose creation held a hitch up. */
#ifndef PRESENTSCOPE_ANALYSIS_COMPILES_H
#define PRESENTSCOPE_ANALYSIS_COMPILES_H

#include "analysis/hitches.h"

#define MOST_HITCH_COMPILES 16

/* The longest first. They point into the machine. */
struct hitch_compiles {
    const struct ps_compile *items[MOST_HITCH_COMPILES];
    size_t count;
};

/* `span` is the one in which the hitch's indexes count. */
struct hitch_compiles compiles_of(struct span span, const struct hitch *hitch);

/* For one who keeps only the latest, and gets them nearly in order. */
void add_compile(struct ps_compiles *compiles, const struct ps_compile *compile);
void forget_compiles(struct ps_compiles *compiles, double instant);

struct compile_label {
    char text[PS_MOST_SHADERS * (PS_SHADER_NAME_SIZE + 3)];
};

/* For people: the pipeline's debug name, or else its shaders, as in "VS_6b31b350 + FS_0c27d1aa". */
struct compile_label label_of_compile(const struct ps_compile *compile);

#endif
