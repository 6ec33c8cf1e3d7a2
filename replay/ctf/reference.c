#include "replay/ctf/reference.h"

#include <string.h>

#include "replay/base/units.h"
#include "replay/ctf/message_cursor.h"
#include "replay/ctf/packet_index.h"

static void format_uuid(char *at, bt_uuid uuid)
{
    for (unsigned i = 0; uuid && i < 16; i++)
        at += g_snprintf(at, 4, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", uuid[i]);
}

#ifdef HAVE_MIP_1
/* In CTF 2 an identity is any text. LTTng's are still UUIDs, and only those are of use. */
static void take_uid(char uuid[37], const char *uid)
{
    if (uid && g_uuid_string_is_valid(uid))
        g_strlcpy(uuid, uid, 37);
}

static void identify(struct trace_facts *facts, const bt_trace *trace, const bt_clock_class *clock)
{
    take_uid(facts->clock.uuid, clock ? bt_clock_class_get_uid(clock) : NULL);
    take_uid(facts->uuid, bt_trace_get_uid(trace));
}
#else
static void identify(struct trace_facts *facts, const bt_trace *trace, const bt_clock_class *clock)
{
    format_uuid(facts->clock.uuid, clock ? bt_clock_class_get_uuid(clock) : NULL);
    format_uuid(facts->uuid, bt_trace_get_uuid(trace));
}
#endif

static void describe(struct trace_facts *facts, const bt_stream *stream)
{
    const bt_trace *trace = bt_stream_borrow_trace_const(stream);
    const bt_clock_class *clock =
        bt_stream_class_borrow_default_clock_class_const(bt_stream_borrow_class_const(stream));
    struct reference *found = &facts->clock;
    facts->is_usable = clock && bt_clock_class_get_frequency(clock) == SECOND_NS &&
                       !bt_clock_class_cycles_to_ns_from_origin(clock, 0, &found->offset_ns);
    facts->is_replay = graph_is_replay(trace);
    facts->is_perf = g_str_equal(graph_environment(trace, "tracer_name"), "perf");
    g_strlcpy(facts->perf_host, graph_environment(trace, "host"), sizeof facts->perf_host);
    found->is_kernel = g_str_equal(graph_environment(trace, "domain"), "kernel");
    g_strlcpy(found->hostname, graph_environment(trace, "hostname"), sizeof found->hostname);
    identify(facts, trace, clock);
}

/* The first message of any stream leads to the trace's clock and environment. */
static int read_clock(GPtrArray *iterators, void *facts, struct error *error)
{
    if (iterators->len == 0)
        return 0;
    struct message_cursor cursor = {.iterator = iterators->pdata[0]};
    const bt_message *first;
    int status = message_cursor_peek(&cursor, &first, error);
    if (status > 0)
        describe(facts, bt_message_stream_beginning_borrow_stream_const(first));
    message_cursor_clear(&cursor);
    return MIN(status, 0);
}

static int read_facts(struct trace_facts *facts, struct graph *graph, const char *folder,
                      struct error *error)
{
    struct reference *clock = &facts->clock;
    if (graph_read(graph, read_clock, facts, error) < 0)
        return -1;
    if (!facts->is_usable ||
        packet_index_range(folder, &clock->first_ns, &clock->last_ns, (uint8_t[16]){0}))
        return 0;
    /* Without indexes we ask Babeltrace, which parses the metadata once more. */
    int status = graph_range(folder, &clock->first_ns, &clock->last_ns, error);
    facts->is_usable =
        status > 0 &&
        !__builtin_sub_overflow(clock->first_ns, clock->offset_ns, &clock->first_ns) &&
        !__builtin_sub_overflow(clock->last_ns, clock->offset_ns, &clock->last_ns);
    return status < 0 ? -1 : 0;
}

bool reference_read_indexes(struct trace_facts *facts, const char *folder)
{
    uint8_t uuid[16];
    *facts = (struct trace_facts){0};
    if (!packet_index_range(folder, &facts->clock.first_ns, &facts->clock.last_ns, uuid))
        return false;
    format_uuid(facts->uuid, uuid);
    return true;
}

const char *reference_path(const char *given)
{
    const char *sign = g_file_test(given, G_FILE_TEST_EXISTS) ? NULL : strchr(given, '=');
    return sign ? sign + 1 : given;
}

struct graph *reference_read(struct trace_facts *facts, const char *given, const char *folder,
                             struct error *error)
{
    const char *path = reference_path(given);
    *facts = (struct trace_facts){.clock.path = path};
    g_autoptr(graph_handle) graph = graph_open(&folder, 1, false, error);
    if (!graph || read_facts(facts, graph, folder, error) < 0) {
        error_add(error, "cannot read the trace %s", folder);
        return NULL;
    }
    if (path != given)
        g_snprintf(facts->clock.hostname, sizeof facts->clock.hostname, "%.*s",
                   (int)(path - given) - 1, given);
    return g_steal_pointer(&graph);
}

int reference_refuse(const char *path, struct error *error)
{
    return fail(error, "no trace in %s has packets on a clock that counts nanoseconds", path);
}

static int add_candidates(GArray *candidates, const char *given, struct error *error)
{
    const char *path = reference_path(given);
    g_autoptr(GPtrArray) folders = graph_find_traces(path, error);
    if (!folders)
        return -1;
    unsigned before = candidates->len;
    for (unsigned i = 0; i < folders->len; i++) {
        struct trace_facts facts;
        g_autoptr(graph_handle) graph = reference_read(&facts, given, folders->pdata[i], error);
        if (!graph)
            return -1;
        if (facts.is_usable)
            g_array_append_val(candidates, facts);
    }
    return candidates->len == before ? reference_refuse(path, error) : 0;
}

GArray *references_read(const char *const *paths, struct error *error)
{
    g_autoptr(GArray) references = g_array_new(FALSE, FALSE, sizeof(struct trace_facts));
    for (; *paths; paths++) {
        if (add_candidates(references, *paths, error) < 0)
            return NULL;
    }
    return g_steal_pointer(&references);
}

bool references_choose(const GArray *references, const char *hostname, const char *node_name,
                       struct reference *reference)
{
    const struct trace_facts *first = &g_array_index(references, struct trace_facts, 0);
    const struct trace_facts *end = first + references->len;
    int best_score = -1;
    bool is_from_host = false;
    for (const struct trace_facts *one = first; one < end; one++) {
        const char *theirs = one->clock.hostname;
        bool matches = g_str_equal(theirs, hostname) || g_str_equal(theirs, node_name);
        int score = 4 * !one->is_replay + 2 * matches + one->clock.is_kernel;
        if (score > best_score) {
            best_score = score;
            is_from_host = matches;
            *reference = one->clock;
        }
    }
    for (const struct trace_facts *other = first; other < end; other++) {
        if (!other->is_replay && g_str_equal(other->clock.uuid, reference->uuid)) {
            reference->first_ns = MIN(reference->first_ns, other->clock.first_ns);
            reference->last_ns = MAX(reference->last_ns, other->clock.last_ns);
        }
    }
    return is_from_host;
}
