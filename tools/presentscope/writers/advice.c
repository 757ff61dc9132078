#include "writers/advice.h"

#include <fnmatch.h>
#include <string.h>

#define WINDOWS_CODE "*.@(exe|dll)?(+0x*)"

static const char *const remedies[PS_CAUSE_COUNT] = {
    [PS_CAUSE_CPU] = "Make that work cheaper, spread it over several frames, or move it to a "
                     "thread that no frame waits for",
    [PS_CAUSE_COMPILE] = "Create pipelines while loading or in the background, and keep a pipeline "
                         "cache. A player's second run is smoother once the driver's cache is warm",
    [PS_CAUSE_GPU] = "Lower the graphics settings, or look at that frame in a GPU profiler",
    [PS_CAUSE_RECREATION] = "Recreate the swapchain less often, and pass the old one as "
                            "oldSwapchain",
    [PS_CAUSE_DISPLAY] = "The app was on time. Try full screen, with other windows and screen "
                         "recorders closed",
    [PS_CAUSE_LIMITER] = "Run again without the frame cap and the queue limit, to see whether "
                         "these hitches stay",
    [PS_CAUSE_FROZEN] = "Look for what stops the whole process: a debugger, a suspend or a "
                        "virtual machine's host",
    [PS_CAUSE_PREEMPTED] = "Close or renice whatever else is using the CPU, or lift the app's CPU "
                           "quota",
    [PS_CAUSE_IO] = "Read and write ahead of time or in the background, or use faster storage",
    [PS_CAUSE_BLOCKED] = "Keep that wait out of the frame: start the work earlier, or poll for "
                         "its result",
    [PS_CAUSE_THROTTLED] = "Improve the cooling, raise the power limit, or cap the frame rate",
    [PS_CAUSE_SENSORS] = "Run again without the sensors",
    [PS_CAUSE_UNKNOWN] = "'presentscope report' shows the frames and threads around each hitch",
};

struct sentence describe_next_step(const struct log *log, const struct culprit *culprit)
{
    enum ps_cause cause = culprit->cause;
    bool is_in_code = cause == PS_CAUSE_CPU || cause == PS_CAUSE_BLOCKED || cause == PS_CAUSE_IO;
    bool is_unnamed = culprit->kind == CULPRIT_CODE && strstr(culprit->name, "+0x");
    struct sentence step = {""};

    SAY(step, "%s.", remedies[cause]);
    if (is_unnamed && fnmatch(WINDOWS_CODE, culprit->name, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
        SAY(step, " PDB files are not read, but a debugger that has them can name that address.");
    else if (is_unnamed)
        SAY(step, " With the program's debug files in DIR, 'summary --symbols DIR' names the "
                  "function.");
    else if (is_in_code && log->kind == CAPTURE_PRESENTSCOPE &&
             !(log->settings[PS_SETTING_STACKS] > 0) && culprit->kind != CULPRIT_FUNCTION)
        SAY(step, " To see the function, run again with %s.",
            name_setting(log, "stacks", "1").text);
    return step;
}
