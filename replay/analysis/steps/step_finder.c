/*
 * Finds where the steps of each series begin. A first read of the launches counts what repeats, and
 * a second cuts the series at the range or the kernel that was chosen.
 */
#include "replay/analysis/steps/step_state.h"
#include "replay/base/hash.h"

enum {
    SYMBOLS_MAX = 16384,
    KERNEL_REPEATS_MIN = 3,
    /* Two distances between occurrences are alike if they differ by at most this fraction. */
    DISTANCE_TOLERANCE_DIVISOR = 16,
    /* To give the steps, a range must launch at least this fraction of its process's work. */
    LAUNCH_SHARE_DIVISOR = 4,
    LEAD_MAX = 1 << 16,
    RECENT_SYMBOLS = 256,
};

/* The ways in which a kernel can stand for a place in the sequence. */
enum symbol_class {
    BY_NAME,
    BY_GRID,   /* Its name and its grid. */
    BY_THREAD, /* Its name and the thread that launched it, as several may run one loop. */
    BY_PAIR,   /* Its name and that of the kernel before it. */
    SYMBOL_CLASS_COUNT,
};

/* Positions count a series's compute kernels. That of a pair is that of its first kernel. */
struct kernel_symbol_stats {
    uint64_t hash;
    uint64_t count, first, last;
    uint32_t launch;   /* The correlation id of the last occurrence. */
    uint64_t distance; /* Between the last two occurrences. */
    uint64_t alike;    /* How many distances were like the one before. */
    uint64_t period;   /* The latest such distance. */
};

struct series_finder {
    struct series_state *state;
    GHashTable *symbols[SYMBOL_CLASS_COUNT];                                /* Owned. */
    struct kernel_symbol_stats *recent[SYMBOL_CLASS_COUNT][RECENT_SYMBOLS]; /* A cache of those. */
    uint64_t position, previous_name;
    uint64_t done_ns;         /* The latest end of the work that has been launched so far. */
    uint64_t kernels_done_ns; /* The same without the copies. */
    uint64_t occurrences, launches_in_step;

    const struct range_name *range; /* Each start of this one begins a step, */
    uint64_t close_ns;              /* and the last step ends at this time on the host. */

    /* Otherwise a step begins `lead` kernels before each occurrence of the anchor. */
    const struct kernel_symbol_stats *anchor;
    enum symbol_class anchor_class;
    uint32_t anchor_launch;
    uint64_t lead, close_position;
    uint64_t *history; /* Owned: a ring of where a step would begin at each recent position. */
};

static uint64_t symbol_of(const struct series_finder *finder, const struct step_record *kernel,
                          enum symbol_class class)
{
    if (class == BY_NAME)
        return kernel->work.name;
    return hash_number(hash_number(0, kernel->work.name), class == BY_GRID ? kernel->work.grid
                                                          : class == BY_THREAD
                                                              ? kernel->work.tid
                                                              : finder->previous_name);
}

static bool is_in_sequence(const struct step_record *record)
{
    return record->work.kind == WORK_compute;
}

/* What repeats within one launch of a graph is a model's layers, and not its steps. */
static bool is_same_launch(const struct step_record *kernel, uint32_t *previous)
{
    bool is_same = *previous != 0 && *previous == kernel->work.correlation_id;
    *previous = kernel->work.correlation_id;
    return is_same;
}

static void count_symbol(struct series_finder *finder, enum symbol_class class,
                         const struct step_record *kernel)
{
    GHashTable *symbols = finder->symbols[class];
    uint64_t hash = symbol_of(finder, kernel, class);
    uint64_t position = finder->position - (class == BY_PAIR);
    struct kernel_symbol_stats **recent = &finder->recent[class][(hash >> 16) % RECENT_SYMBOLS];
    if (!*recent || (*recent)->hash != hash)
        *recent = g_hash_table_lookup(symbols, &hash);
    struct kernel_symbol_stats *symbol = *recent;
    if (!symbol) {
        struct kernel_symbol_stats first = {hash, 1, position, position,
                                            .launch = kernel->work.correlation_id};
        if (g_hash_table_size(symbols) < SYMBOLS_MAX)
            g_hash_table_add(symbols, g_memdup2(&first, sizeof first));
        return;
    }
    if (is_same_launch(kernel, &symbol->launch))
        return;
    uint64_t distance = position - symbol->last;
    if (MAX(distance, symbol->distance) - MIN(distance, symbol->distance) <=
        distance / DISTANCE_TOLERANCE_DIVISOR) {
        symbol->alike++;
        symbol->period = distance;
    }
    symbol->count++;
    symbol->distance = distance;
    symbol->last = position;
}

static void count_work(struct series_finder *finder, const struct step_record *record)
{
    const struct series_state *state = finder->state;
    state->process->launches++;
    /* Such work was launched before the recording began, or before the first range. */
    if (!record->work.has_launch && record->start_ns < state->first_matched_ns &&
        state->matched >= (state->work + 1) / 2)
        finder->done_ns = MAX(finder->done_ns, record->end_ns);
    if (!is_in_sequence(record))
        return;
    for (enum symbol_class class = 0; class < (finder->position ? SYMBOL_CLASS_COUNT : BY_PAIR);
         class ++)
        count_symbol(finder, class, record);
    finder->position++;
    finder->previous_name = record->work.name;
}

/* With no range to compare them with, the times of the launches are not looked up. */
static struct sort_queue *launch_order(const struct step_log *log)
{
    return log->ranges->len > 0 ? log->by_launch : log->by_start;
}

static int count_all(struct step_log *log, struct series_finder *finders, struct error *error)
{
    struct step_record record;
    uint64_t time_ns;
    int status = sort_queue_seal(launch_order(log), "steps", error);
    while (status >= 0 &&
           (status = step_log_next(launch_order(log), &record, &time_ns, error)) > 0) {
        if (record.type == RECORD_WORK) {
            count_work(&finders[record.owner], &record);
            continue;
        }
        struct range_name *range = log->ranges->pdata[record.owner];
        if (record.type == RECORD_RANGE_END)
            range->launches += range->process->launches - range->launches_before;
        range->launches_before = range->process->launches;
    }
    return status;
}

static bool is_profiler_step(const struct range_name *range)
{
    return g_str_has_prefix(range->name, "ProfilerStep");
}

/* A range launches at least as much as any range within it, and takes longer. */
static bool is_better(const struct range_name *a, const struct range_name *b)
{
    if (is_profiler_step(a) != is_profiler_step(b))
        return is_profiler_step(a);
    return a->launches != b->launches ? a->launches > b->launches : a->total_ns > b->total_ns;
}

static const struct range_name *best_range(const struct series_state *state, bool is_named)
{
    const GPtrArray *ranges = state->process->ranges;
    const struct range_name *best = NULL;
    for (unsigned i = 0; i < ranges->len; i++) {
        const struct range_name *range = ranges->pdata[i];
        bool repeats =
            range->count > 1 && range->launches * LAUNCH_SHARE_DIVISOR >= state->process->launches;
        if (range->count && (is_named || repeats || is_profiler_step(range)) &&
            (!best || is_better(range, best)))
            best = range;
    }
    /* Where each GPU has a thread of its own, each has its own ranges too. */
    for (unsigned i = 0; best && i < ranges->len; i++) {
        const struct range_name *range = ranges->pdata[i];
        if (range->tid == state->tid && range->count && g_str_equal(range->name, best->name))
            return range;
    }
    return best;
}

/*
 * If "load", "forward" and "backward" take turns with no range around them, a step runs from the
 * start of the first of them to the end of the last.
 */
static void choose_range(struct series_finder *finder, bool is_named)
{
    const struct range_name *best = finder->range = best_range(finder->state, is_named);
    const GPtrArray *ranges = finder->state->process->ranges;
    finder->close_ns = best ? best->last_end_ns : 0;
    for (unsigned i = 0; best && !is_named && !is_profiler_step(best) && i < ranges->len; i++) {
        const struct range_name *other = ranges->pdata[i];
        if (other->tid != best->tid || other->count != best->count ||
            other->first_ns >= best->second_ns || other->second_ns <= best->first_ns)
            continue;
        finder->close_ns = MAX(finder->close_ns, other->last_end_ns);
        if (other->first_ns < finder->range->first_ns)
            finder->range = other;
    }
}

/* The regular symbol with the longest period, if it spans at least half of the sequence. */
static const struct kernel_symbol_stats *best_symbol(const struct series_finder *finder,
                                                     enum symbol_class class)
{
    const struct kernel_symbol_stats *best = NULL;
    GHashTableIter each;
    g_hash_table_iter_init(&each, finder->symbols[class]);
    for (void *item; g_hash_table_iter_next(&each, &item, NULL);) {
        const struct kernel_symbol_stats *symbol = item;
        /* Among the many grids and pairs, a rare one can be regular by chance. */
        if (symbol->count < KERNEL_REPEATS_MIN + (class != BY_NAME) ||
            3 * symbol->alike < 2 * (symbol->count - 2) ||
            2 * (symbol->last - symbol->first + symbol->period) < finder->position)
            continue;
        /* Of two whose periods are alike, the one that marks more steps is the better. */
        bool is_alike =
            best && 2 * MAX(symbol->period, best->period) < 3 * MIN(symbol->period, best->period);
        if (!best || (!is_alike                      ? symbol->period > best->period
                      : symbol->count != best->count ? symbol->count > best->count
                                                     : symbol->first < best->first))
            best = symbol;
    }
    return best;
}

static void choose_anchor(struct series_finder *finder)
{
    for (enum symbol_class class = 0; class < SYMBOL_CLASS_COUNT; class ++) {
        const struct kernel_symbol_stats *symbol = best_symbol(finder, class);
        if (symbol && (!finder->anchor || (finder->anchor->period == 1 && symbol->period > 1))) {
            finder->anchor = symbol;
            finder->anchor_class = class;
        }
    }
    const struct kernel_symbol_stats *anchor = finder->anchor;
    if (!anchor)
        return;
    /* The loop begins with the earliest kernel that still runs in its last repetition. */
    GHashTableIter each;
    g_hash_table_iter_init(&each, finder->symbols[BY_NAME]);
    for (void *item; g_hash_table_iter_next(&each, &item, NULL);) {
        const struct kernel_symbol_stats *symbol = item;
        if (symbol->first < anchor->first && symbol->last + anchor->period > anchor->last)
            finder->lead =
                MAX(finder->lead, MIN(anchor->first - symbol->first, anchor->period - 1));
    }
    finder->lead = MIN(finder->lead, LEAD_MAX);
    finder->history = g_new(uint64_t, finder->lead + 2);
}

static void choose(struct series_finder *finder, const struct step_settings *settings)
{
    struct step_series *series = finder->state->series;
    choose_range(finder, settings->range);
    if (!finder->range && !settings->range && !settings->is_whole)
        choose_anchor(finder);
    if (finder->range) {
        series->source = STEPS_FROM_RANGE;
        series->range = g_strdup(finder->range->name);
        series->tid = finder->range->tid;
    } else if (finder->anchor) {
        series->source = STEPS_FROM_KERNELS;
        finder->done_ns = 0;
    }
    uint64_t count = finder->range    ? finder->range->count
                     : finder->anchor ? finder->anchor->count
                                      : 1;
    series->repeats = (unsigned)((count + STEPS_MAX - 1) / STEPS_MAX);
    finder->position = 0;
}

/* Sets the end of the latest step. */
static void end_step(struct step_series *series, uint64_t host_ns, uint64_t gpu_ns)
{
    if (series->steps->len == 0)
        return;
    struct step *step = step_at(series, series->steps->len - 1);
    step->host.last_ns = MAX(host_ns, step->host.first_ns);
    step->span.last_ns = MAX(gpu_ns, step->span.first_ns);
}

static void begin_step(struct series_finder *finder, uint64_t host_ns, uint64_t gpu_ns)
{
    struct step_series *series = finder->state->series;
    if (finder->occurrences++ % series->repeats != 0)
        return;
    end_step(series, host_ns, gpu_ns);
    struct step step = {.span = {gpu_ns, gpu_ns}, .host = {host_ns, host_ns}};
    g_array_append_val(series->steps, step);
    finder->launches_in_step = 0;
}

static void cut_sequence(struct series_finder *finder, const struct step_record *kernel)
{
    struct step_series *series = finder->state->series;
    uint64_t position = finder->position++;
    uint64_t ring = finder->lead + 2;
    bool is_pair = finder->anchor_class == BY_PAIR;
    /* The first step has no step before it whose end it could begin at. */
    finder->history[position % ring] = series->steps->len ? finder->done_ns : kernel->start_ns;
    if (position >= is_pair &&
        symbol_of(finder, kernel, finder->anchor_class) == finder->anchor->hash &&
        !is_same_launch(kernel, &finder->anchor_launch)) {
        uint64_t first = position - is_pair - finder->lead;
        uint64_t begin_ns = finder->history[first % ring];
        if (series->steps->len > 0)
            begin_ns = MAX(begin_ns, step_at(series, series->steps->len - 1)->span.first_ns);
        begin_step(finder, begin_ns, begin_ns);
        finder->close_position = first + finder->anchor->period;
    }
    if (position == finder->close_position)
        end_step(series, finder->kernels_done_ns, finder->kernels_done_ns);
    finder->previous_name = kernel->work.name;
}

static void cut_at_work(struct series_finder *finder, const struct step_record *record,
                        uint64_t launch_ns)
{
    if (finder->range && launch_ns >= finder->close_ns)
        return;
    if (finder->anchor && is_in_sequence(record))
        cut_sequence(finder, record);
    finder->done_ns = MAX(finder->done_ns, record->end_ns);
    if (record->work.kind != WORK_copy)
        finder->kernels_done_ns = MAX(finder->kernels_done_ns, record->end_ns);
    finder->launches_in_step++;
}

static int cut_all(struct step_log *log, struct series_finder *finders, struct error *error)
{
    struct step_record record;
    uint64_t time_ns;
    int status = sort_queue_seal(launch_order(log), "steps", error);
    while (status >= 0 &&
           (status = step_log_next(launch_order(log), &record, &time_ns, error)) > 0) {
        if (record.type == RECORD_WORK)
            cut_at_work(&finders[record.owner], &record, time_ns);
        if (record.type != RECORD_RANGE_START)
            continue;
        const struct range_name *range = log->ranges->pdata[record.owner];
        for (unsigned i = 0; i < range->process->series->len; i++) {
            struct series_finder *finder =
                &finders[((struct series_state *)range->process->series->pdata[i])->index];
            if (finder->range == range)
                begin_step(finder, time_ns, MAX(time_ns, finder->done_ns));
        }
    }
    return status;
}

static void end_series(struct series_finder *finder, const struct steps *steps)
{
    struct step_series *series = finder->state->series;
    /* PyTorch's profiler opens one more step as it stops, which launches nothing. */
    if (finder->range && series->steps->len > 1 && !finder->launches_in_step)
        g_array_set_size(series->steps, series->steps->len - 1);
    else if (finder->range)
        end_step(series, finder->close_ns, MAX(finder->close_ns, finder->done_ns));
    else if (finder->anchor && finder->position <= finder->close_position)
        end_step(series, finder->kernels_done_ns, finder->kernels_done_ns);
    /* A kernel that outlasts the work of many later steps leaves those no time of their own. */
    unsigned empty = 0;
    for (unsigned i = 0; i < series->steps->len; i++)
        empty += step_length(step_at(series, i)) == 0;
    if (2 * empty >= series->steps->len) {
        g_array_set_size(series->steps, 0);
        g_clear_pointer(&series->range, g_free);
        series->source = STEPS_NONE;
    }
    struct window whole = {MAX(series->work.first_ns, steps->log.view->window.first_ns),
                           MIN(series->work.last_ns, steps->log.view->window.last_ns)};
    if (!series->source && steps->settings.falls_back_to_whole && whole.first_ns < whole.last_ns)
        g_array_append_val(series->steps, ((struct step){.span = whole, .host = whole}));
}

int steps_find(struct steps *steps, struct error *error)
{
    struct step_log *log = &steps->log;
    unsigned count = log->series->len;
    if (count == 0)
        return 0;
    g_autofree struct series_finder *finders = g_new0(struct series_finder, count);
    for (unsigned i = 0; i < count; i++) {
        finders[i].state = log->series->pdata[i];
        for (enum symbol_class class = 0; class < SYMBOL_CLASS_COUNT; class ++)
            finders[i].symbols[class] =
                g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    }
    int status = count_all(log, finders, error);
    for (unsigned i = 0; i < count; i++)
        choose(&finders[i], &steps->settings);
    if (status == 0)
        status = cut_all(log, finders, error);
    for (unsigned i = 0; i < count; i++) {
        end_series(&finders[i], steps);
        g_free(finders[i].history);
        for (enum symbol_class class = 0; class < SYMBOL_CLASS_COUNT; class ++)
            g_hash_table_destroy(finders[i].symbols[class]);
    }
    return status;
}
