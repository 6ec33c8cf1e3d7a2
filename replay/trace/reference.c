#include "replay/trace/reference.h"

#include <string.h>

#include "replay/base/units.h"
#include "replay/trace/graph.h"

struct candidate {
    struct reference clock;
    bool is_usable, is_replay;
};

struct references {
    GArray *candidates; /* Owned: the usable ones; never empty. */
};

static void describe(struct candidate *candidate, const bt_stream *stream)
{
    const bt_trace *trace = bt_stream_borrow_trace_const(stream);
    const bt_clock_class *clock =
        bt_stream_class_borrow_default_clock_class_const(bt_stream_borrow_class_const(stream));
    struct reference *found = &candidate->clock;
    candidate->is_usable = clock && bt_clock_class_get_frequency(clock) == SECOND_NS &&
                           !bt_clock_class_cycles_to_ns_from_origin(clock, 0, &found->offset_ns);
    candidate->is_replay = graph_is_replay(trace);
    found->is_kernel = g_str_equal(graph_environment(trace, "domain"), "kernel");
    g_strlcpy(found->hostname, graph_environment(trace, "hostname"), sizeof found->hostname);

    bt_uuid uuid = clock ? bt_clock_class_get_uuid(clock) : NULL;
    char *at = found->uuid;
    for (unsigned i = 0; uuid && i < 16; i++)
        at += g_snprintf(at, 4, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", uuid[i]);
}

/* Any stream will do, and its first message says all. */
static int read_clock(GPtrArray *iterators, void *candidate, struct error *error)
{
    bt_message_array_const messages;
    uint64_t count;
    if (iterators->len == 0)
        return 0;
    if (bt_message_iterator_next(iterators->pdata[0], &messages, &count))
        return graph_fail(error);
    describe(candidate, bt_message_stream_beginning_borrow_stream_const(messages[0]));
    for (uint64_t i = 0; i < count; i++)
        bt_message_put_ref(messages[i]);
    return 0;
}

static int read_candidate(struct candidate *candidate, const char *trace, struct error *error)
{
    struct reference *clock = &candidate->clock;
    if (graph_run(trace, read_clock, candidate, error) < 0)
        return -1;
    int status =
        candidate->is_usable ? graph_range(trace, &clock->first_ns, &clock->last_ns, error) : 0;
    candidate->is_usable =
        status > 0 &&
        !__builtin_sub_overflow(clock->first_ns, clock->offset_ns, &clock->first_ns) &&
        !__builtin_sub_overflow(clock->last_ns, clock->offset_ns, &clock->last_ns);
    return status < 0 ? -1 : 0;
}

static int add_candidates(GArray *candidates, const char *given, struct error *error)
{
    const char *sign = g_file_test(given, G_FILE_TEST_EXISTS) ? NULL : strchr(given, '=');
    const char *path = sign ? sign + 1 : given;
    g_autoptr(GPtrArray) traces = graph_find_traces(path, error);
    if (!traces)
        return -1;
    unsigned before = candidates->len;
    for (unsigned i = 0; i < traces->len; i++) {
        struct candidate candidate = {.clock.path = path};
        struct reference *clock = &candidate.clock;
        if (read_candidate(&candidate, traces->pdata[i], error) < 0)
            return fail(error, "cannot read the trace %s", (char *)traces->pdata[i]);
        if (sign)
            g_snprintf(clock->hostname, sizeof clock->hostname, "%.*s", (int)(sign - given), given);
        if (candidate.is_usable)
            g_array_append_val(candidates, candidate);
    }
    if (candidates->len == before)
        return fail(error, "no trace in %s has packets on a clock that counts nanoseconds", path);
    return 0;
}

struct references *references_read(const char *const *paths, struct error *error)
{
    struct references *references = g_new(struct references, 1);
    references->candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    for (; references && *paths; paths++) {
        if (add_candidates(references->candidates, *paths, error) < 0)
            g_clear_pointer(&references, references_free);
    }
    return references;
}

void references_free(struct references *references)
{
    if (references)
        g_array_unref(references->candidates);
    g_free(references);
}

bool references_choose(const struct references *references, const char *hostname,
                       const char *node_name, struct reference *reference)
{
    const struct candidate *first = &g_array_index(references->candidates, struct candidate, 0);
    const struct candidate *end = first + references->candidates->len;
    int best_merit = -1;
    bool is_from_host = false;
    for (const struct candidate *one = first; one < end; one++) {
        const char *theirs = one->clock.hostname;
        bool matches = g_str_equal(theirs, hostname) || g_str_equal(theirs, node_name);
        int merit = 4 * !one->is_replay + 2 * matches + one->clock.is_kernel;
        if (merit > best_merit) {
            best_merit = merit;
            is_from_host = matches;
            *reference = one->clock;
        }
    }
    for (const struct candidate *other = first; other < end; other++) {
        if (!other->is_replay && g_str_equal(other->clock.uuid, reference->uuid)) {
            reference->first_ns = MIN(reference->first_ns, other->clock.first_ns);
            reference->last_ns = MAX(reference->last_ns, other->clock.last_ns);
        }
    }
    return is_from_host;
}
