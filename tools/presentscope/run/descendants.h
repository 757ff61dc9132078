/* What /proc tells of the processes that the app has started. */
#ifndef PRESENTSCOPE_RUN_DESCENDANTS_H
#define PRESENTSCOPE_RUN_DESCENDANTS_H

/* When the youngest began, in nanoseconds of CLOCK_BOOTTIME; or NAN. */
double youngest_descendant(void);

/*
 * Keeps in `name` one that has loaded OpenGL, until one is seen to have loaded the layer: Vulkan
 * games load OpenGL too. The caller frees it.
 */
void update_opengl_process(char **name);

#endif
