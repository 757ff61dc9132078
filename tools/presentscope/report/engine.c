/* What worker.js calls in the WebAssembly module. A text that is returned lasts until the next. */
#include "report/report.h"

#include "base/support.h"

#include <stdlib.h>

void *room_for_pack(size_t size);
const char *view_of_range(double from, double to);
const char *hitch_in_view(size_t run, size_t index);

static void *pack;
static size_t pack_size;
static struct report report;

static const char *answer(cJSON *json)
{
    static char *text;

    free(text);
    text = cJSON_PrintUnformatted(json);
    cJSON_Delete(json);
    if (!text)
        fail("out of memory");
    return text;
}

void *room_for_pack(size_t size)
{
    pack = allocate(size, 1);
    pack_size = size;
    return pack;
}

const char *view_of_range(double from, double to)
{
    FILE *in = fmemopen(pack, pack_size, "r");

    if (!in)
        fail("out of memory");
    report_finish(&report);
    unpack_report(in, &report);
    fclose(in);
    for (size_t i = 0; i < report.count; i++) {
        struct report_run *run = &report.runs[i];

        /* A report of a part holds a few frames beyond it, which no range may reach. */
        log_arrange(&run->log, fmax(from, run->log.from), fmin(to, run->log.to));
        summarise_log(&run->summary, &run->log, run->window, report.low_method);
    }
    return answer(report_view(&report));
}

const char *hitch_in_view(size_t run, size_t index)
{
    return answer(report_hitch(&report, run, index));
}
