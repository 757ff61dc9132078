#include <presentscope/stacks.h>

#include <stdlib.h>

void ps_profile_finish(struct ps_profile *profile)
{
    for (size_t i = 0; i < profile->module_count; i++) {
        free(profile->modules[i].path);
        free(profile->modules[i].build_id);
    }
    for (size_t i = 0; i < profile->call_count; i++) {
        free(profile->calls[i].name);
        free(profile->calls[i].file);
    }
    free(profile->modules);
    free(profile->calls);
    free(profile->slices.items);
    free(profile->usual.items);
    *profile = (struct ps_profile){0};
}
