#include "writers/paragraph.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define WIDEST 100
#define NARROWEST 60

static int line_width(void)
{
    struct winsize size;

    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_col > WIDEST)
        return WIDEST;
    return size.ws_col < NARROWEST ? NARROWEST : size.ws_col;
}

void print_labelled(const char *label, int indent, const char *text)
{
    int room = line_width() - indent;

    if (*label && (int)strlen(label) >= indent) {
        puts(label);
        label = "";
    }
    do {
        int length = (int)strcspn(text, "\n");

        if (length > room) {
            const char *space = memrchr(text, ' ', room + 1);
            length = space ? (int)(space - text) : (int)strcspn(text, " \n");
        }
        printf("%-*s%.*s\n", length ? indent : 0, label, length, text);
        label = "";
        text += length + (text[length] != '\0');
    } while (*text);
}
