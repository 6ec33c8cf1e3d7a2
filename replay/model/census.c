#include "replay/model/census.h"

#include <string.h>

#include "replay/base/text.h"

#define WORDING(key, words) {#key, words},
const struct wording rejection_wordings[REJECTION_COUNT] = {REJECTIONS(WORDING)};
const struct wording remark_wordings[REMARK_COUNT] = {REMARKS(WORDING)};

void census_clear(struct census *census)
{
    if (census->rejections)
        g_array_unref(census->rejections);
    *census = (struct census){0};
}

static int compare_rejections(const void *left, const void *right)
{
    const struct rejection *a = left;
    const struct rejection *b = right;
    int order = strcmp(a->table, b->table);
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
    g_array_append_vals(census->rejections, more, 1);
    g_array_sort(census->rejections, compare_rejections);
}

void census_reject(struct census *census, const char *table, enum rejection_reason reason,
                   int64_t id)
{
    add_rejection(census, &(struct rejection){table, reason, 1, id});
}

void census_add(struct census *whole, const struct census *part)
{
    for (unsigned i = 0; i < CHANNEL_COUNT; i++)
        whole->events[i] += part->events[i];
    for (unsigned i = 0; i < REMARK_COUNT; i++)
        whole->remarks[i] += part->remarks[i];
    if (part->first_ns && (!whole->first_ns || part->first_ns < whole->first_ns))
        whole->first_ns = part->first_ns;
    whole->last_ns = MAX(whole->last_ns, part->last_ns);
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
