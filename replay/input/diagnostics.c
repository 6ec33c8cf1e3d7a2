#include "replay/input/diagnostics.h"

#include <inttypes.h>
#include <string.h>

enum {
    LINES_MAX = 20
};

static bool is_emptied(const struct read_stats *stats)
{
    return stats->filtered && !stats->kept.first_ns;
}

int diagnostics_load(struct reader *reader, const struct inputs *inputs,
                     const struct read_settings *settings, struct read_stats *whole,
                     struct error *error)
{
    const struct read_stats *stats = reader_stats(reader);
    struct error fault = {0};
    if (reader_load(reader, &fault) == 0) {
        if (!is_emptied(stats))
            return 1;
    } else if (fault.is_fatal || settings->is_strict ||
               ++whole->failed_nodes == inputs->nodes->len) {
        *error = fault;
        return -1;
    } else if (!stats->faults) {
        const struct run *first = reader_node(reader)->runs->pdata[0];
        read_stats_fault_from(whole, first->path, &fault);
    }
    read_stats_add(whole, stats);
    return 0;
}

int diagnostics_check(const struct read_stats *whole, const struct filter *filter,
                      struct error *error)
{
    if (!is_emptied(whole))
        return 0;
    filter_explain_misses(filter, error);
    error_hint(error, "rocm-lttng info, with no filter, shows the categories, ids and times");
    return fail(error, "the filters match none of the %s rows", label_count(whole->filtered).text);
}

/* True if the item at `index` exists and gets a line. At the limit, it says how many are left. */
static bool shows(unsigned index, const GArray *list, print_function *say)
{
    unsigned count = list ? list->len : 0;
    if (index == LINES_MAX && count > index)
        say("and %u more like these; rocm-lttng info --json lists them all", count - index);
    return index < MIN(count, LINES_MAX);
}

void diagnostics_list_warnings(const struct inputs *inputs, const struct read_stats *whole,
                               const struct filter *filter, print_function *say)
{
    for (unsigned i = 0; shows(i, whole->faults, say); i++) {
        const struct fault *fault = &g_array_index(whole->faults, struct fault, i);
        say("%s: %s", fault->input, fault->message);
    }
    for (unsigned i = 0; shows(i, inputs->duplicates, say); i++) {
        const struct duplicate *duplicate = &g_array_index(inputs->duplicates, struct duplicate, i);
        say("%s repeats a run of %s, which counts once", duplicate->path, duplicate->original);
    }
    for (unsigned i = 0; shows(i, inputs->unread, say); i++) {
        const struct unread_file *file = &g_array_index(inputs->unread, struct unread_file, i);
        say("%s is not read: %s", file->path, file->reason);
    }
    unsigned hostless = 0;
    for (unsigned i = 0; i < inputs->nodes->len; i++)
        hostless += !*((const struct node *)inputs->nodes->pdata[i])->origin.hostname;
    if (hostless > 1)
        say("%u runs name no host, so each counts as a node with a clock of its own; if they ran "
            "on one machine, give --host NAME",
            hostless);
    g_autoptr(GPtrArray) misses = filter_misses(filter, is_emptied(whole) ? NULL : whole->events);
    for (unsigned i = 0; i < misses->len; i++)
        say("%s", (char *)misses->pdata[i]);
    struct error emptied = {0};
    if (misses->len == 0 && diagnostics_check(whole, filter, &emptied) < 0)
        say("%s", emptied.causes[0]);
}

void diagnostics_list_rejections(const struct read_stats *whole, const char *lead,
                                 print_function *say)
{
    for (unsigned i = 0; shows(i, whole->rejections, say); i++) {
        const struct rejection *rejection = &g_array_index(whole->rejections, struct rejection, i);
        say("%s%s in %s of %s (such as %s %" PRId64 "): %s", lead,
            label_count(rejection->rows).text, rejection->table, rejection->input,
            rejection->reason == REJECTED_malformed || strcasestr(rejection->table, ".csv") ? "line"
                                                                                            : "id",
            rejection->lowest_id, rejection_wordings[rejection->reason].words);
    }
}
