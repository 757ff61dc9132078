/*
 * Tallies: what the process did in about a second, which also decides whom to follow and what is
 * usual for them. The sampler's thread only.
 */
#ifndef PS_SYSTEM_TALLIES_H
#define PS_SYSTEM_TALLIES_H

#include "system/sampling.h"

void ps_tallies_begin(struct ps_sampler *sampler);
void ps_tally_take(struct ps_sampler *sampler);

#endif
