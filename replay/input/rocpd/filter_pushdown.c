/*
 * An event is kept or dropped whole, so that a counter value still finds its owner. Three rounds
 * over the tables mark the events: counter values and categories, then timed rows, then
 * annotations. A block of rows is then read in full only if one of its rows may be kept.
 */
#include "replay/input/rocpd/filter_pushdown.h"

#include <math.h>

enum event_mark {
    MARK_OWNED = 1,   /* It has a sound timed row. */
    MARK_WANTED = 2,  /* One of its rows may be kept, or will be rejected. */
    MARK_COUNTED = 4, /* It has a counter value. */
    MARK_FOREIGN = 8, /* The filter drops its category's channel. */
};

enum pushdown_round {
    ROUND_BEFORE,
    ROUND_TIMED,
    ROUND_AFTER,
    ROUND_COUNT,
};

enum {
    MARK_BITS = 4,
    MARKS_PER_WORD = 8,
    /* Events beyond this many have no marks, and are all kept. */
    EVENTS_MAX = 1 << 26,
    /* To read a row costs about as much as to test this many marks. */
    MARKS_PER_ROW = 256,
};

/* What the rounds have found in one block of rows. */
struct block_facts {
    uint64_t rows;
    struct window extent;
    uint32_t begin, end; /* The slots of its rows' events are in this range. */
    bool is_needed;
};

struct pushdown {
    const struct sort_join *join;  /* Borrowed. */
    const struct catalog *catalog; /* Borrowed. */
    struct filter *filter;         /* Borrowed. */
    struct window window;
    bool keeps_calls; /* The filter keeps some API channel. */
    bool reads_categories;
    bool keeps_allocations;

    int64_t first_event;
    uint32_t events;
    uint32_t *marks;                                /* Owned; atomic. */
    struct block_facts (*blocks)[PARTITION_BLOCKS]; /* Owned: for each partition. */
    enum pushdown_round round;
    int has_met_damage; /* Atomic. */
};

/* One task of a round. */
struct marking {
    struct pushdown *pushdown;
    const struct db_table *table;
    struct block_facts *block;
    struct read_stats scratch;
    struct string_cache categories;
};

/* Returns the index of an event's marks, or `events` for an id that has none. */
static inline uint32_t slot_of(const struct pushdown *pushdown, int64_t event_id)
{
    return (uint32_t)MIN((uint64_t)event_id - (uint64_t)pushdown->first_event, pushdown->events);
}

static inline unsigned marks_at(const struct pushdown *pushdown, uint32_t slot)
{
    uint32_t word = uatomic_read(&pushdown->marks[slot / MARKS_PER_WORD]);
    return word >> slot % MARKS_PER_WORD * MARK_BITS & ((1U << MARK_BITS) - 1);
}

static inline bool is_dropped(unsigned marks)
{
    return (marks & (MARK_OWNED | MARK_WANTED)) == MARK_OWNED;
}

bool pushdown_drops(const struct pushdown *pushdown, int64_t event_id)
{
    return is_dropped(marks_at(pushdown, slot_of(pushdown, event_id)));
}

static inline void mark(struct marking *marking, uint32_t slot, unsigned marks)
{
    struct pushdown *pushdown = marking->pushdown;
    struct block_facts *block = marking->block;
    block->rows++;
    if (slot == pushdown->events) {
        block->is_needed = true;
        return;
    }
    block->begin = MIN(block->begin, slot);
    block->end = MAX(block->end, slot + 1);
    if (marks & ~marks_at(pushdown, slot))
        uatomic_or(&pushdown->marks[slot / MARKS_PER_WORD],
                   marks << slot % MARKS_PER_WORD * MARK_BITS);
}

static void mark_counter(struct marking *marking, const union rocpd_row *row)
{
    /* Only the join can tell whether the sample that a value names is there. */
    bool is_doubtful =
        isnan(row->pmc_event.value.real) || row->pmc_event.sample_id.number != DB_NULL;
    mark(marking, slot_of(marking->pushdown, row->pmc_event.event_id.number),
         MARK_COUNTED | (is_doubtful ? MARK_WANTED : 0));
}

static void mark_category(struct marking *marking, const union rocpd_row *row)
{
    bool is_family;
    const struct db_string *category =
        string_cache_find(&marking->categories, row->event.category_id.number);
    enum channel channel = rocpd_category_channel(&marking->categories, category, &is_family);
    bool may_keep = is_family || filter_keeps_channel(marking->pushdown->filter, channel);
    mark(marking, slot_of(marking->pushdown, row->event.id.number), may_keep ? 0 : MARK_FOREIGN);
}

static bool tests_threads(const struct filter *filter)
{
    return filter->terms[FILTER_pid] || filter->terms[FILTER_tid];
}

static bool keeps_thread(struct marking *marking, const union rocpd_row *row)
{
    const struct catalog *catalog = marking->pushdown->catalog;
    struct filter *filter = marking->pushdown->filter;
    const struct db_value *pid = &row->span.pid;
    const struct db_value *tid = &row->span.tid;
    if (marking->table->kind == TABLE_sample) {
        const struct track_row *track = catalog_track(catalog, row, &marking->scratch);
        pid = &track->pid;
        tid = &track->tid;
    }
    int32_t process = catalog_pid(catalog, pid, &marking->scratch);
    int64_t thread = catalog_tid(catalog, tid, &marking->scratch);
    /* The events of these rows have no thread, nor has a driver's region, which looks like this. */
    bool may_lack_thread = marking->table->kind == TABLE_gpu_interval ||
                           (marking->table->kind == TABLE_region && thread == process);
    bool has_pid = filter_keeps_id(filter, FILTER_pid, process);
    return (filter_keeps_id(filter, FILTER_tid, thread) ||
            (may_lack_thread && filter_keeps_id(filter, FILTER_tid, EVENT_UNKNOWN))) &&
           has_pid;
}

static bool may_keep_channel(const struct pushdown *pushdown, enum rocpd_kind kind, unsigned marks)
{
    bool keeps_call = pushdown->keeps_calls && !(marks & MARK_FOREIGN);
    switch (kind) {
    case TABLE_region:
        return keeps_call;
    case TABLE_sample:
        return keeps_call || filter_keeps_channel(pushdown->filter, CHANNEL_sample);
    case TABLE_kernel_dispatch:
        return filter_keeps_channel(pushdown->filter, CHANNEL_kernel_dispatch);
    case TABLE_memory_copy:
        return filter_keeps_channel(pushdown->filter, CHANNEL_memory_copy);
    case TABLE_memory_allocate:
        return pushdown->keeps_allocations;
    default:
        return filter_keeps_channel(pushdown->filter, CHANNEL_region);
    }
}

static inline bool changes_totals(const struct pushdown *pushdown, enum rocpd_kind kind,
                                  const union rocpd_row *row)
{
    return kind == TABLE_memory_allocate && pushdown->keeps_allocations &&
           (uint64_t)row->span.start.number <= pushdown->window.last_ns;
}

static void mark_timed(struct marking *marking, const union rocpd_row *row)
{
    const struct pushdown *pushdown = marking->pushdown;
    uint32_t slot = slot_of(pushdown, row->span.event_id.number);
    struct window times;
    if (!db_row_times(marking->table, row->values, &times, NULL)) {
        mark(marking, slot, MARK_WANTED);
        return;
    }
    window_widen(&marking->block->extent, times.first_ns, times.last_ns);
    bool is_wanted = (!tests_threads(pushdown->filter) || keeps_thread(marking, row)) &&
                     window_meets(&pushdown->window, times.first_ns, times.last_ns);
    if (is_wanted) {
        unsigned marks = marks_at(pushdown, slot);
        bool is_long = marking->table->start == marking->table->end ||
                       times.last_ns - times.first_ns >= pushdown->filter->min_duration_ns;
        is_wanted =
            (is_long && may_keep_channel(pushdown, marking->table->kind, marks)) ||
            ((marks & MARK_COUNTED) && filter_keeps_channel(pushdown->filter, CHANNEL_counter));
    }
    marking->block->is_needed |= changes_totals(pushdown, marking->table->kind, row);
    if (!is_wanted && row->span.event_id.number == DB_NULL)
        marking->block->rows++;
    else
        mark(marking, slot, MARK_OWNED | (is_wanted ? MARK_WANTED : 0));
}

static void mark_annotation(struct marking *marking, const union rocpd_row *row)
{
    marking->block->is_needed |= !pushdown_drops(marking->pushdown, row->values[0].number);
}

typedef void mark_function(struct marking *marking, const union rocpd_row *row);

static bool is_keyed_by_event(const struct db_table *table)
{
    return table->kind == TABLE_event && db_table_find(table, "id") == DB_ROWID_COLUMN;
}

/* Returns NULL if this round does not read the table. Adds the values that it needs to `wanted`. */
static mark_function *choose_marker(const struct pushdown *pushdown, const struct db_table *table,
                                    uint32_t *wanted)
{
    enum rocpd_kind kind = table->kind;
    if (pushdown->round == ROUND_AFTER)
        return kind < TABLE_region && !is_keyed_by_event(table) ? mark_annotation : NULL;
    if (pushdown->round == ROUND_BEFORE && kind == TABLE_pmc_event) {
        *wanted |= DB_BIT(pmc_event_row, value) | DB_BIT(pmc_event_row, sample_id);
        return mark_counter;
    }
    if (pushdown->round == ROUND_BEFORE) {
        *wanted |= DB_BIT(event_row, category_id);
        return is_keyed_by_event(table) && pushdown->reads_categories ? mark_category : NULL;
    }
    if (!rocpd_is_timed(kind))
        return NULL;
    *wanted |= 1U << table->start | 1U << table->end;
    if (tests_threads(pushdown->filter))
        *wanted |= kind == TABLE_sample ? DB_BIT(sample_row, track_id)
                                        : DB_BIT(span_row, pid) | DB_BIT(span_row, tid);
    return mark_timed;
}

static int mark_partition(void *context, struct db_worker *worker, unsigned task)
{
    struct pushdown *pushdown = context;
    const struct table_range *partition = &sort_join_partition(pushdown->join, task)->range;
    uint32_t wanted = DB_BIT(span_row, event_id);
    mark_function *marker = choose_marker(pushdown, partition->table, &wanted);
    if (!marker || uatomic_read(&pushdown->has_met_damage))
        return 0;
    struct marking marking = {
        pushdown, partition->table,
        .categories = rocpd_categories(pushdown->catalog->run, worker, pushdown->catalog->pool)};
    worker->stats = &marking.scratch;
    g_autoptr(table_cursor) cursor = table_cursor_open(worker, partition->table, wanted);
    struct table_range blocks[PARTITION_BLOCKS];
    for (unsigned i = 0, count = partition_blocks(partition, blocks); i < count; i++) {
        marking.block = &pushdown->blocks[task][i];
        marking.block->begin = pushdown->events;
        table_cursor_seek(cursor, blocks[i].first, blocks[i].last);
        for (const union rocpd_row *row; (row = table_cursor_next(cursor));)
            marker(&marking, row);
    }
    if (read_stats_is_partial(&marking.scratch))
        uatomic_set(&pushdown->has_met_damage, 1);
    worker->stats = NULL;
    string_cache_clear(&marking.categories);
    read_stats_clear(&marking.scratch);
    return 0;
}

static bool may_keep_block(const struct pushdown *pushdown, const struct table_range *range,
                           const struct block_facts *block)
{
    if (is_keyed_by_event(range->table)) {
        for (int64_t id = range->first; pushdown_drops(pushdown, id); id++) {
            if (id == range->last)
                return false;
        }
        return true;
    }
    if (block->is_needed || block->end > block->begin + block->rows * MARKS_PER_ROW)
        return true;
    for (uint32_t slot = block->begin; slot < block->end; slot++) {
        unsigned marks = marks_at(pushdown, slot);
        if ((marks & (MARK_WANTED | MARK_COUNTED)) && !is_dropped(marks))
            return true;
    }
    return false;
}

static bool gives_events(const struct db_table *table)
{
    return table->kind >= TABLE_region;
}

static bool needs_block(void *context, unsigned partition, unsigned index,
                        const struct table_range *range, struct read_stats *stats)
{
    const struct pushdown *pushdown = context;
    const struct block_facts *block = &pushdown->blocks[partition][index];
    window_widen(&stats->extent, block->extent.first_ns, block->extent.last_ns);
    bool is_needed = may_keep_block(pushdown, range, block);
    stats->filtered += !is_needed && gives_events(range->table) ? block->rows : 0;
    return is_needed;
}

static bool needs_row(void *context, const struct db_table *table, const void *values,
                      struct read_stats *stats)
{
    const union rocpd_row *row = values;
    bool is_needed = !pushdown_drops(context, row->values[0].number) ||
                     changes_totals(context, table->kind, row);
    stats->filtered += !is_needed && gives_events(table);
    return is_needed;
}

struct join_filter pushdown_filter(struct pushdown *pushdown)
{
    return (struct join_filter){pushdown, needs_block, needs_row};
}

static bool would_help(const struct load *load)
{
    const struct filter *filter = load->filter;
    /* An analysis that takes the commonest calls takes most of the rows. */
    if (load->sinks[0]->config->is_by_channel && filter_keeps_channel(filter, CHANNEL_hip_runtime))
        return false;
    /* With an offset between clocks, the stored times are not the events' times. */
    return !load->boottime_lead_ns && !load->sinks[0]->lead_ns && load->sinks[0]->drops_rows &&
           (load->window.first_ns > 0 || load->window.last_ns < UINT64_MAX ||
            tests_threads(filter) || filter->included || filter->excluded ||
            filter->min_duration_ns);
}

static void read_filter(struct pushdown *pushdown)
{
    bool drops_calls = false;
    for (unsigned type = 0; type < EVENT_TYPE_COUNT; type++) {
        const struct event_class *class = &event_classes[type];
        bool is_kept = filter_keeps_channel(pushdown->filter, class->channel);
        pushdown->keeps_calls |= class->layout == LAYOUT_call_start && is_kept;
        drops_calls |= class->layout == LAYOUT_call_start && !is_kept;
        pushdown->keeps_allocations |= class->layout == LAYOUT_allocation_start && is_kept;
    }
    /* Reading them pays only if it saves reading arguments, or the commonest calls. */
    pushdown->reads_categories = pushdown->keeps_calls && drops_calls &&
                                 (!pushdown->filter->drops_args ||
                                  !filter_keeps_channel(pushdown->filter, CHANNEL_hip_runtime));
}

static void allocate_marks(struct pushdown *pushdown)
{
    const struct db_table *events = pushdown->catalog->run->tables[TABLE_event];
    pushdown->events = EVENTS_MAX;
    if (events && is_keyed_by_event(events) && events->rowids.first <= events->rowids.last) {
        uint64_t span = (uint64_t)events->rowids.last - (uint64_t)events->rowids.first;
        /* DB_NULL must have no marks. */
        pushdown->first_event = CLAMP(events->rowids.first, 0, INT64_MAX - EVENTS_MAX);
        pushdown->events = (uint32_t)MIN(span, EVENTS_MAX - 1) + 1;
    }
    pushdown->marks = g_new0(uint32_t, pushdown->events / MARKS_PER_WORD + 1);
    pushdown->blocks = g_malloc0_n(pushdown->join->partitions->len, sizeof *pushdown->blocks);
}

int pushdown_create(struct pushdown **made, const struct sort_join *join,
                    const struct catalog *catalog, struct error *error)
{
    const struct load *load = join->load;
    *made = NULL;
    if (!would_help(load))
        return 0;
    struct pushdown *pushdown = g_new(struct pushdown, 1);
    *pushdown = (struct pushdown){join, catalog, .filter = load->filter, .window = load->window};
    read_filter(pushdown);
    allocate_marks(pushdown);
    progress_begin(load->progress, "filtering", join->rows);
    int status = 0;
    for (; status == 0 && pushdown->round < ROUND_COUNT; pushdown->round++)
        status =
            db_file_run(join->file, load, join->partitions->len, mark_partition, pushdown, error);
    if (status < 0 || pushdown->has_met_damage)
        pushdown_destroy(pushdown);
    else
        *made = pushdown;
    return status;
}

void pushdown_destroy(struct pushdown *pushdown)
{
    if (!pushdown)
        return;
    g_free(pushdown->blocks);
    g_free(pushdown->marks);
    g_free(pushdown);
}
