#include "replay/trace/reference.h"

#include <string.h>

#include "replay/model/vocabulary.h"
#include "replay/trace/graph.h"

enum {
    NS_PER_S = 1000000000
};

struct candidate {
    struct reference clock;
    bool is_usable, is_replay;
};

static const char *environment_text(const bt_trace *trace, const char *name)
{
    const bt_value *value = bt_trace_borrow_environment_entry_value_by_name_const(trace, name);
    return value && bt_value_is_string(value) ? bt_value_string_get(value) : "";
}

static void describe(struct candidate *candidate, const bt_stream *stream)
{
    const bt_trace *trace = bt_stream_borrow_trace_const(stream);
    const bt_clock_class *clock =
        bt_stream_class_borrow_default_clock_class_const(bt_stream_borrow_class_const(stream));
    struct reference *found = &candidate->clock;
    candidate->is_usable = clock && bt_clock_class_get_frequency(clock) == NS_PER_S &&
                           !bt_clock_class_cycles_to_ns_from_origin(clock, 0, &found->offset_ns);
    candidate->is_replay = g_str_equal(environment_text(trace, "trace_name"), REPLAY_TRACE_NAME);
    found->is_kernel = g_str_equal(environment_text(trace, "domain"), "kernel");
    g_strlcpy(found->hostname, environment_text(trace, "hostname"), sizeof found->hostname);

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

static int merit(const struct candidate *candidate, const char *hostname)
{
    if (!candidate->is_usable)
        return -1;
    return 4 * !candidate->is_replay + 2 * g_str_equal(candidate->clock.hostname, hostname) +
           candidate->clock.is_kernel;
}

int reference_read(struct reference *reference, const char *path, const char *hostname,
                   struct error *error)
{
    g_autoptr(GPtrArray) traces = graph_find_traces(path, error);
    if (!traces)
        return -1;
    g_autofree struct candidate *candidates = g_new0(struct candidate, traces->len);
    const struct candidate *best = candidates;
    for (unsigned i = 0; i < traces->len; i++) {
        if (read_candidate(&candidates[i], traces->pdata[i], error) < 0)
            return fail(error, "cannot read the trace %s", (char *)traces->pdata[i]);
        if (merit(&candidates[i], hostname) > merit(best, hostname))
            best = &candidates[i];
    }
    if (!best->is_usable)
        return fail(error, "no trace in %s has packets on a clock that counts nanoseconds", path);

    *reference = best->clock;
    for (const struct candidate *other = candidates; other < candidates + traces->len; other++) {
        if (other->is_usable && !other->is_replay &&
            g_str_equal(other->clock.uuid, reference->uuid)) {
            reference->first_ns = MIN(reference->first_ns, other->clock.first_ns);
            reference->last_ns = MAX(reference->last_ns, other->clock.last_ns);
        }
    }
    return 0;
}
