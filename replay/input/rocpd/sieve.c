/*
 * An event passes or is held back whole, so that a counter value still finds its owner. Three
 * rounds mark the events: their counter values and categories, their timed rows, their annotations.
 * Each stretch is cut into pieces, and a piece is read again only if one of its rows may pass.
 */
#include "replay/input/rocpd/sieve.h"

#include <math.h>

#include "replay/base/worker_thread.h"
#include "replay/input/rocpd/names.h"

enum mark {
    MARK_OWNED = 1,   /* It has a sound timed row. */
    MARK_WANTED = 2,  /* One of its rows may be kept, or will be rejected. */
    MARK_COUNTED = 4, /* It has a counter value. */
    MARK_FOREIGN = 8, /* The filter drops its category's channel. */
};

enum round {
    ROUND_BEFORE,
    ROUND_TIMED,
    ROUND_AFTER,
    ROUND_COUNT,
};

enum {
    MARK_BITS = 4,
    MARKS_PER_WORD = 8,
    /* Later events all pass. */
    EVENTS_MAX = 1 << 26,
    PIECES = 16,
    /* To read a row costs about as much as to test this many marks. */
    MARKS_PER_ROW = 256,
};

struct piece {
    struct stretch stretch;
    uint64_t rows;
    struct window extent;
    uint32_t begin, end; /* The places of its rows' events are in this range. */
    bool is_needed;
};

struct sieve {
    const struct crew *crew; /* Borrowed. */
    struct filter *filter;   /* Borrowed. */
    struct window window;
    bool keeps_calls, drops_calls; /* Of the API channels, some. */
    bool keeps_allocations;

    int64_t first_event;
    uint32_t events;
    uint32_t *marks;                /* Owned; atomic. */
    struct piece (*pieces)[PIECES]; /* Owned: for each task. Unused ones have no table. */
    enum round round;
    int has_met_damage; /* Atomic. */
};

/* One task of a round. */
struct sifting {
    struct sieve *sieve;
    enum table_kind kind;
    struct piece *piece;
    struct read_stats scratch;
    struct names categories;
    struct name_room room;
};

/* `events` for an id that has no marks. */
static inline uint32_t place_of(const struct sieve *sieve, int64_t event_id)
{
    return (uint32_t)MIN((uint64_t)event_id - (uint64_t)sieve->first_event, sieve->events);
}

static inline unsigned marks_at(const struct sieve *sieve, uint32_t place)
{
    uint32_t word = uatomic_read(&sieve->marks[place / MARKS_PER_WORD]);
    return word >> place % MARKS_PER_WORD * MARK_BITS & ((1U << MARK_BITS) - 1);
}

static inline bool is_held(unsigned marks)
{
    return (marks & (MARK_OWNED | MARK_WANTED)) == MARK_OWNED;
}

bool sieve_holds(const struct sieve *sieve, int64_t event_id)
{
    return is_held(marks_at(sieve, place_of(sieve, event_id)));
}

static inline void mark(struct sifting *sifting, uint32_t place, unsigned marks)
{
    struct sieve *sieve = sifting->sieve;
    struct piece *piece = sifting->piece;
    piece->rows++;
    if (place == sieve->events) {
        piece->is_needed = true;
        return;
    }
    piece->begin = MIN(piece->begin, place);
    piece->end = MAX(piece->end, place + 1);
    if (marks & ~marks_at(sieve, place))
        uatomic_or(&sieve->marks[place / MARKS_PER_WORD],
                   marks << place % MARKS_PER_WORD * MARK_BITS);
}

static int sift_counter(void *context, const union row *row, struct error *error G_GNUC_UNUSED)
{
    struct sifting *sifting = context;
    /* Only the join can tell whether the sample that a value names is there. */
    bool is_doubtful =
        isnan(row->pmc_event.value.real) || row->pmc_event.sample_id.number != CELL_NULL;
    mark(sifting, place_of(sifting->sieve, row->pmc_event.event_id.number),
         MARK_COUNTED | (is_doubtful ? MARK_WANTED : 0));
    return 0;
}

static int sift_category(void *context, const union row *row, struct error *error)
{
    struct sifting *sifting = context;
    const struct name *category =
        names_find(&sifting->categories, row->event.category_id.number, &sifting->room, error);
    if (!category)
        return -1;
    bool may_keep =
        category->is_family || filter_keeps_channel(sifting->sieve->filter, category->channel);
    mark(sifting, place_of(sifting->sieve, row->event.id.number), may_keep ? 0 : MARK_FOREIGN);
    return 0;
}

static bool tests_threads(const struct filter *filter)
{
    return filter->terms[FILTER_pid] || filter->terms[FILTER_tid];
}

static bool keeps_thread(struct sifting *sifting, const union row *row)
{
    const struct catalog *catalog = sifting->sieve->crew->catalog;
    struct filter *filter = sifting->sieve->filter;
    const struct cell *pid = &row->span.pid;
    const struct cell *tid = &row->span.tid;
    if (sifting->kind == TABLE_sample) {
        const struct track_row *track = catalog_track(catalog, row, &sifting->scratch);
        pid = &track->pid;
        tid = &track->tid;
    }
    bool has_pid =
        filter_keeps_id(filter, FILTER_pid, catalog_pid(catalog, pid, &sifting->scratch));
    return filter_keeps_id(filter, FILTER_tid, catalog_tid(catalog, tid, &sifting->scratch)) &&
           has_pid;
}

static bool may_keep_channel(const struct sieve *sieve, enum table_kind kind, unsigned marks)
{
    bool keeps_call = sieve->keeps_calls && !(marks & MARK_FOREIGN);
    switch (kind) {
    case TABLE_region:
        return keeps_call;
    case TABLE_sample:
        return keeps_call || filter_keeps_channel(sieve->filter, CHANNEL_sample);
    case TABLE_kernel_dispatch:
        return filter_keeps_channel(sieve->filter, CHANNEL_kernel_dispatch);
    case TABLE_memory_copy:
        return filter_keeps_channel(sieve->filter, CHANNEL_memory_copy);
    case TABLE_memory_allocate:
        return sieve->keeps_allocations;
    default:
        return filter_keeps_channel(sieve->filter, CHANNEL_region);
    }
}

static inline bool changes_totals(const struct sieve *sieve, enum table_kind kind,
                                  const union row *row)
{
    return kind == TABLE_memory_allocate && sieve->keeps_allocations &&
           (uint64_t)row->span.start.number <= sieve->window.last_ns;
}

static int sift_timed(void *context, const union row *row, struct error *error G_GNUC_UNUSED)
{
    struct sifting *sifting = context;
    const struct sieve *sieve = sifting->sieve;
    uint32_t place = place_of(sieve, row->span.event_id.number);
    struct window times;
    if (!row_times(sifting->kind, row, &times)) {
        mark(sifting, place, MARK_WANTED);
        return 0;
    }
    window_widen(&sifting->piece->extent, times.first_ns, times.last_ns);
    bool is_wanted = (!tests_threads(sieve->filter) || keeps_thread(sifting, row)) &&
                     window_meets(&sieve->window, times.first_ns, times.last_ns);
    if (is_wanted) {
        unsigned marks = marks_at(sieve, place);
        bool is_long = table_kind_is_instant(sifting->kind) ||
                       times.last_ns - times.first_ns >= sieve->filter->min_duration_ns;
        is_wanted =
            (is_long && may_keep_channel(sieve, sifting->kind, marks)) ||
            ((marks & MARK_COUNTED) && filter_keeps_channel(sieve->filter, CHANNEL_counter));
    }
    sifting->piece->is_needed |= changes_totals(sieve, sifting->kind, row);
    if (!is_wanted && row->span.event_id.number == CELL_NULL)
        sifting->piece->rows++;
    else
        mark(sifting, place, MARK_OWNED | (is_wanted ? MARK_WANTED : 0));
    return 0;
}

static int sift_annotation(void *context, const union row *row, struct error *error G_GNUC_UNUSED)
{
    struct sifting *sifting = context;
    sifting->piece->is_needed |= !sieve_holds(sifting->sieve, row->cells[0].number);
    return 0;
}

/* It has no function if this round does not read the table. */
static struct scan choose_scan(const struct sieve *sieve, const struct table *table)
{
    enum table_kind kind = table->kind;
    bool is_keyed = kind == TABLE_event && table->rowids.are_ids;
    uint32_t cells = CELL_BIT(span, event_id);
    row_function *sift = NULL;
    if (sieve->round == ROUND_BEFORE && kind == TABLE_pmc_event) {
        sift = sift_counter;
        cells |= CELL_BIT(pmc_event, value) | CELL_BIT(pmc_event, sample_id);
    } else if (sieve->round == ROUND_BEFORE && is_keyed && sieve->keeps_calls &&
               sieve->drops_calls) {
        sift = sift_category;
        cells |= CELL_BIT(event, category_id);
    } else if (sieve->round == ROUND_TIMED && table_kind_is_timed(kind)) {
        sift = sift_timed;
        cells |= cells_of_times(kind);
        if (tests_threads(sieve->filter))
            cells |= kind == TABLE_sample ? CELL_BIT(sample, track_id)
                                          : CELL_BIT(span, pid) | CELL_BIT(span, tid);
    } else if (sieve->round == ROUND_AFTER && kind < TABLE_region && !is_keyed) {
        sift = sift_annotation;
    }
    return (struct scan){.visit = sift, .unread = ~cells};
}

static int sift_stretch(void *context, unsigned worker, unsigned task, struct error *error)
{
    struct sieve *sieve = context;
    const struct crew *crew = sieve->crew;
    const struct table *table = crew_stretch(crew, task)->table;
    struct scan scan = choose_scan(sieve, table);
    if (!scan.visit || uatomic_read(&sieve->has_met_damage))
        return 0;
    struct sifting sifting = {
        .sieve = sieve,
        .kind = table->kind,
        .categories = {crew_connect(crew, worker, error), schema_categories(crew->catalog->schema),
                       crew->catalog->pool, .stats = &sifting.scratch},
    };
    scan.context = &sifting;
    scan.stats = &sifting.scratch;
    int status = sifting.categories.db ? 0 : -1;
    for (unsigned i = 0; status == 0 && i < PIECES && sieve->pieces[task][i].stretch.table; i++) {
        const struct stretch *stretch = &(sifting.piece = &sieve->pieces[task][i])->stretch;
        if (crew_scan(crew, worker, stretch, scan, error) < 0 ||
            progress_advance(crew->load->progress, stretch_size(stretch), error) < 0)
            status = -1;
    }
    if (read_stats_is_partial(&sifting.scratch))
        uatomic_set(&sieve->has_met_damage, 1);
    names_clear(&sifting.categories);
    read_stats_clear(&sifting.scratch);
    return status;
}

static bool is_needed(const struct sieve *sieve, const struct piece *piece)
{
    const struct stretch *stretch = &piece->stretch;
    if (stretch->table->kind == TABLE_event && stretch->table->rowids.are_ids) {
        for (int64_t id = stretch->first; sieve_holds(sieve, id); id++) {
            if (id == stretch->last)
                return false;
        }
        return true;
    }
    if (piece->is_needed || piece->end > piece->begin + piece->rows * MARKS_PER_ROW)
        return true;
    for (uint32_t place = piece->begin; place < piece->end; place++) {
        unsigned marks = marks_at(sieve, place);
        if ((marks & (MARK_WANTED | MARK_COUNTED)) && !is_held(marks))
            return true;
    }
    return false;
}

/* One task of the full reading. */
struct passage {
    const struct sieve *sieve;
    enum table_kind kind;
    const struct scan *scan;
    uint64_t held;
};

static int pass_row(void *context, const union row *row, struct error *error)
{
    struct passage *passage = context;
    if (!sieve_holds(passage->sieve, row->cells[0].number) ||
        changes_totals(passage->sieve, passage->kind, row))
        return passage->scan->visit(passage->scan->context, row, error);
    passage->held++;
    return 0;
}

int sieve_scan(const struct sieve *sieve, unsigned worker, unsigned task, struct scan scan,
               struct error *error)
{
    const struct crew *crew = sieve->crew;
    struct passage passage = {sieve, crew_stretch(crew, task)->table->kind, &scan, 0};
    bool gives_events = table_kind_is_timed(passage.kind) || passage.kind == TABLE_pmc_event;
    struct scan sifted = scan;
    sifted.visit = pass_row;
    sifted.context = &passage;
    for (unsigned i = 0; i < PIECES && sieve->pieces[task][i].stretch.table; i++) {
        const struct piece *piece = &sieve->pieces[task][i];
        window_widen(&scan.stats->extent, piece->extent.first_ns, piece->extent.last_ns);
        if (!is_needed(sieve, piece))
            passage.held += gives_events ? piece->rows : stretch_size(&piece->stretch);
        else if (crew_scan(crew, worker, &piece->stretch, sifted, error) < 0)
            return -1;
    }
    if (gives_events)
        scan.stats->filtered += passage.held;
    return progress_advance(crew->load->progress, passage.held, error);
}

static bool would_help(const struct load *load)
{
    const struct filter *filter = load->filter;
    /* With a lead, the stored times are not those of the events. */
    return !load->boottime_lead_ns && !load->sinks[0]->lead_ns && load->sinks[0]->drops_rows &&
           (load->window.first_ns > 0 || load->window.last_ns < UINT64_MAX ||
            tests_threads(filter) || filter->included || filter->excluded ||
            filter->min_duration_ns);
}

static void read_filter(struct sieve *sieve)
{
    for (unsigned type = 0; type < EVENT_TYPE_COUNT; type++) {
        const struct event_class *class = &event_classes[type];
        bool is_kept = filter_keeps_channel(sieve->filter, class->channel);
        sieve->keeps_calls |= class->layout == LAYOUT_call_start && is_kept;
        sieve->drops_calls |= class->layout == LAYOUT_call_start && !is_kept;
        sieve->keeps_allocations |= class->layout == LAYOUT_allocation_start && is_kept;
    }
}

static void make_room(struct sieve *sieve)
{
    const struct crew *crew = sieve->crew;
    const struct table *events = crew->catalog->schema->tables[TABLE_event];
    sieve->events = EVENTS_MAX;
    if (events && events->rowids.are_ids && events->rowids.first <= events->rowids.last) {
        uint64_t span = (uint64_t)events->rowids.last - (uint64_t)events->rowids.first;
        /* CELL_NULL must have no marks. */
        sieve->first_event = CLAMP(events->rowids.first, 0, INT64_MAX - EVENTS_MAX);
        sieve->events = (uint32_t)MIN(span, EVENTS_MAX - 1) + 1;
    }
    sieve->marks = g_new0(uint32_t, sieve->events / MARKS_PER_WORD + 1);
    sieve->pieces = g_malloc0_n(crew->stretches->len, sizeof *sieve->pieces);
    for (unsigned task = 0; task < crew->stretches->len; task++) {
        struct stretch parts[PIECES];
        unsigned count =
            stretch_cut(crew_stretch(crew, task), STRETCH_ROWS / PIECES, PIECES, parts);
        for (unsigned i = 0; i < count; i++)
            sieve->pieces[task][i] = (struct piece){parts[i], .begin = sieve->events};
    }
}

int sieve_create(struct sieve **made, const struct crew *crew, struct error *error)
{
    const struct load *load = crew->load;
    *made = NULL;
    if (!would_help(load))
        return 0;
    struct sieve *sieve = g_new(struct sieve, 1);
    *sieve = (struct sieve){.crew = crew, .filter = load->filter, .window = load->window};
    read_filter(sieve);
    make_room(sieve);
    progress_begin(load->progress, "sifting", crew->rows);
    int status = 0;
    for (; status == 0 && sieve->round < ROUND_COUNT; sieve->round++)
        status = parallel_for(load->workers, crew->stretches->len, sift_stretch, sieve, error);
    if (status < 0 || sieve->has_met_damage)
        sieve_destroy(sieve);
    else
        *made = sieve;
    return status;
}

void sieve_destroy(struct sieve *sieve)
{
    if (!sieve)
        return;
    g_free(sieve->pieces);
    g_free(sieve->marks);
    g_free(sieve);
}
