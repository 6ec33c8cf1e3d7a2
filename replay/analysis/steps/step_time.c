/*
 * Divides the time of each step among kernels, copies and idle causes, and sorts steps into kinds.
 */
#include <string.h>

#include "replay/analysis/steps/step_state.h"
#include "replay/base/hash.h"

enum {
    SIGNATURE_WORDS = 64,
    /* Two steps are of one kind if they share this much of the smaller one's signature. */
    SAME_KIND_PERCENT = 70,
    /* With more kinds of a single step than this, the shapes are simply not constant. */
    SINGLE_KINDS_MAX = 4,
};

/* A bit for each kernel and grid that a step ran. */
struct step_signature {
    uint64_t words[SIGNATURE_WORDS];
    unsigned bits; /* How many are set. */
};

struct series_timer {
    struct steps *steps;
    const struct series_state *state;
    struct occupancy occupancy;
    uint64_t *named_idle_ns; /* Owned: for each step. */
    struct step_record idle; /* The latest idle interval. */
    /* The index of the first step that the next span, or the next kernel, can be in. */
    unsigned span_step, kernel_step;
    struct step_signature signature; /* Of `kernel_step`. */
    struct step_signature kinds[STEP_KINDS_MAX];
    unsigned kind_sizes[STEP_KINDS_MAX];
    unsigned kind_count;
    bool has_too_many_kinds;
};

static void add_part(struct series_timer *timer, unsigned index, uint64_t part, uint64_t ns)
{
    struct sort_key key = {index + 1, timer->state->number, part};
    if (ns > 0 && timer->steps->settings.needs_parts &&
        step_at(timer->state->series, index)->is_selected)
        *(uint64_t *)group_by_get(timer->steps->parts, &key, NULL) += ns;
}

/* Gives each step its share of a span. Spans come in time order. */
static void add_span(struct series_timer *timer, const struct occupancy_span *span)
{
    unsigned *cursor = &timer->span_step;
    const struct step_series *series = timer->state->series;
    while (*cursor < series->steps->len && step_at(series, *cursor)->span.last_ns <= span->begin_ns)
        ++*cursor;
    for (unsigned i = *cursor;
         i < series->steps->len && step_at(series, i)->span.first_ns < span->end_ns; i++) {
        struct step *step = step_at(series, i);
        uint64_t ns =
            MIN(span->end_ns, step->span.last_ns) - MAX(span->begin_ns, step->span.first_ns);
        *(span->kind == WORK_nothing ? &timer->named_idle_ns[i] : &step->ns[span->kind]) += ns;
        add_part(timer, i, span->label, ns);
    }
}

static void advance(struct series_timer *timer, uint64_t until_ns)
{
    struct occupancy_span span;
    while (occupancy_next(&timer->occupancy, until_ns, &span)) {
        /* An idle interval may overlap copies, and names only the time in which nothing ran. */
        if (span.kind == WORK_nothing)
            span = (struct occupancy_span){WORK_nothing, MAX(span.begin_ns, timer->idle.start_ns),
                                           MIN(span.end_ns, timer->idle.end_ns), timer->idle.part};
        if (span.begin_ns < span.end_ns)
            add_span(timer, &span);
    }
}

static unsigned common_bits(const struct step_signature *a, const struct step_signature *b)
{
    unsigned count = 0;
    for (unsigned i = 0; i < SIGNATURE_WORDS; i++) {
        uint64_t common = a->words[i] & b->words[i];
        count += common ? (unsigned)__builtin_popcountll(common) : 0;
    }
    return count;
}

static bool is_same_kind(const struct step_signature *a, const struct step_signature *b)
{
    return 100 * common_bits(a, b) >= SAME_KIND_PERCENT * MIN(a->bits, b->bits);
}

/* Gives a kind to each step that has ended by this time. */
static void classify_until(struct series_timer *timer, uint64_t time_ns)
{
    const struct step_series *series = timer->state->series;
    for (; timer->kernel_step < series->steps->len &&
           step_at(series, timer->kernel_step)->span.last_ns <= time_ns;
         timer->kernel_step++) {
        struct step *step = step_at(series, timer->kernel_step);
        /* Its kernels may all have started during the step before, on another queue. */
        if (!step->kernels) {
            step->kind = timer->kernel_step ? step[-1].kind : 0;
            continue;
        }
        unsigned kind = 0;
        while (kind < timer->kind_count && !is_same_kind(&timer->signature, &timer->kinds[kind]))
            kind++;
        timer->has_too_many_kinds |= kind == STEP_KINDS_MAX;
        kind %= STEP_KINDS_MAX;
        /* The latest step stands for its kind, since shapes may drift, as in a growing context. */
        timer->kinds[kind] = timer->signature;
        timer->kind_sizes[kind]++;
        timer->kind_count = MAX(timer->kind_count, kind + 1);
        step->kind = (uint8_t)kind;
        memset(&timer->signature, 0, sizeof timer->signature);
    }
}

static void add_work(struct series_timer *timer, const struct step_record *record)
{
    const struct step_series *series = timer->state->series;
    occupancy_add(&timer->occupancy, record->work.kind, record->start_ns, record->end_ns,
                  record->part);
    classify_until(timer, record->start_ns);
    if (!record->work.is_kernel || timer->kernel_step == series->steps->len ||
        record->start_ns < step_at(series, timer->kernel_step)->span.first_ns)
        return;
    step_at(series, timer->kernel_step)->kernels++;
    uint64_t bit = (hash_number(hash_number(0, record->work.name), record->work.grid) >> 32) %
                   (SIGNATURE_WORDS * 64);
    timer->signature.bits += !(timer->signature.words[bit / 64] >> bit % 64 & 1);
    timer->signature.words[bit / 64] |= UINT64_C(1) << bit % 64;
}

static void end_series(struct series_timer *timer)
{
    const struct step_series *series = timer->state->series;
    advance(timer, MAX(timer->occupancy.work.last_ns, timer->idle.end_ns));
    classify_until(timer, UINT64_MAX);
    unsigned singles = 0;
    for (unsigned kind = 0; kind < timer->kind_count; kind++)
        singles += timer->kind_sizes[kind] == 1;
    uint64_t unknown = step_part_id(timer->steps, WORK_nothing, NULL, idle_kind_keys[IDLE_unknown]);
    for (unsigned i = 0; i < series->steps->len; i++) {
        struct step *step = step_at(series, i);
        uint64_t idle_ns = step->ns[WORK_nothing] = step_length(step) - step->ns[WORK_compute] -
                                                    step->ns[WORK_communication] -
                                                    step->ns[WORK_copy];
        add_part(timer, i, unknown, idle_ns - MIN(idle_ns, timer->named_idle_ns[i]));
        if (timer->has_too_many_kinds || singles > SINGLE_KINDS_MAX)
            step->kind = 0;
    }
    occupancy_clear(&timer->occupancy);
    g_free(timer->named_idle_ns);
}

static int merge_logs(struct step_log *log, struct series_timer *timers, struct error *error)
{
    if (sort_queue_seal(log->idle, NULL, error) < 0 ||
        sort_queue_seal(log->by_start, "steps", error) < 0)
        return -1;
    struct step_record work;
    struct step_record idle;
    uint64_t time_ns;
    int has_work = step_log_next(log->by_start, &work, &time_ns, error);
    int has_idle = has_work < 0 ? -1 : step_log_next(log->idle, &idle, &time_ns, error);
    while (has_work >= 0 && has_idle >= 0 && (has_work || has_idle)) {
        if (has_work && (!has_idle || work.start_ns <= idle.start_ns)) {
            advance(&timers[work.owner], work.start_ns);
            add_work(&timers[work.owner], &work);
            has_work = step_log_next(log->by_start, &work, &time_ns, error);
        } else {
            advance(&timers[idle.owner], idle.start_ns);
            timers[idle.owner].idle = idle;
            has_idle = step_log_next(log->idle, &idle, &time_ns, error);
        }
    }
    return MIN(has_work, has_idle);
}

int steps_divide_time(struct steps *steps, struct error *error)
{
    struct step_log *log = &steps->log;
    g_autofree struct series_timer *timers = g_new0(struct series_timer, log->series->len + 1);
    for (unsigned i = 0; i < log->series->len; i++) {
        timers[i].steps = steps;
        timers[i].state = log->series->pdata[i];
        timers[i].named_idle_ns = g_new0(uint64_t, timers[i].state->series->steps->len + 1);
    }
    int status = merge_logs(log, timers, error);
    for (unsigned i = 0; i < log->series->len; i++)
        end_series(&timers[i]);
    return status;
}
