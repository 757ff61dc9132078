/* Wrapped text on stdout. */
#ifndef PRESENTSCOPE_WRITERS_PARAGRAPH_H
#define PRESENTSCOPE_WRITERS_PARAGRAPH_H

/* Prints `label`, then `text` from column `indent`, wrapped to the terminal, and ends the line. */
void print_labelled(const char *label, int indent, const char *text);

#endif
