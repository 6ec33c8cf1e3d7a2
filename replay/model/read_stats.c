#include "replay/model/read_stats.h"

#include <inttypes.h>
#include <string.h>

#include "replay/base/text.h"

const struct wording rejection_wordings[REJECTION_COUNT] = {REJECTIONS(WORDING)};
const struct wording remark_wordings[REMARK_COUNT] = {REMARKS(WORDING)};

void read_stats_clear(struct read_stats *stats)
{
    if (stats->rejections)
        g_array_unref(stats->rejections);
    if (stats->faults)
        g_array_unref(stats->faults);
    *stats = (struct read_stats){0};
}

static int compare_rejections(const void *left, const void *right)
{
    const struct rejection *a = left;
    const struct rejection *b = right;
    int order = g_strcmp0(a->input, b->input);
    order = order ? order : strcmp(a->table, b->table);
    return order ? order : (int)a->reason - (int)b->reason;
}

static int compare_faults(const void *left, const void *right)
{
    const struct fault *a = left;
    const struct fault *b = right;
    int order = g_strcmp0(a->input, b->input);
    return order ? order : strcmp(a->message, b->message);
}

/* Adds an item to a sorted list, which may be NULL, or returns an equal one that it has. */
static void *insert_sorted(GArray **list, const void *item, unsigned size, GCompareFunc compare)
{
    if (!*list)
        *list = g_array_new(FALSE, FALSE, size);
    unsigned at = (*list)->len;
    int order = 1;
    while (at > 0 && (order = compare((*list)->data + (size_t)(at - 1) * size, item)) > 0)
        at--;
    if (order == 0)
        return (*list)->data + (size_t)(at - 1) * size;
    g_array_insert_vals(*list, at, item, 1);
    return NULL;
}

static void add_rejection(struct read_stats *stats, struct rejection more)
{
    struct rejection *known =
        insert_sorted(&stats->rejections, &more, sizeof more, compare_rejections);
    if (known) {
        known->rows += more.rows;
        known->lowest_id = MIN(known->lowest_id, more.lowest_id);
    }
}

void read_stats_reject_many(struct read_stats *stats, const char *table,
                            enum rejection_reason reason, int64_t lowest_id, uint64_t rows)
{
    if (rows > 0)
        add_rejection(stats,
                      (struct rejection){NULL, g_intern_string(table), reason, rows, lowest_id});
}

static void add_fault(struct read_stats *stats, struct fault fault)
{
    insert_sorted(&stats->faults, &fault, sizeof fault, compare_faults);
}

void read_stats_fault(struct read_stats *stats, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    add_fault(stats, (struct fault){NULL, g_intern_string(message)});
}

void read_stats_fault_from(struct read_stats *stats, const char *input, const struct error *error)
{
    g_autoptr(GString) message = g_string_new(NULL);
    for (unsigned i = error->depth; i > 0; i--)
        g_string_append_printf(message, "%s%s", error->causes[i - 1], i > 1 ? ": " : "");
    add_fault(stats, (struct fault){g_intern_string(input), g_intern_string(message->str)});
}

void read_stats_attribute(struct read_stats *stats, const char *input)
{
    for (unsigned i = 0; stats->rejections && i < stats->rejections->len; i++)
        g_array_index(stats->rejections, struct rejection, i).input = g_intern_string(input);
    for (unsigned i = 0; stats->faults && i < stats->faults->len; i++)
        g_array_index(stats->faults, struct fault, i).input = g_intern_string(input);
}

int read_stats_refuse_faults(const struct read_stats *stats, struct error *error)
{
    if (!read_stats_is_partial(stats))
        return 0;
    error_hint(error, "without --strict, all that is sound is used and the rest is counted");
    if (stats->faults)
        return fail(error, "%s", g_array_index(stats->faults, struct fault, 0).message);
    const struct rejection *first = &g_array_index(stats->rejections, struct rejection, 0);
    return fail(error, "row %" PRId64 " of %s is not sound: %s", first->lowest_id, first->table,
                rejection_wordings[first->reason].words);
}

void read_stats_add(struct read_stats *whole, const struct read_stats *part)
{
    for (unsigned i = 0; i < CHANNEL_COUNT; i++)
        whole->events[i] += part->events[i];
    for (unsigned i = 0; i < REMARK_COUNT; i++)
        whole->remarks[i] += part->remarks[i];
    whole->filtered += part->filtered;
    window_widen(&whole->kept, part->kept.first_ns, part->kept.last_ns);
    window_widen(&whole->extent, part->kept.first_ns, part->kept.last_ns);
    window_widen(&whole->extent, part->extent.first_ns, part->extent.last_ns);
    for (unsigned i = 0; part->faults && i < part->faults->len; i++)
        add_fault(whole, g_array_index(part->faults, struct fault, i));
    for (unsigned i = 0; part->rejections && i < part->rejections->len; i++)
        add_rejection(whole, g_array_index(part->rejections, struct rejection, i));
}

void read_stats_note_text(struct read_stats *stats, unsigned changes)
{
    stats->remarks[REMARK_text_cut] += (changes & TEXT_CUT) != 0;
    stats->remarks[REMARK_text_escaped] += (changes & TEXT_ESCAPED) != 0;
}

uint64_t read_stats_total_events(const struct read_stats *stats)
{
    uint64_t total = 0;
    for (unsigned i = 0; i < CHANNEL_COUNT; i++)
        total += stats->events[i];
    return total;
}

uint64_t read_stats_total_rejected(const struct read_stats *stats)
{
    uint64_t total = 0;
    for (unsigned i = 0; stats->rejections && i < stats->rejections->len; i++)
        total += g_array_index(stats->rejections, struct rejection, i).rows;
    return total;
}
