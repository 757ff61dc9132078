/* The one thing that a hitch is blamed on, by which hitches are grouped. */
#ifndef PRESENTSCOPE_ANALYSIS_CULPRIT_H
#define PRESENTSCOPE_ANALYSIS_CULPRIT_H

#include "analysis/hitches.h"

#define CULPRIT_NAME_SIZE 192

enum culprit_kind {
    CULPRIT_UNNAMED, /* only the cause is known */
    CULPRIT_THREAD,
    CULPRIT_CODE, /* a module, or a function in it that has no name */
    CULPRIT_FUNCTION,
    CULPRIT_WAIT, /* a file, or whatever else the thread waited on */
    CULPRIT_PIPELINE,
    CULPRIT_PROGRAM, /* which took the CPU */
    CULPRIT_KINDS,
};

extern const struct ps_name culprit_kind_names[CULPRIT_KINDS];

/* It points into nothing. */
struct culprit {
    enum ps_cause cause;
    enum culprit_kind kind;
    char name[CULPRIT_NAME_SIZE];
};

/* `span` is the one that the hitch's indexes count in. */
struct culprit culprit_of(struct span span, const struct hitch *hitch);

struct culprit_group {
    struct culprit culprit;
    size_t count;
    double lost;
    const struct hitch *worst;
};

/* Returns how many groups there are, the costliest first. The caller frees them. */
size_t group_by_culprit(const struct hitches *hitches, struct culprit_group **groups);

#endif
