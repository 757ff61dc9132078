/* What the terminal and the report say about the input figures. */
#ifndef PRESENTSCOPE_WRITERS_INPUT_WORDS_H
#define PRESENTSCOPE_WRITERS_INPUT_WORDS_H

#include "writers/words.h"

/* Adds the best of the three levels to a verdict. */
void say_input_latency(struct sentence *verdict, const struct summary *summary);

/* Says what kind of figure each is, or why there is none. */
void note_input(struct notes *notes, const struct log *log, const struct window *window,
                const struct summary *summary);

#endif
