#include "replay/analysis/explain.h"

#include <inttypes.h>

#include "replay/analysis/ranks/ranks.h"
#include "replay/analysis/steps/steps.h"
#include "replay/base/text.h"
#include "replay/sort/sort_queue.h"

struct explanation {
    const GPtrArray *nodes;   /* Borrowed. */
    struct sort_queue *queue; /* Owned. A record's key is the index of its node. */
    uint64_t count;
};

/* A record is one of these, and then the texts `name`, `category` and `args`. */
struct diagnosis {
    enum event_type type;
    uint32_t run;
    int32_t pid, agent;
    int64_t tid;
    uint64_t begin_ns, end_ns, id;
};

static uint8_t *put_text(uint8_t *at, const char *text, size_t limit)
{
    text = *text ? text : EVENT_NO_TEXT;
    text_clean((char *)at, limit, text, strlen(text));
    return at + strlen((char *)at) + 1;
}

static int store(struct explanation *explanation, unsigned node, struct diagnosis diagnosis,
                 const char *name, const char *category, const GString *args, struct error *error)
{
    diagnosis.id = ++explanation->count;
    uint8_t *at = mempcpy(sort_queue_room(explanation->queue), &diagnosis, sizeof diagnosis);
    at = put_text(put_text(at, name, EVENT_NAME_MAX), category, EVENT_NAME_MAX);
    return sort_queue_commit(explanation->queue, &(struct sort_key){.major = node},
                             put_text(at, args->str, EVENT_TEXT_MAX), error);
}

/* These two leave out a value that is not known. */
static void add_text(GString *args, const char *name, const char *value)
{
    if (value && *value)
        g_string_append_printf(args, "%s%s=%s", args->len ? ", " : "", name, value);
}

static void add_number(GString *args, const char *name, int64_t value)
{
    if (value != EVENT_UNKNOWN)
        g_string_append_printf(args, "%s%s=%" PRId64, args->len ? ", " : "", name, value);
}

static void add_state(GString *args, const struct thread_state *state)
{
    add_text(args, "syscall", state->syscall);
    add_text(args, "file", state->file);
    add_text(args, "function", state->function);
    add_text(args, "by", state->by);
}

/* A box on a timeline is narrow, so the most telling part of the cause comes first. */
static char *short_words(const struct idle_cause *cause)
{
    g_autofree char *state = thread_state_words(cause->state);
    bool is_held_up = cause->state && *state && cause->state->state != SCHED_running &&
                      cause->state->state != SCHED_unknown;
    const char *kind = cause->kind == IDLE_own_code       ? "own code"
                       : cause->kind == IDLE_not_recorded ? idle_kind_words[cause->kind]
                                                          : idle_kind_keys[cause->kind];
    const char *detail = cause->reason ? idle_reason_words[cause->reason] : cause->name;
    GString *words = g_string_new(NULL);
    if (is_held_up)
        g_string_printf(words, "%s%s%s", state, detail ? ", in " : "", detail ? detail : "");
    else if (cause->kind == IDLE_call)
        g_string_assign(words, detail);
    else if (cause->marker)
        g_string_printf(words, "%s: %s", cause->marker, kind);
    else
        g_string_printf(words, "%s%s%s", kind, detail ? ": " : "", detail ? detail : "");
    if (*state && !is_held_up)
        g_string_append_printf(words, ", %s", state);
    if (cause->marker && (is_held_up || cause->kind == IDLE_call))
        g_string_append_printf(words, ", within \"%s\"", cause->marker);
    return g_string_free(words, FALSE);
}

static int store_idle(void *context, const struct idle_interval *interval, struct error *error)
{
    const struct idle_cause *cause = &interval->cause;
    g_autoptr(GString) args = g_string_new(NULL);
    add_text(args, "name", cause->name);
    add_text(args, "marker", cause->marker);
    add_text(args, "reason", cause->reason ? idle_reason_keys[cause->reason] : NULL);
    if (cause->state) {
        add_text(args, "state", sched_state_keys[cause->state->state]);
        add_state(args, cause->state);
    }
    g_autofree char *words = short_words(cause);
    struct diagnosis diagnosis = {
        .type = EVENT_rocm_analysis_idle_start,
        .run = interval->run,
        .pid = interval->pid,
        .agent = interval->agent,
        .tid = interval->tid,
        .begin_ns = interval->begin_ns,
        .end_ns = interval->end_ns,
    };
    return store(context, interval->gpu->node->index, diagnosis, words, idle_kind_keys[cause->kind],
                 args, error);
}

static int store_state(void *context, const struct thread_interval *interval, struct error *error)
{
    g_autoptr(GString) args = g_string_new(NULL);
    add_state(args, interval->state);
    g_autofree char *words = thread_state_words(interval->state);
    struct diagnosis diagnosis = {
        .type = EVENT_rocm_analysis_thread_state_start,
        .run = interval->run,
        .pid = interval->pid,
        .agent = EVENT_UNKNOWN,
        .tid = interval->tid,
        .begin_ns = interval->begin_ns,
        .end_ns = interval->end_ns,
    };
    return store(context, interval->node_index, diagnosis, words,
                 sched_state_keys[interval->state->state], args, error);
}

static int store_waits(void *context, const struct collective *collective, struct error *error)
{
    const struct rank *late = collective->latest->rank;
    g_autofree char *name =
        late->number == EVENT_UNKNOWN ? rank_title(late) : g_strdup_printf("rank %d", late->number);
    g_autofree char *cause = collective->cause ? late_cause_words(collective->cause) : NULL;
    for (unsigned i = 0; i < collective->count; i++) {
        const struct collective_member *member = &collective->members[i];
        if (!member->wait_ns)
            continue;
        g_autoptr(GString) args = g_string_new(NULL);
        add_number(args, "collective", (int64_t)collective->number);
        add_number(args, "late_rank", late->number);
        add_number(args, "exposed_ns", (int64_t)member->exposed_wait_ns);
        add_text(args, "cause", cause);
        struct diagnosis diagnosis = {
            .type = EVENT_rocm_analysis_wait_start,
            .run = member->rank->run,
            .pid = member->rank->pid,
            .agent = member->rank->agent,
            .tid = EVENT_UNKNOWN,
            .begin_ns = member->start_ns,
            .end_ns = member->start_ns + member->wait_ns,
        };
        if (store(context, member->rank->node_index, diagnosis, name,
                  collective->operation ? collective->operation : "collective", args, error) < 0)
            return -1;
    }
    return 0;
}

static unsigned index_of(const struct explanation *explanation, const struct node *node)
{
    unsigned index = 0;
    g_ptr_array_find((GPtrArray *)explanation->nodes, node, &index);
    return index;
}

static int store_steps(struct explanation *explanation, const struct step_series *series,
                       struct error *error)
{
    unsigned node = index_of(explanation, series->node);
    for (unsigned i = 0; i < series->steps->len; i++) {
        const struct step *step = &g_array_index(series->steps, struct step, i);
        g_autofree char *name = g_strdup_printf("step %u", i + 1);
        g_autoptr(GString) args = g_string_new(NULL);
        add_number(args, "number", i + 1);
        add_number(args, "compute_ns", (int64_t)step->ns[WORK_compute]);
        add_number(args, "communication_ns", (int64_t)step->ns[WORK_communication]);
        add_number(args, "copy_ns", (int64_t)step->ns[WORK_copy]);
        add_number(args, "nothing_ns", (int64_t)step->ns[WORK_nothing]);
        struct diagnosis diagnosis = {
            .type = EVENT_rocm_analysis_step_start,
            .run = series->run,
            .pid = series->pid,
            .agent = series->agent,
            .tid = EVENT_UNKNOWN,
            .begin_ns = step->span.first_ns,
            .end_ns = step->span.last_ns,
        };
        if (store(explanation, node, diagnosis, name, "step", args, error) < 0)
            return -1;
    }
    return 0;
}

static int add_events(void *context, const struct node *node, struct event_sink *sink,
                      struct error *error)
{
    struct explanation *explanation = context;
    struct sort_key from = {.major = index_of(explanation, node)};
    struct merge *merge =
        sort_queue_merge(explanation->queue, &from, &(struct sort_key){.major = from.major + 1});
    const struct record *record;
    int status = 0;
    while (status == 0 && (status = merge_next(merge, &record, error)) > 0) {
        struct diagnosis diagnosis;
        memcpy(&diagnosis, record->bytes, sizeof diagnosis);
        struct event event = {
            .time = diagnosis.begin_ns,
            .type = diagnosis.type,
            .run = diagnosis.run,
            .id = diagnosis.id,
            .name = (const char *)record->bytes + sizeof diagnosis,
            .tid = diagnosis.tid,
            .pid = diagnosis.pid,
            .queue_id = EVENT_UNKNOWN,
            .stream_id = EVENT_UNKNOWN,
            .agent = diagnosis.agent,
            .duration = diagnosis.end_ns - diagnosis.begin_ns,
        };
        event.category = strchr(event.name, '\0') + 1;
        event.args = strchr(event.category, '\0') + 1;
        status = event_sink_take(sink, &event, error);
    }
    merge_close(merge);
    return status;
}

/* `driver` has no filter, and clocks and statistics of its own. Its warnings reach the user. */
static int analyse(struct explanation *explanation, struct driver *driver, struct error *error)
{
    struct idle *idle = idle_create(&driver->settings, 1);
    struct ranks *ranks = ranks_create(driver, idle, 1);
    struct steps *steps =
        steps_create(&(struct step_settings){&driver->settings, .range = driver->filter.step_name});
    idle_listen(idle, store_idle, explanation);
    idle_listen_to_threads(idle, store_state, explanation);
    ranks_listen(ranks, store_waits, explanation);
    struct analysis analyses[] = {idle_analysis(idle), ranks_analysis(ranks),
                                  steps_analysis(steps)};
    int status = driver_run(driver, analyses, G_N_ELEMENTS(analyses), error);
    read_stats_clear(&driver->stats);
    for (unsigned i = 0; status == 0 && i < steps_series(steps)->len; i++)
        status = store_steps(explanation, steps_series(steps)->pdata[i], error);
    steps_destroy(steps);
    ranks_destroy(ranks);
    idle_destroy(idle);
    return status;
}

struct explanation *explanation_create(struct driver *driver, struct error *error)
{
    if (!driver->sched_sources && driver_find_sources(driver, (const char *[]){NULL}, error) < 0)
        return NULL;
    struct explanation *explanation = g_new0(struct explanation, 1);
    explanation->nodes = driver->inputs->nodes;
    explanation->queue = sort_queue_create(driver->settings.temp_dir, driver->settings.progress);

    g_autofree struct node_clock *clocks = g_new0(struct node_clock, explanation->nodes->len);
    struct driver unfiltered = *driver;
    unfiltered.filter = (struct filter){.step_name = driver->filter.step_name};
    unfiltered.settings.filter = &unfiltered.filter;
    unfiltered.stats = (struct read_stats){0};
    unfiltered.clocks = clocks;
    if (analyse(explanation, &unfiltered, error) < 0 ||
        sort_queue_seal(explanation->queue, NULL, error) < 0) {
        explanation_destroy(explanation);
        error_add(error, "cannot explain the run");
        return NULL;
    }
    driver->settings.add_events = add_events;
    driver->settings.add_context = explanation;
    return explanation;
}

void explanation_destroy(struct explanation *explanation)
{
    if (explanation)
        sort_queue_destroy(explanation->queue);
    g_free(explanation);
}
