#include "arguments/grouping.h"

#include "base/support.h"
#include "log/launches.h"
#include "writers/comparison.h"
#include "writers/settings.h"

#include <fnmatch.h>
#include <presentscope/settings.h>
#include <stdlib.h>
#include <string.h>

#define MOST_GROUPS 1000

/* In the names that tools give their files. */
#define DATE_PATTERN "*[-_]20[0-9][0-9]?([-_])[01][0-9]?([-_])[0-3][0-9][-_T][0-9]*"

/* What can tell groups apart, the most telling first. */
enum trait {
    TRAIT_LABEL,
    TRAIT_APP,
    TRAIT_FIRST_SETTING, /* those that change how the app runs */
    TRAIT_PRESENT_MODE = TRAIT_FIRST_SETTING + PS_SETTING_COUNT,
    TRAIT_SIZE,
    TRAIT_GPU,
    TRAIT_OPERAND, /* the directory that was named as the group */
    TRAIT_FILE,
    TRAIT_TOOL,
    TRAIT_OS,
    TRAIT_DRIVER,
    TRAIT_WINDOW_SYSTEM,
    TRAIT_CPU,
    TRAIT_KERNEL,
    TRAIT_FOLDER,
    TRAIT_ALL_SETTINGS,
    TRAIT_COUNT,
};

/* Owns its texts. For a group, NULL is also what its runs do not agree on. */
struct traits {
    char *texts[TRAIT_COUNT];
};

struct loader {
    struct comparison comparison;
    struct traits *traits; /* for each group */
    struct selection selection;
    struct logs *kept;
    size_t loaded;
};

static char *copy(const char *text)
{
    return text ? make_printable(format_text("%s", text)) : NULL;
}

/* Without its ending; NULL if the user did not choose it. */
static char *file_name(const char *path)
{
    const char *name = basename(path), *dot = strrchr(name, '.');

    if (strcmp(name, "-") == 0 || fnmatch(DATE_PATTERN, name, FNM_EXTMATCH) == 0)
        return NULL;
    return make_printable(format_text("%.*s", dot && dot != name ? (int)(dot - name) : -1, name));
}

static char *folder_name(const char *path)
{
    const char *end = strrchr(path, '/');

    if (!end)
        return NULL;
    const char *slash = memrchr(path, '/', end - path), *name = slash ? slash + 1 : path;
    if (name + strspn(name, ".") == end)
        return NULL;
    return make_printable(format_text("%.*s", (int)(end - name), name));
}

static struct traits traits_of(const struct log *log, const struct window *window, const char *path)
{
    struct traits traits = {{
        [TRAIT_LABEL] = copy(log->label),
        [TRAIT_APP] = copy(log->app),
        [TRAIT_CPU] = copy(log->cpu),
        [TRAIT_OS] = copy(log->os),
        [TRAIT_KERNEL] = copy(log->kernel),
        [TRAIT_TOOL] = copy(capture_kind_names[log->kind]),
        [TRAIT_FOLDER] = folder_name(log->name),
        [TRAIT_FILE] = file_name(path),
    }};
    struct sentence settings = describe_settings(log);

    traits.texts[TRAIT_ALL_SETTINGS] = copy(settings.text[0] ? settings.text : "default");
    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        struct sentence setting = describe_setting(log, id);

        if (setting.text[0] && (ps_setting_table[id].is_live || id == PS_SETTING_PRESENT_MODE))
            traits.texts[TRAIT_FIRST_SETTING + id] = copy(setting.text);
    }
    if (!window)
        return traits;

    const struct swapchain *swapchain = &log->swapchains[window->last];
    if (swapchain->present_mode != PS_MODE_UNKNOWN)
        traits.texts[TRAIT_PRESENT_MODE] = copy(ps_present_mode_names[swapchain->present_mode]);
    if (!isnan(swapchain->width + swapchain->height))
        traits.texts[TRAIT_SIZE] = format_text("%.0fx%.0f", swapchain->width, swapchain->height);
    traits.texts[TRAIT_GPU] = copy(swapchain->gpu);
    traits.texts[TRAIT_DRIVER] = copy(swapchain->driver);
    traits.texts[TRAIT_WINDOW_SYSTEM] = copy(swapchain->window_system);
    return traits;
}

/* Uses up `run`. */
static void keep_common(struct traits *group, struct traits run)
{
    for (int trait = 0; trait < TRAIT_COUNT; trait++) {
        if (!same_text(group->texts[trait], run.texts[trait])) {
            free(group->texts[trait]);
            group->texts[trait] = NULL;
        }
        free(run.texts[trait]);
    }
}

static bool are_other_games(const char *a, const char *b)
{
    return a && b && strcasecmp(a, b) != 0;
}

static size_t group_with_label(const struct loader *loader, const struct log *log)
{
    size_t index = 0;

    while (index < loader->comparison.count &&
           !(log->label && same_text(loader->traits[index].texts[TRAIT_LABEL], log->label) &&
             !are_other_games(loader->comparison.groups[index].runs->app, log->app)))
        index++;
    return index;
}

struct run *add_log_to_group(struct group *group, const struct log *log,
                             const struct summary *summary, struct selection selection)
{
    struct run *run = group_add(group, summary);

    run->path = copy(log->name);
    run->app = copy(log->app);
    run->ended = selection_end(log, selection);
    return run;
}

void close_group(struct group *group)
{
    leave_out_short_runs(group);
    for (const struct run *run = group->runs + group->count;
         run < group->runs + group->count + group->left_out; run++)
        warn(
            "left out %s: with %zu frame%s in %.1f s, it is far shorter than the rest of its group",
            run->path, run->frames, plural(run->frames), fmax(run->duration, 0) / NS_PER_S);
    for (const struct run *run = group->runs; run < group->runs + group->count; run++) {
        if (are_other_games(group->runs->app, run->app))
            fail("%s is of %s and %s is of %s, and a mean of two games would say nothing; put "
                 "each game's logs in a group of their own",
                 group->runs->path, group->runs->app, run->path, run->app);
    }
}

/* An `index` past the last group starts one. */
static void add_run(struct loader *loader, size_t index, const struct log *log, const char *path)
{
    struct comparison *comparison = &loader->comparison;
    const struct window *window = chosen_window(log, loader->selection);
    struct traits traits = traits_of(log, window, path);
    struct summary summary;

    if (index == MOST_GROUPS)
        fail("there are more than %d groups of runs", MOST_GROUPS);
    if (index == comparison->count) {
        comparison->groups = grow(comparison->groups, index, sizeof(*comparison->groups));
        loader->traits = grow(loader->traits, index, sizeof(*loader->traits));
        comparison->groups[comparison->count++] = (struct group){0};
        loader->traits[index] = traits;
    } else {
        keep_common(&loader->traits[index], traits);
    }
    summarise_log(&summary, log, window, comparison->method);
    add_log_to_group(&comparison->groups[index], log, &summary, loader->selection)->log_index =
        loader->loaded++;
    comparison->simulated |= log->simulated;
    summary_finish(&summary);
}

/*
 * Into a new group; or, `by_label`, each log into the group with its label or its own. Leaves
 * `paths` empty.
 */
static void load_paths(struct loader *loader, struct paths *paths, bool by_label)
{
    size_t index = loader->comparison.count;

    keep_games(paths, by_label ? KEEP_LONGEST_IF_LABELLED : KEEP_LONGEST);
    for (size_t i = 0; i < paths->count; i++) {
        struct logs passing = {0}, *logs = loader->kept ? loader->kept : &passing;
        size_t first = logs->count;

        load_selections(logs, paths->items[i], loader->selection);
        for (const struct log *log = logs->items + first; log < logs->items + logs->count; log++) {
            if (!loader->kept)
                warn_if_incomplete(log);
            add_run(loader, by_label ? group_with_label(loader, log) : index, log, paths->items[i]);
        }
        logs_finish(&passing);
    }
    paths_finish(paths);
}

static void load_operands(struct loader *loader, struct operands operands,
                          const struct repeats *splits, bool are_groups_given)
{
    struct paths paths = {0};
    size_t passed = 0;

    for (size_t i = 0; i < splits->count; i++) {
        int position = splits->items[i].position;

        if (position == (i ? splits->items[i - 1].position : 0) || position == operands.count)
            fail("--vs needs a log or a directory on each side");
    }
    for (int i = 0; i < operands.count; i++) {
        const char *operand = operands.items[i];
        bool is_split = passed < splits->count && splits->items[passed].position == i;
        bool is_own_group = !are_groups_given &&
                            (operands.count == 2 || (operands.count > 2 && is_folder(operand)));

        passed += is_split;
        if (is_split || is_own_group)
            load_paths(loader, &paths, !is_split);
        paths_add_logs(&paths, operand);
        if (is_own_group)
            load_paths(loader, &paths, false);
        if (is_own_group && is_folder(operand) && loader->traits) {
            char **texts = loader->traits[loader->comparison.count - 1].texts;

            texts[TRAIT_OPERAND] = copy(texts[TRAIT_FOLDER]);
        }
    }
    if (operands.count == 1)
        sort_by_age(&paths);
    load_paths(loader, &paths, !are_groups_given);
}

/* That a setting is not there says something; that a log does not name its GPU does not. */
static bool tells_apart(const struct traits *a, const struct traits *b, int trait)
{
    bool absence_tells = trait == TRAIT_LABEL || trait == TRAIT_OPERAND || trait == TRAIT_FILE ||
                         trait == TRAIT_FOLDER ||
                         (trait >= TRAIT_FIRST_SETTING && trait < TRAIT_PRESENT_MODE);

    return !same_text(a->texts[trait], b->texts[trait]) &&
           (absence_tells || (a->texts[trait] && b->texts[trait]));
}

/*
 * Each trait that tells the group from one that it still resembles joins its name, and so does
 * every setting that another group lacks, unless a label has said enough.
 */
static char *name_by_traits(const struct traits *all, size_t count, size_t index)
{
    const struct traits *own = &all[index];
    bool *told = allocate(count, sizeof(*told)), lacks_setting = false;
    char name[1024] = "";

    for (int trait = 0; trait < TRAIT_COUNT; trait++) {
        bool is_setting = trait >= TRAIT_FIRST_SETTING && trait < TRAIT_PRESENT_MODE;
        bool tells = trait == TRAIT_LABEL;

        for (size_t other = 0; other < count; other++) {
            if (!tells_apart(own, &all[other], trait))
                continue;
            tells |= !told[other] || (is_setting && !own->texts[TRAIT_LABEL]);
            told[other] |= own->texts[trait] || is_setting;
        }
        lacks_setting |= tells && is_setting;
        if (tells && own->texts[trait])
            append(name, sizeof(name), "%s%s", name[0] ? ", " : "", own->texts[trait]);
    }
    free(told);
    if (!name[0] && count == 1)
        return copy(own->texts[TRAIT_FILE] ? own->texts[TRAIT_FILE] : own->texts[TRAIT_APP]);
    return name[0] ? copy(name) : lacks_setting ? copy("default") : NULL;
}

/*
 * Tools spell the same facts differently, and only ours has settings. Another tool's label is a
 * comment, which says little beside a run that has none.
 */
static void keep_what_all_tools_know(struct traits *all, size_t count)
{
    bool are_mixed = false, all_have_labels = true;

    for (size_t i = 0; i < count; i++) {
        are_mixed |= !same_text(all[i].texts[TRAIT_TOOL], all->texts[TRAIT_TOOL]);
        all_have_labels &= all[i].texts[TRAIT_LABEL] != NULL;
    }
    for (size_t i = 0; i < count; i++) {
        char **texts = all[i].texts;
        bool is_ours = same_text(texts[TRAIT_TOOL], capture_kind_names[CAPTURE_PRESENTSCOPE]);

        for (int trait = 0; trait < TRAIT_COUNT; trait++) {
            bool is_chosen = trait == TRAIT_OPERAND || trait == TRAIT_FILE || trait == TRAIT_FOLDER;

            if (trait == TRAIT_LABEL ? !is_ours && !all_have_labels
                                     : are_mixed && !is_chosen && trait != TRAIT_TOOL) {
                free(texts[trait]);
                texts[trait] = NULL;
            }
        }
    }
}

/* Groups that nothing tells apart are told by their places: A, B, and after Z by number. */
static void add_places(struct comparison *comparison)
{
    struct group *groups = comparison->groups;
    bool *is_ambiguous = allocate(comparison->count, sizeof(*is_ambiguous));

    for (size_t i = 0; i < comparison->count; i++) {
        for (size_t other = 0; other < comparison->count; other++)
            is_ambiguous[i] |= other != i && same_text(groups[i].name, groups[other].name);
    }
    for (size_t i = 0; i < comparison->count; i++) {
        char *name = groups[i].name;

        if (name && !is_ambiguous[i])
            continue;
        char *place = i < 26 ? format_text("%c", (int)('A' + i)) : format_text("%zu", i + 1);
        groups[i].name = format_text("%s%s%s", name ? name : "", name ? " " : "", place);
        free(place);
        free(name);
    }
    free(is_ambiguous);
}

static void give_names(struct loader *loader, const struct repeats *labels)
{
    struct comparison *comparison = &loader->comparison;
    size_t count = comparison->count;

    if (labels->count && labels->count != count)
        fail("--label was given %zu time%s for %zu group%s; give one for each, and --vs between "
             "the groups",
             labels->count, plural(labels->count), count, plural(count));
    keep_what_all_tools_know(loader->traits, count);
    for (size_t i = 0; i < count; i++)
        comparison->groups[i].name =
            labels->count ? copy(labels->items[i].text) : name_by_traits(loader->traits, count, i);
    add_places(comparison);

    for (struct group *group = comparison->groups; group < comparison->groups + count; group++) {
        for (size_t i = 0; i < group->count; i++)
            group->runs[i].name =
                group->count > 1 ? format_text("%s #%zu", group->name, i + 1) : copy(group->name);
    }
}

struct comparison load_comparison(struct operands operands, struct grouping *grouping,
                                  struct selection selection, enum low_method method,
                                  struct logs *kept)
{
    struct loader loader = {
        .comparison = {.tolerance = grouping->tolerance, .method = method},
        .selection = selection,
        .kept = kept,
    };

    load_operands(&loader, operands, &grouping->splits,
                  grouping->splits.count || grouping->is_one_group);
    for (struct group *group = loader.comparison.groups;
         group < loader.comparison.groups + loader.comparison.count; group++) {
        close_group(group);
        for (size_t i = 0; kept && i < group->left_out; i++)
            log_finish(&kept->items[group->runs[group->count + i].log_index]);
    }
    give_names(&loader, &grouping->labels);
    comparison_judge(&loader.comparison);

    for (size_t i = 0; i < loader.comparison.count; i++) {
        for (int trait = 0; trait < TRAIT_COUNT; trait++)
            free(loader.traits[i].texts[trait]);
    }
    free(loader.traits);
    free(grouping->splits.items);
    free(grouping->labels.items);
    return loader.comparison;
}

void refuse_empty_runs(const struct group *group)
{
    for (size_t i = 0; i < group->count; i++) {
        if (group->runs[i].frames == 0 && !group->runs[i].sampled)
            fail("%s has no frames to compare", group->runs[i].path);
    }
}

static void warn_of_partly_measured(const struct group *group)
{
    for (int id = 0; id < FIGURE_COUNT; id++) {
        if (is_compared(id) && is_partly_measured(group, id))
            warn("warning: %s is not compared, as only some runs of %s measured it",
                 figures[id].label, group->name);
    }
}

void warn_of_incomparable(const struct comparison *comparison)
{
    struct sentence stages = describe_stages(comparison->groups, comparison->count);

    for (size_t i = 0; i < comparison->count; i++)
        warn_of_partly_measured(&comparison->groups[i]);
    if (stages.text[0])
        warn("warning: %s", stages.text);
}
