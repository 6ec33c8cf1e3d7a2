#include "replay/model/census.h"

#include <inttypes.h>
#include <string.h>

#include "replay/base/text.h"

const struct wording rejection_wordings[REJECTION_COUNT] = {REJECTIONS(WORDING)};
const struct wording remark_wordings[REMARK_COUNT] = {REMARKS(WORDING)};

void census_clear(struct census *census)
{
    if (census->rejections)
        g_array_unref(census->rejections);
    if (census->faults)
        g_array_unref(census->faults);
    *census = (struct census){0};
}

static int compare_rejections(const void *left, const void *right)
{
    const struct rejection *a = left;
    const struct rejection *b = right;
    int order = g_strcmp0(a->input, b->input);
    order = order ? order : strcmp(a->table, b->table);
    return order ? order : (int)a->reason - (int)b->reason;
}

static void add_rejection(struct census *census, const struct rejection *more)
{
    if (!census->rejections)
        census->rejections = g_array_new(FALSE, FALSE, sizeof *more);
    for (unsigned i = 0; i < census->rejections->len; i++) {
        struct rejection *known = &g_array_index(census->rejections, struct rejection, i);
        if (compare_rejections(known, more) == 0) {
            known->rows += more->rows;
            known->lowest_id = MIN(known->lowest_id, more->lowest_id);
            return;
        }
    }
    struct rejection copy = *more;
    copy.table = g_intern_string(more->table);
    g_array_append_val(census->rejections, copy);
    g_array_sort(census->rejections, compare_rejections);
}

void census_reject(struct census *census, const char *table, enum rejection_reason reason,
                   int64_t id)
{
    census_reject_many(census, table, reason, id, 1);
}

void census_reject_many(struct census *census, const char *table, enum rejection_reason reason,
                        int64_t lowest_id, uint64_t rows)
{
    if (rows > 0)
        add_rejection(census, &(struct rejection){NULL, table, reason, rows, lowest_id});
}

static void add_fault(struct census *census, struct fault fault)
{
    if (!census->faults)
        census->faults = g_array_new(FALSE, FALSE, sizeof fault);
    unsigned at = census->faults->len;
    for (; at > 0; at--) {
        const struct fault *before = &g_array_index(census->faults, struct fault, at - 1);
        int order = g_strcmp0(before->input, fault.input);
        order = order ? order : strcmp(before->message, fault.message);
        if (order == 0)
            return;
        if (order < 0)
            break;
    }
    g_array_insert_val(census->faults, at, fault);
}

void census_fault(struct census *census, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    add_fault(census, (struct fault){NULL, g_intern_string(message)});
}

void census_fault_from(struct census *census, const char *input, const struct error *error)
{
    g_autoptr(GString) message = g_string_new(NULL);
    for (unsigned i = error->depth; i > 0; i--)
        g_string_append_printf(message, "%s%s", error->causes[i - 1], i > 1 ? ": " : "");
    add_fault(census, (struct fault){g_intern_string(input), g_intern_string(message->str)});
}

void census_attribute(struct census *census, const char *input)
{
    for (unsigned i = 0; census->rejections && i < census->rejections->len; i++)
        g_array_index(census->rejections, struct rejection, i).input = g_intern_string(input);
    for (unsigned i = 0; census->faults && i < census->faults->len; i++)
        g_array_index(census->faults, struct fault, i).input = g_intern_string(input);
}

int census_refuse_faults(const struct census *census, struct error *error)
{
    if (!census_is_partial(census))
        return 0;
    error_hint(error, "without --strict, all that is sound is used and the rest is counted");
    if (census->faults)
        return fail(error, "%s", g_array_index(census->faults, struct fault, 0).message);
    const struct rejection *first = &g_array_index(census->rejections, struct rejection, 0);
    return fail(error, "row %" PRId64 " of %s is not sound: %s", first->lowest_id, first->table,
                rejection_wordings[first->reason].words);
}

void census_add(struct census *whole, const struct census *part)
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
        add_rejection(whole, &g_array_index(part->rejections, struct rejection, i));
}

void census_note_text(struct census *census, unsigned changes)
{
    census->remarks[REMARK_text_cut] += (changes & TEXT_CUT) != 0;
    census->remarks[REMARK_text_escaped] += (changes & TEXT_ESCAPED) != 0;
}

uint64_t census_total_events(const struct census *census)
{
    uint64_t total = 0;
    for (unsigned i = 0; i < CHANNEL_COUNT; i++)
        total += census->events[i];
    return total;
}

uint64_t census_total_rejected(const struct census *census)
{
    uint64_t total = 0;
    for (unsigned i = 0; census->rejections && i < census->rejections->len; i++)
        total += g_array_index(census->rejections, struct rejection, i).rows;
    return total;
}
