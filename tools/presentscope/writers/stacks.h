/* A hitch's function and stack, in words and as JSON. */
#ifndef PRESENTSCOPE_WRITERS_STACKS_H
#define PRESENTSCOPE_WRITERS_STACKS_H

#include "analysis/hotspot.h"
#include "writers/words.h"

#include <cJSON.h>

/* As in "find_path (ai.c:212)". */
void say_call(struct sentence *sentence, const struct ps_profile *profile,
              const struct ps_call *call);

/* As in ", in find_path (ai.c:212), called from update_ai"; nothing if no function is blamed. */
void say_hotspot(struct sentence *sentence, struct hotspot hotspot);

void json_add_hotspot(cJSON *hitch, struct hotspot hotspot);

#endif
