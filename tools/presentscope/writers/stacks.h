/* What a hitch's threads ran, in words and as JSON. */
#ifndef PRESENTSCOPE_WRITERS_STACKS_H
#define PRESENTSCOPE_WRITERS_STACKS_H

#include "analysis/hotspot.h"
#include "writers/words.h"

#include <cJSON.h>

void say_function(struct sentence *sentence, const struct ps_profile *profile,
                  const struct ps_call *call);

/* What a thread did in that state, in a few words. */
struct sentence describe_state(const struct ps_thread *thread, enum ps_state state);

/* As in ", in find_path (ai.c:212), called from update_ai"; nothing if no code is blamed. */
void say_hotspot(struct sentence *sentence, struct hotspot hotspot);

void json_add_hotspot(cJSON *hitch, struct hotspot hotspot);
void json_add_culprits(cJSON *object, const struct log *log, const struct hitches *hitches);

#endif
