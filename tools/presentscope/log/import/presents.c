/*
 * A swapchain's presents are placed by adding up their intervals, which every tool has, with more
 * digits than its time column and in a unit that is never in doubt. The time column gives the
 * start, and shows where rows are missing or out of order.
 */
#include "log/import/presents.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDING (0.1 * NS_PER_MS)
#define REACH 8                /* the rows within which a time that is merely late is made up for */
#define MOST_OVERTAKEN 64      /* by a present that was logged late */
#define MOST_BACKWARD NS_PER_S /* beyond this, log_arrange() doubts both display times */
#define LEAST_WAIT 5e3
#define PROCESSES_NAMED 6
#define DESKTOP "dwm.exe"

static int compare_series(const void *a, const void *b)
{
    const struct series *first = a, *second = b;
    int order = (first->pid > second->pid) - (first->pid < second->pid);

    order = order ? order : strcmp(first->app, second->app);
    return order ? order : strcmp(first->address, second->address);
}

static void free_series(void *item)
{
    struct series *series = item;

    free(series->app);
    free(series->address);
    free(series);
}

static struct series *find_series(struct presents *presents, const struct series *wanted)
{
    if (presents->recent && compare_series(presents->recent, wanted) == 0)
        return presents->recent;

    struct series **found = tfind(wanted, &presents->series, compare_series);
    if (found)
        return *found;

    struct series *series = allocate(1, sizeof(*series));
    *series = (struct series){format_text("%s", wanted->app), format_text("%s", wanted->address),
                              wanted->pid, .last_in_present = NAN, .last_shown = NAN};
    if (!tsearch(series, &presents->series, compare_series))
        fail("out of memory");
    return series;
}

struct present *presents_add(struct presents *presents, size_t line, const char *app, double pid,
                             const char *address)
{
    struct series wanted = {(char *)app, (char *)address, .pid = pid >= 0 ? pid : -1};

    presents->recent = find_series(presents, &wanted);
    presents->items = grow(presents->items, presents->count, sizeof(*presents->items));
    presents->items[presents->count] = (struct present){
        .line = line,
        .series = presents->recent,
        .time = NAN,
        .interval = NAN,
        .cpu_busy = NAN,
        .in_present = NAN,
        .gpu_busy = NAN,
        .waited = NAN,
        .since_start = NAN,
        .late_held = NAN,
        .since_marked_start = NAN,
        .until_gpu_begin = NAN,
        .until_ready = NAN,
        .until_displayed = NAN,
        .display_change = NAN,
        .since_input = NAN,
        .since_click = NAN,
        .since_answered_press = NAN,
        .since_marked_input = NAN,
    };
    return &presents->items[presents->count++];
}

void presents_finish(struct presents *presents)
{
    tdestroy(presents->series, free_series);
    free(presents->items);
    free(presents->gpu);
    free(presents->driver);
    *presents = (struct presents){0};
}

/* A present among the app's own of its swapchain. */
struct place {
    struct present *before, *after;
    bool follows_generated, is_contradicted;
    double begin;
};

struct builder {
    struct presents *presents;
    struct intake *intake;
    struct place *places; /* one for each present */
    void *processes;      /* a tsearch() tree of the latest series of each */
    size_t process_count, generated, first_gap;
    struct flaw contradicted, overtaking;
    bool has_marked_input;
    char process_names[LONGEST_TEXT];
};

static struct place *place_of(const struct builder *builder, const struct present *present)
{
    return &builder->places[present - builder->presents->items];
}

static void link_places(struct builder *builder)
{
    for (size_t i = 0; i < builder->presents->count; i++) {
        struct present *present = &builder->presents->items[i];
        struct series *series = present->series;

        builder->places[i].follows_generated = series->neighbour && series->neighbour->is_generated;
        series->neighbour = present;
        builder->generated += present->is_generated;
        builder->has_marked_input |= !isnan(present->since_marked_input);
        if (present->is_generated)
            continue;
        builder->places[i].before = series->last;
        if (series->last)
            place_of(builder, series->last)->after = present;
        series->first = series->first ? series->first : present;
        series->last = present;
    }
}

static int compare_numbers(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* A tick's length differs between machines, and some captures have milliseconds as "seconds". */
static void measure_time_unit(const struct builder *builder)
{
    struct presents *presents = builder->presents;
    double *units = allocate(presents->count, sizeof(*units));
    size_t count = 0;

    for (size_t i = 0; i < presents->count; i++) {
        const struct present *present = &presents->items[i], *before = builder->places[i].before;
        double passed = before ? present->time - before->time : NAN;

        if (before && passed > 100 * present->time_step && present->interval > 0)
            units[count++] = (present->interval - present->lead + before->lead) / passed;
    }
    qsort(units, count, sizeof(*units), compare_numbers);

    /* A missing row makes the unit seem shorter, so a high rank is taken. */
    double ratio = count ? units[count * 3 / 4] / presents->time_unit : 1;
    if (presents->has_ticks ? ratio > 0 && fabs(ratio - 1) > 0.01 : fabs(ratio * 1000 - 1) < 0.1)
        presents->time_unit *= presents->has_ticks ? ratio : 0.001;
    free(units);
}

static double time_of(const struct builder *builder, const struct present *present)
{
    double time = present->time * builder->presents->time_unit + present->lead;

    return fabs(time) < LARGEST_VALUE ? time : NAN;
}

static double slack(const struct builder *builder, const struct present *a, const struct present *b)
{
    return (a->time_step + b->time_step) * builder->presents->time_unit + ROUNDING +
           builder->presents->time_slack;
}

/* By the time column. */
static double time_passed(const struct builder *builder, const struct present *present)
{
    const struct present *before = present ? place_of(builder, present)->before : NULL;

    return before ? time_of(builder, present) - time_of(builder, before) : NAN;
}

/* How much more time the time column shows before this present than its interval does. */
static double excess(const struct builder *builder, const struct present *present)
{
    return present ? time_passed(builder, present) - present->interval : NAN;
}

/* A time that is merely late is made up for by a neighbour. */
static bool follows_a_gap(const struct builder *builder, const struct present *present)
{
    const struct place *place = place_of(builder, present);
    double extra = excess(builder, present), least = slack(builder, place->before, present);

    return extra > least && !(extra + excess(builder, place->before) <= least) &&
           !(extra + excess(builder, place->after) <= least);
}

/* A present that was logged after later ones has a frame time below zero, and so a bad one. */
static void put_in_order(const struct builder *builder, struct present *late)
{
    struct present *next = place_of(builder, late)->after;

    for (int i = 0; i < MOST_OVERTAKEN && time_passed(builder, late) < 0; i++) {
        struct present *before = place_of(builder, late)->before, moved = *before;

        *before = *late;
        *late = moved;
        late->interval = time_passed(builder, late);
        if (next)
            next->interval = time_passed(builder, next);
        next = late;
        late = before;
    }
    late->interval = time_passed(builder, late);
}

/* Whether the frame time is too long for the time column, which no row nearby makes up for. */
static bool is_contradicted(const struct builder *builder, const struct present *present)
{
    const struct place *place = place_of(builder, present);

    if (!place->before || !(time_passed(builder, present) > 0))
        return false;

    double least = -slack(builder, place->before, present) - 0.1 * present->interval;
    double backward = excess(builder, present), forward = backward;
    const struct present *earlier = place->before, *later = place->after;
    for (int i = 0; i < REACH && backward < least && forward < least; i++) {
        backward += fmax(excess(builder, earlier), 0);
        forward += fmax(excess(builder, later), 0);
        earlier = earlier ? place_of(builder, earlier)->before : NULL;
        later = later ? place_of(builder, later)->after : NULL;
    }
    return backward < least && forward < least;
}

/* Gives the time column's interval to the presents whose own is bad or contradicted. */
static bool mend_intervals(struct builder *builder)
{
    struct presents *presents = builder->presents;
    struct flaw *contradicted = &builder->contradicted;

    for (size_t i = 0; i < presents->count; i++) {
        if (presents->items[i].has_bad_interval)
            put_in_order(builder, &presents->items[i]);
    }
    for (size_t i = 0; i < presents->count; i++)
        builder->places[i].is_contradicted = is_contradicted(builder, &presents->items[i]);
    for (size_t i = 0; i < presents->count; i++) {
        if (!builder->places[i].is_contradicted)
            continue;
        presents->items[i].interval = time_passed(builder, &presents->items[i]);
        count_flaw(contradicted, presents->items[i].line);
    }
    /* Then it is a whole column that is wrong, and nothing says which. */
    return contradicted->count <= 1 + presents->count / 4 ||
           intake_refuse(builder->intake, contradicted->first_line,
                         "the frame time is longer than the time column allows, as in %zu of %zu "
                         "rows; a spreadsheet may have dropped the decimal point",
                         contradicted->count, presents->count);
}

static int compare_processes(const void *a, const void *b)
{
    struct series first = *(const struct series *)a, second = *(const struct series *)b;

    first.address = second.address = "";
    return compare_series(&first, &second);
}

static void leave_alone(void *item)
{
    (void)item;
}

/* A swapchain that begins after the last one of its process has ended takes that one's place. */
static const struct series *find_replaced(struct builder *builder, struct series *series)
{
    struct series **latest = tsearch(series, &builder->processes, compare_processes);

    if (!latest)
        fail("out of memory");
    if (*latest == series && builder->process_count++ < PROCESSES_NAMED)
        append(builder->process_names, sizeof(builder->process_names), "%s%.40s (window %zu)",
               builder->process_count > 1 ? ", " : "", series->app,
               builder->intake->log->window_count + 1);

    const struct series *earlier = *latest;
    bool has_ended = earlier != series && earlier->last < series->first &&
                     time_of(builder, earlier->last) <= time_of(builder, series->first);
    if (earlier->last < series->last)
        *latest = series;
    return has_ended ? earlier : NULL;
}

static void start_series(struct builder *builder, struct series *series)
{
    const struct presents *presents = builder->presents;
    const struct present *first = series->first;
    const struct series *replaced = find_replaced(builder, series);
    struct log *log = builder->intake->log;
    struct swapchain *swapchain =
        add_swapchain(log, (double)log->swapchain_count + 1,
                      replaced ? &log->swapchains[replaced->swapchain] : NULL);

    swapchain->app = keep_text(series->app);
    swapchain->pid = series->pid < 0 ? NAN : series->pid;
    swapchain->gpu = keep_text(presents->gpu);
    swapchain->driver = keep_text(presents->driver);
    swapchain->width = unless_zero(presents->width);
    swapchain->height = unless_zero(presents->height);
    swapchain->present_mode = first->waits_for_refresh ? PS_MODE_FIFO : PS_MODE_UNKNOWN;
    log->windows[swapchain->window].is_desktop = strcasecmp(series->app, DESKTOP) == 0;

    series->swapchain = log->swapchain_count - 1;
    series->begin = isnan(time_of(builder, first)) ? 0 : time_of(builder, first);
    if (!replaced)
        return;
    /* PresentMon has no row for a swapchain's first present, so this is usually its second. */
    double passed = time_of(builder, first) - time_of(builder, replaced->last);
    bool follows = fabs(passed - first->interval) <= slack(builder, replaced->last, first);
    series->begin = replaced->begin + (follows ? first->interval : passed);
    series->number = follows ? 0 : 1;
}

/* Moves the series on to this present, which is not its first. */
static bool advance(struct builder *builder, const struct present *present, bool *has_gap)
{
    const struct place *place = place_of(builder, present);
    struct series *series = present->series;
    double passed = time_passed(builder, present);
    double least = slack(builder, place->before, present), step = present->interval;

    if (passed < -least)
        return intake_refuse(builder->intake, present->line,
                             "time goes backward by %.3f s from line %zu; if the rows were sorted, "
                             "sort them by time again",
                             -passed / NS_PER_S, place->before->line);
    if (passed == 0 && step > least)
        return intake_refuse(builder->intake, present->line, "the row repeats the time of line %zu",
                             place->before->line);

    /* Our own export gives no frame time after presents that were lost. */
    *has_gap = !place->follows_generated &&
               (follows_a_gap(builder, present) || (isnan(step) && passed > least));
    if (*has_gap || isnan(step) || (place->follows_generated && passed > step + least))
        step = fmax(passed, 0);
    if (isnan(present->interval) && isnan(passed)) {
        /* Nothing says how long it took, so the frames on either side do not follow each other. */
        *has_gap = true;
        step = fmax(place->before->interval, 0);
    }
    if (*has_gap && builder->intake->log->missing++ == 0)
        builder->first_gap = present->line;
    series->begin += step;
    series->number += *has_gap ? 2 : 1;
    return true;
}

/*
 * PresentMon's capture app gives the frame after a dropped one a time before the last display, and
 * any version may when a window leaves the compositor. Frames cannot overtake on one screen.
 */
static void keep_display_order(struct builder *builder, struct present *present)
{
    struct series *series = present->series;
    double early = series->last_shown - series->begin - present->until_displayed;

    if (early > 0 && early < MOST_BACKWARD)
        present->until_displayed += early;
    if (early > ROUNDING && early < MOST_BACKWARD && !present->has_bad_cell)
        count_flaw(&builder->overtaking, present->line);
    if (!isnan(present->until_displayed))
        series->last_shown = series->begin + present->until_displayed;
}

/* Where a capture has both, markers know which frame used an event, and the other is inferred. */
static void describe_input(struct frame *frame, const struct present *present, bool is_marked)
{
    double begin = frame->present_begin;

    frame_set(frame, INPUT,
              begin - round(is_marked ? present->since_marked_input : present->since_input));
    frame_set(frame, LAST_INPUT, begin - round(present->since_input));
    frame_set(frame, CLICK, begin - round(present->since_click));
    frame_set(frame, RESPONSE_TO, begin - round(present->since_answered_press));
}

static void describe_frame(struct frame *frame, const struct present *present)
{
    double begin = frame->present_begin, ready = begin + round(present->until_ready);

    frame->imported = true;
    frame->present_mode = present->waits_for_refresh ? PS_MODE_FIFO : PS_MODE_UNKNOWN;
    frame_set(frame, PRESENT_END, begin + round(present->in_present));
    frame_set(frame, QUEUE_END, ready);
    frame_set(frame, SIMULATION_BEGIN, begin - round(present->since_marked_start));
    frame_set(frame, LATE_HELD, round(present->late_held));
    frame_set(frame, GPU_BUSY, round(present->gpu_busy));
    if (!isnan(present->until_gpu_begin)) {
        frame_set(frame, GPU_BEGIN, begin + round(present->until_gpu_begin));
        frame_set(frame, GPU_END, ready);
    }
    if (present->is_dropped) {
        frame->status = PS_DISCARDED;
    } else if (!isnan(present->until_displayed)) {
        frame->status = PS_DISPLAYED;
        frame->stage = PS_STAGE_PIXEL_OUT;
        frame->latency = round(present->until_displayed);
        frame_set(frame, PIXEL_OUT, begin + frame->latency);
    }
}

/*
 * What is neither work nor the last present was spent waiting, as in Vulkan's acquire. Our exports
 * say how much of it was; for the rest, the layer held the app.
 */
static void describe_waits(struct frame *frame, const struct present *present, double free_from)
{
    double idle = round(frame->present_begin - free_from - present->cpu_busy);
    double held = round(idle - present->waited);

    if (held > LEAST_WAIT) {
        double before_start = round(frame->present_begin - present->since_start - free_from);
        double after_start = held - before_start > LEAST_WAIT ? held - before_start : 0;
        double in_wait = after_start - ps_or_zero(frame_get(frame, LATE_HELD));

        frame_set(frame, WAIT_HELD, in_wait > LEAST_WAIT ? in_wait : NAN);
        frame_set(frame, HELD, held - ps_or_zero(frame_get(frame, WAIT_HELD)));
        idle -= held;
        free_from = round(frame->present_begin - present->cpu_busy - idle - after_start);
    }
    frame_set(frame, ACQUIRE_BEGIN, idle > LEAST_WAIT ? free_from : NAN);
    frame_set(frame, ACQUIRE_END, idle > LEAST_WAIT ? free_from + idle : NAN);
}

static bool add_present(struct builder *builder, struct present *present)
{
    struct series *series = present->series;
    struct place *place = place_of(builder, present);
    struct log *log = builder->intake->log;
    bool has_gap = false;
    struct frame frame;

    if (!place->before)
        start_series(builder, series);
    else if (!advance(builder, present, &has_gap))
        return false;
    place->begin = series->begin;
    keep_display_order(builder, present);

    frame_init(&frame, round(series->begin));
    describe_frame(&frame, present);
    describe_input(&frame, present, builder->has_marked_input);
    frame_set(&frame, FRAME_NUMBER, series->number);
    if (!place->before || has_gap)
        frame_set(&frame, GIVEN_FRAME_TIME, unless_zero(round(present->interval)));
    else
        describe_waits(&frame, present,
                       round(place_of(builder, place->before)->begin + place->before->in_present));

    struct swapchain *swapchain = &log->swapchains[series->swapchain];
    if (frame.status == PS_DISPLAYED)
        swapchain->stage = frame.stage;
    if (frame.status == PS_UNKNOWN && !swapchain->unknown_reason)
        swapchain->unknown_reason = format_text("the capture does not say when they were shown");
    add_frame(log, swapchain, &frame);
    return true;
}

/*
 * A row without a display time may have been dropped or not measured. It was dropped if the next
 * displayed row says that the screen last changed at the displayed row before it.
 */
static void find_dropped(const struct builder *builder, const struct present *shown)
{
    const struct present *earlier = place_of(builder, shown)->before;
    double between = shown->interval;

    for (; earlier && isnan(earlier->until_displayed); earlier = place_of(builder, earlier)->before)
        between += earlier->interval;
    if (!earlier || !(fabs(between + shown->until_displayed - earlier->until_displayed -
                           shown->display_change) < ROUNDING))
        return;
    for (struct present *row = place_of(builder, earlier)->after; row != shown;
         row = place_of(builder, row)->after)
        row->is_dropped = true;
}

static void name_main_process(struct builder *builder)
{
    struct log *log = builder->intake->log;

    log_arrange(log, -INFINITY, INFINITY);
    const struct window *window = log_main_window(log);
    if (!window)
        return;
    const struct swapchain *swapchain = &log->swapchains[window->first];
    log->pid = swapchain->pid;
    if (swapchain->app) {
        free(log->app);
        log->app = keep_text(swapchain->app);
    }
    if (builder->process_count > 1)
        intake_warn(builder->intake, 0,
                    "the capture holds %zu processes: %s%s. Unless --window names another, the "
                    "main one is %s (window %td)",
                    builder->process_count, builder->process_names,
                    builder->process_count > PROCESSES_NAMED ? " and more" : "",
                    log->app ? log->app : "unnamed", window - log->windows + 1);
}

bool presents_to_log(struct presents *presents, struct intake *intake)
{
    struct builder builder = {presents, intake,
                              .places = allocate(presents->count, sizeof(struct place))};

    link_places(&builder);
    measure_time_unit(&builder);
    bool fine = mend_intervals(&builder);
    for (size_t i = 0; i < presents->count; i++) {
        if (!presents->items[i].is_generated && !isnan(presents->items[i].until_displayed))
            find_dropped(&builder, &presents->items[i]);
    }
    for (size_t i = 0; fine && i < presents->count; i++)
        fine = presents->items[i].is_generated || add_present(&builder, &presents->items[i]);
    tdestroy(builder.processes, leave_alone);
    free(builder.places);
    if (!fine)
        return false;

    if (builder.first_gap)
        intake_warn(
            intake, builder.first_gap,
            "rows are missing before this one, as the times show, and in %.0f place%s in all",
            intake->log->missing, plural(intake->log->missing));
    if (builder.contradicted.count)
        intake_warn(intake, builder.contradicted.first_line,
                    "the frame time is longer than the time column allows, which is used in its "
                    "place in %zu row%s",
                    builder.contradicted.count, plural(builder.contradicted.count));
    if (builder.overtaking.count)
        intake_warn(intake, builder.overtaking.first_line,
                    "the display times go backward; %zu frame%s as shown with the one before",
                    builder.overtaking.count,
                    builder.overtaking.count == 1 ? " counts" : "s count");
    if (builder.generated)
        intake_warn(intake, 0, "%zu generated frame%s left out; the figures are of the app's own",
                    builder.generated, builder.generated == 1 ? " is" : "s are");
    name_main_process(&builder);
    return true;
}
