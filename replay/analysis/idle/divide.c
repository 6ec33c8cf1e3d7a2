#include "replay/analysis/idle/divide.h"

/* A GPU that waits for a thread to launch its next work. */
struct wait {
    uint64_t end_ns;
    struct gpu *gpu;
    struct gap *gap; /* NULL unless it is among the longest. */
};

struct range {
    uint64_t end_ns;
    char *name; /* Owned. */
};

/* What a thread does at `at_ns`. A note that has ended no longer counts. */
struct activity {
    uint64_t at_ns;
    struct note call, state;
    enum idle_reason reason;
    GArray *ranges; /* The innermost is last, and ends first. */
    GArray *waits;
};

struct division {
    struct gaps *gaps;
    const char *const *names;
    struct activity *threads;
    GHashTable *longest; /* Serial number to `struct gap`. */
};

static void range_clear(void *range)
{
    g_free(((struct range *)range)->name);
}

static void charge(const struct wait *wait, struct idle_cause cause, uint64_t ns)
{
    if (ns == 0)
        return;
    if (wait->gap)
        cause_sums_add(wait->gap->sums, &cause, ns);
    /* Over a whole run, a call is the same cause in whichever range it is made. */
    if (cause.kind == IDLE_call)
        cause.marker = NULL;
    cause_sums_add(wait->gpu->sums, &cause, ns);
    wait->gpu->result.kind_ns[cause.kind] += ns;
}

/* The innermost range that lasts beyond `time_ns`, or NULL. Forgets those inside it. */
static const struct range *range_beyond(GArray *ranges, uint64_t time_ns)
{
    for (; ranges->len > 0; g_array_remove_index(ranges, ranges->len - 1)) {
        const struct range *range = &g_array_index(ranges, struct range, ranges->len - 1);
        if (range->end_ns > time_ns)
            return range;
    }
    return NULL;
}

/* The cause at the thread's present time. Brings `until_ns` forward to when that changes. */
static struct idle_cause present_cause(const struct division *division, struct activity *thread,
                                       uint64_t *until_ns)
{
    struct idle_cause cause = {.kind = IDLE_own_code};
    const struct range *range = range_beyond(thread->ranges, thread->at_ns);
    const struct note *state = &thread->state;
    if (range) {
        cause.marker = range->name;
        *until_ns = MIN(*until_ns, range->end_ns);
    }
    if (thread->call.end_ns > thread->at_ns) {
        cause.kind = IDLE_call;
        cause.name = division->names[thread->call.name];
        *until_ns = MIN(*until_ns, thread->call.end_ns);
    }
    if (state->end_ns > thread->at_ns) {
        cause.state = state->state;
        cause.syscall = division->names[state->name];
        cause.reason = state->reason;
        cause.by = division->names[state->by];
        cause.by_pid = state->by_pid;
        *until_ns = MIN(*until_ns, state->end_ns);
    } else if (thread->reason) {
        cause.state = STATE_unknown;
        cause.reason = thread->reason;
    }
    return cause;
}

static struct activity *advance(struct division *division, uint32_t number, uint64_t time_ns)
{
    struct activity *thread = &division->threads[number];
    while (thread->waits->len > 0 && thread->at_ns < time_ns) {
        uint64_t until_ns = time_ns;
        struct idle_cause cause = present_cause(division, thread, &until_ns);
        for (unsigned i = thread->waits->len; i-- > 0;) {
            const struct wait *wait = &g_array_index(thread->waits, struct wait, i);
            charge(wait, cause, MIN(wait->end_ns, until_ns) - thread->at_ns);
            if (wait->end_ns <= until_ns)
                g_array_remove_index_fast(thread->waits, i);
        }
        thread->at_ns = until_ns;
    }
    thread->at_ns = time_ns;
    return thread;
}

static void take_lull(struct division *division, const struct note *lull, struct wait *wait)
{
    if (!lull->name) {
        charge(wait, (struct idle_cause){.kind = IDLE_unknown}, lull->end_ns - lull->begin_ns);
        return;
    }
    if (wait->gap && lull->ends_gap) {
        const struct idle_thread *launcher = division->gaps->notes->threads->pdata[lull->thread];
        wait->gap->result.call = division->names[lull->name];
        wait->gap->result.tid = launcher->tid;
    }
    wait->end_ns = CLAMP(lull->launched_ns, lull->begin_ns, lull->end_ns);
    charge(wait, (struct idle_cause){.kind = IDLE_queued}, lull->end_ns - wait->end_ns);
    if (wait->end_ns > lull->begin_ns)
        g_array_append_vals(advance(division, lull->thread, lull->begin_ns)->waits, wait, 1);
}

static void take_part(struct division *division, const struct note *note)
{
    struct wait wait = {note->end_ns, division->gaps->gpus->pdata[note->gpu],
                        g_hash_table_lookup(division->longest, &note->gap)};
    uint64_t ns = note->end_ns - note->begin_ns;
    if (note->gap == wait.gpu->filtered_gap)
        return;
    if (note->type == NOTE_lull) {
        take_lull(division, note, &wait);
    } else if (note->type == NOTE_copy) {
        charge(&wait, (struct idle_cause){IDLE_copy, .name = division->names[note->name]}, ns);
    } else {
        charge(&wait, (struct idle_cause){.kind = IDLE_filtered}, ns);
        wait.gpu->filtered_gap = note->gap;
    }
}

static void take(const struct note *note, void *context)
{
    struct division *division = context;
    if (note->type == NOTE_call) {
        advance(division, note->thread, note->begin_ns)->call = *note;
    } else if (note->type == NOTE_state) {
        const GArray *threads = division->gaps->notes->tracks->pdata[note->thread];
        for (unsigned i = 0; threads && i < threads->len; i++)
            advance(division, g_array_index(threads, uint32_t, i), note->begin_ns)->state = *note;
    } else if (note->type == NOTE_marker) {
        GArray *ranges = advance(division, note->thread, note->begin_ns)->ranges;
        /* A range that ends no later than the new one will never be innermost again. */
        range_beyond(ranges, note->end_ns);
        g_array_append_vals(ranges, &(struct range){note->end_ns, g_strdup(note->text)}, 1);
    } else {
        take_part(division, note);
    }
}

static void enter_gap(void *item, void *longest)
{
    struct gap *gap = item;
    gap->sums = cause_sums_create();
    g_hash_table_insert(longest, &gap->serial, gap);
}

int divide_gaps(struct gaps *gaps, struct error *error)
{
    unsigned count = gaps->notes->threads->len;
    g_autofree struct activity *threads = g_new0(struct activity, count);
    g_autoptr(GHashTable) longest = g_hash_table_new(g_int64_hash, g_int64_equal);
    struct division division = {gaps, (const char *const *)gaps->notes->names->pdata, threads,
                                longest};
    g_sequence_foreach(gaps->longest, enter_gap, longest);
    for (unsigned i = 0; i < count; i++) {
        threads[i].reason = ((struct idle_thread *)gaps->notes->threads->pdata[i])->reason;
        threads[i].waits = g_array_new(FALSE, FALSE, sizeof(struct wait));
        threads[i].ranges = g_array_new(FALSE, FALSE, sizeof(struct range));
        g_array_set_clear_func(threads[i].ranges, range_clear);
    }
    int status = notes_read(gaps->notes, take, &division, error);
    for (unsigned i = 0; i < count; i++) {
        advance(&division, i, UINT64_MAX);
        g_array_unref(threads[i].waits);
        g_array_unref(threads[i].ranges);
    }
    return status;
}
