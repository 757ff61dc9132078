/* A `compile` line as a plain value, for the layer that writes it and the command that reads it. */
#ifndef PRESENTSCOPE_COMPILES_H
#define PRESENTSCOPE_COMPILES_H

#include <stdbool.h>
#include <stddef.h>

#define PS_SHADER_NAME_SIZE 80
#define PS_MOST_SHADERS 5 /* as many as a graphics pipeline can have */

/* UTF-8, and perhaps empty. */
struct ps_shader_name {
    char text[PS_SHADER_NAME_SIZE];
};

/* The creation of one pipeline, shader module or shader object. Times are in nanoseconds. */
struct ps_compile {
    double begin, end; /* of the call */
    int tid;
    bool presents;              /* its thread does */
    unsigned batch;             /* how many the call created */
    struct ps_shader_name name; /* the pipeline's debug name */
    size_t shader_count;
    struct ps_shader_name shaders[PS_MOST_SHADERS];
};

/* In the order of their ends. */
struct ps_compiles {
    struct ps_compile *items;
    size_t count;
};

#endif
