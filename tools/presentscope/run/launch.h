/* Preparing the environment so that a child process loads the layer. */
#ifndef PRESENTSCOPE_RUN_LAUNCH_H
#define PRESENTSCOPE_RUN_LAUNCH_H

#include "log/files.h"

#define MANIFEST_FOLDER "vulkan/implicit_layer.d"

/* The data folder that came with this program, in a build tree or a prefix; or NULL. Free it. */
char *own_data_folder(void);

/* Adds the folders in which the loader now looks for implicit layers, in its order. */
void list_manifest_folders(struct paths *folders);

/* Adds the layer's manifests in `folder`: one for each architecture. */
void list_manifests(struct paths *manifests, const char *folder);

/* Turns the layer on in this process's environment. Returns false if it is nowhere to be found. */
bool enable_layer(void);

#endif
