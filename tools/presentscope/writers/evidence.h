/* Sentences about the causes of hitches, which the terminal, the JSON and the report share. */
#ifndef PRESENTSCOPE_WRITERS_EVIDENCE_H
#define PRESENTSCOPE_WRITERS_EVIDENCE_H

#include "writers/words.h"

#include <cJSON.h>

struct sentence describe_evidence(const struct log *log, struct span span,
                                  const struct hitch *hitch);

/* Adds a sentence if hitches recur at a fixed period. */
void say_rhythm(struct sentence *verdict, const struct summary *summary);

/* Its name in quotes, or its id. */
void say_thread(struct sentence *sentence, const struct ps_thread *thread);

/* A hitch's `waited_on`, `waiting_threads` and `preempted_by`. */
void add_waits(cJSON *hitch, const struct ps_finding *finding);

#endif
