#include "replay/analysis/summary/outliers.h"

#include <inttypes.h>
#include <string.h>

#include "replay/analysis/summary/stragglers.h"
#include "replay/base/hash.h"

struct slow_call {
    struct summary_row row;
    bool is_first;  /* It is the first call of its group. */
    bool is_listed; /* The limit for one group does not hide it. */
    uint64_t thread_hash;
    uint64_t inner_excess_ns; /* How much the slow calls inside it were above their medians. */
    char name[EVENT_NAME_MAX + 1];
};

void outliers_clear(struct outliers *outliers)
{
    g_clear_pointer(&outliers->calls, sort_queue_destroy);
    g_clear_pointer(&outliers->on_threads, sort_queue_destroy);
    for (unsigned i = 0; i < HISTOGRAMS_MAX; i++)
        g_clear_pointer(&outliers->histograms[i], g_free);
}

/* Returns the group's place in the list, or else the first free one, or NULL. */
static struct short_calls **find_histogram(struct outliers *outliers, const struct sort_key *group)
{
    for (unsigned i = 0; i < HISTOGRAMS_MAX; i++) {
        if (!outliers->histograms[i] ||
            sort_key_compare(&outliers->histograms[i]->group, group) == 0)
            return &outliers->histograms[i];
    }
    return NULL;
}

struct short_calls *outliers_histogram(struct outliers *outliers, const struct sort_key *group)
{
    struct short_calls **histogram = find_histogram(outliers, group);
    if (histogram && !*histogram) {
        *histogram = g_new0(struct short_calls, 1);
        (*histogram)->group = *group;
    }
    return histogram ? *histogram : NULL;
}

static void count_pending(struct short_calls *histogram, size_t count)
{
    for (size_t i = 0; i < count; i++)
        histogram->by_duration[histogram->pending[i]]++;
}

int outliers_add(struct outliers *outliers, const struct sort_key *group,
                 struct short_calls *histogram, const struct single_call *call, struct error *error)
{
    if (histogram && call->duration_ns < ANOMALY_LEAST_NS && histogram->count < UINT32_MAX) {
        histogram->pending[histogram->count++ % G_N_ELEMENTS(histogram->pending)] =
            (uint16_t)call->duration_ns;
        if (histogram->count % G_N_ELEMENTS(histogram->pending) == 0)
            count_pending(histogram, G_N_ELEMENTS(histogram->pending));
        return 0;
    }
    struct sort_key key = {group->major, group->middle, call->duration_ns};
    uint8_t *at = varint_put(sort_queue_room(outliers->calls), call->start_ns);
    return sort_queue_commit(outliers->calls, &key, varint_put_signed(at, call->tid), error);
}

static int read_call(struct outliers *outliers, struct single_call *call, struct error *error)
{
    const struct record *record;
    if (sort_queue_next(outliers->calls, &record, error) <= 0)
        return fail(error, "cannot read back the durations of the calls");
    const uint8_t *at = record->bytes;
    call->start_ns = varint_get(&at);
    call->duration_ns = record->key.minor;
    call->tid = varint_get_signed(&at);
    return 0;
}

static double limit_of(uint64_t median_ns, uint64_t percentile_90_ns)
{
    double median = (double)median_ns;
    double margin = MAX(OUTLIER_SPREADS * ((double)percentile_90_ns - median), ANOMALY_LEAST_NS);
    return MAX(OUTLIER_FACTOR * median, median + margin);
}

static uint64_t excess_of(const struct slow_call *slow)
{
    return slow->row.call.duration_ns - slow->row.median_ns;
}

static void rank_call(struct outliers *outliers, const struct slow_call *slow)
{
    outliers->slow_calls += !slow->is_first;
    if (slow->is_listed)
        row_ranking_add(slow->is_first ? outliers->first : outliers->slow, excess_of(slow),
                        slow->name, &slow->row);
}

static int take_slow_call(struct outliers *outliers, const char *name,
                          const struct summary_row *row, bool is_first, bool is_listed,
                          struct error *error)
{
    const struct summary_category *category = row->category;
    if (is_off_thread(category, row->call.tid))
        return 0;
    uint64_t owner = hash_number(row->process->index + 1, category->family);
    struct slow_call slow = {*row, is_first, is_listed,
                             .thread_hash = hash_number(owner, (uint64_t)row->call.tid)};
    size_t size = offsetof(struct slow_call, name) + g_strlcpy(slow.name, name, sizeof slow.name);
    if (!category->nests || row->call.tid == EVENT_UNKNOWN ||
        category->channel == CHANNEL_kernel_dispatch || category->channel == CHANNEL_memory_copy) {
        rank_call(outliers, &slow);
        return 0;
    }
    struct sort_key key = {slow.thread_hash, row->call.start_ns, ~row->call.duration_ns};
    uint8_t *end = mempcpy(sort_queue_room(outliers->on_threads), &slow, size + 1);
    return sort_queue_commit(outliers->on_threads, &key, end, error);
}

/* A pass over a group's calls other than the first, the shortest first. */
struct percentile_pass {
    uint64_t calls, seen, median_ns;
    double limit_ns;
    const struct short_calls *histogram; /* Or NULL. */
    uint64_t next_bin;
};

static void see_calls(struct percentile_pass *pass, uint64_t duration_ns, uint64_t count)
{
    uint64_t median = (pass->calls + 1) / 2;
    uint64_t percentile_90 = (9 * pass->calls + 9) / 10;
    if (pass->seen < median && pass->seen + count >= median)
        pass->median_ns = duration_ns;
    if (pass->seen < percentile_90 && pass->seen + count >= percentile_90)
        pass->limit_ns = limit_of(pass->median_ns, duration_ns);
    pass->seen += count;
}

static void see_histogram(struct percentile_pass *pass, uint64_t until_ns)
{
    for (; pass->histogram && pass->next_bin < MIN(until_ns, ANOMALY_LEAST_NS); pass->next_bin++)
        see_calls(pass, pass->next_bin, pass->histogram->by_duration[pass->next_bin]);
}

/* The limit is known before any call is above it, since the calls come shortest first. */
int outliers_search(struct outliers *outliers, const struct group *found, struct error *error)
{
    struct summary_row row = *(const struct summary_row *)found->value;
    const struct single_call first = row.call;
    struct short_calls **histogram =
        row.timing.calls >= HISTOGRAM_FROM_CALLS ? find_histogram(outliers, &found->key) : NULL;
    struct percentile_pass pass = {row.timing.calls - 1, .limit_ns = INFINITY,
                                   .histogram = histogram ? *histogram : NULL};
    if (pass.histogram)
        count_pending(*histogram, pass.histogram->count % G_N_ELEMENTS(pass.histogram->pending));
    bool has_passed_first = false;
    for (uint64_t i = pass.histogram ? pass.histogram->count : 0; i < row.timing.calls; i++) {
        if (read_call(outliers, &row.call, error) < 0)
            return -1;
        bool is_first = !has_passed_first && row.call.start_ns == first.start_ns &&
                        row.call.duration_ns == first.duration_ns;
        has_passed_first |= is_first;
        if (is_first || pass.calls < OUTLIER_LEAST_CALLS)
            continue;
        see_histogram(&pass, row.call.duration_ns);
        see_calls(&pass, row.call.duration_ns, 1);
        row.median_ns = pass.median_ns;
        bool is_listed = !outliers->per_group || pass.calls - pass.seen < outliers->per_group;
        if ((double)row.call.duration_ns > pass.limit_ns &&
            take_slow_call(outliers, found->name, &row, false, is_listed, error) < 0)
            return -1;
    }
    see_histogram(&pass, ANOMALY_LEAST_NS);
    row.call = first;
    row.median_ns = pass.median_ns;
    if ((double)first.duration_ns > pass.limit_ns)
        return take_slow_call(outliers, found->name, &row, true, true, error);
    return 0;
}

static uint64_t end_of(const struct slow_call *slow)
{
    return slow->row.call.start_ns + slow->row.call.duration_ns;
}

/* `open` is a stack of slow calls, each inside the one before. Pops those that `next` is not in. */
static void close_calls(struct outliers *outliers, GPtrArray *open, const struct slow_call *next)
{
    while (open->len > 0) {
        const struct slow_call *slow = open->pdata[open->len - 1];
        if (next && next->thread_hash == slow->thread_hash && end_of(next) <= end_of(slow))
            return;
        if (slow->inner_excess_ns < excess_of(slow) / 2)
            rank_call(outliers, slow);
        if (open->len > 1)
            ((struct slow_call *)open->pdata[open->len - 2])->inner_excess_ns += excess_of(slow);
        g_ptr_array_remove_index(open, open->len - 1);
    }
}

int outliers_finish(struct outliers *outliers, struct error *error)
{
    if (sort_queue_seal(outliers->on_threads, "totalling", error) < 0)
        return -1;
    g_autoptr(GPtrArray) open = g_ptr_array_new_with_free_func(g_free);
    const struct record *record;
    int status;
    while ((status = sort_queue_next(outliers->on_threads, &record, error)) > 0) {
        struct slow_call *slow = memcpy(g_new(struct slow_call, 1), record->bytes, record->size);
        close_calls(outliers, open, slow);
        g_ptr_array_add(open, slow);
    }
    close_calls(outliers, open, NULL);
    return status;
}

char *call_shape_describe(const struct call_shape *shape)
{
    const uint64_t *grid = shape->grid;
    const uint32_t *group = shape->workgroup;
    if (grid[0] || group[0])
        return g_strdup_printf("grid %" PRIu64 "x%" PRIu64 "x%" PRIu64 ", workgroup %ux%ux%u",
                               grid[0], grid[1], grid[2], group[0], group[1], group[2]);
    return shape->size ? g_strdup_printf("%" PRIu64 " bytes", shape->size) : NULL;
}
