/* A hitch's pipelines and shaders, in words and as JSON. */
#ifndef PRESENTSCOPE_WRITERS_COMPILES_H
#define PRESENTSCOPE_WRITERS_COMPILES_H

#include "analysis/compiles.h"
#include "writers/words.h"

#include <cJSON.h>

/* As in "; the slowest to compile was 'water' (41.2 ms)"; nothing if there is none. */
void say_compiles(struct sentence *sentence, struct hitch_compiles compiles);

void json_add_compiles(cJSON *hitch, struct hitch_compiles compiles);

#endif
