/* A small text file, line by line, however its editor saved it. It belongs to its caller. */
#ifndef PRESENTSCOPE_COMMON_TEXT_FILE_H
#define PRESENTSCOPE_COMMON_TEXT_FILE_H

struct ps_text_file {
    char *bytes, *rest;
    unsigned line;     /* the number of the last that was given */
    const char *fault; /* why a file that exists has no lines; or NULL, and `error` has an errno */
    int error;
};

/* A file that is missing has no lines and no fault. Free `bytes` afterwards. */
struct ps_text_file ps_text_file_read(const char *path);

/* Without the spaces around it. NULL after the last. */
char *ps_text_file_line(struct ps_text_file *file);

/* In place. */
char *ps_trim(char *text);

#endif
