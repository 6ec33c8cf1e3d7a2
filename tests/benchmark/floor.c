/*
 * The floors that a replay is measured against. Each prints its seconds and its count.
 *
 *   floor read DATABASE       steps once through the columns that a replay reads, taking each value
 *   floor step DATABASE       the same, without taking the values from SQLite
 *   floor fire DATABASE DIR   fires the database's events, prepared in memory, into a session
 *   floor phases DATABASE     prints the CPU seconds of the load and of its serial part, and then
 *                             those of each group of channels' timeline, with its events
 */
#include <stdio.h>
#include <time.h>

#include "replay/base/print.h"
#include "replay/base/worker_thread.h"
#include "replay/input/inputs.h"
#include "replay/input/reader.h"
#include "replay/lttng/output_folder.h"
#include "replay/lttng/private_session.h"

struct result {
    gint64 elapsed_us;
    uint64_t count;
};

static void take_values(sqlite3_stmt *query, int count)
{
    for (int i = 0; i < count; i++) {
        if (sqlite3_column_type(query, i) == SQLITE_TEXT)
            sqlite3_column_text(query, i);
        else
            sqlite3_column_int64(query, i);
    }
}

/*
 * The yardstick must not move when the reader learns a column, so its columns are listed here:
 * those of the large tables of rocpd and of RPD. A table's own are those that it has.
 */
static const struct {
    const char *table, *columns;
} yardstick[] = {
    {"event", "id category_id stack_id parent_stack_id call_stack line_info extdata"},
    {"arg", "event_id id position name value"},
    {"region", "event_id id pid tid start end name_id"},
    {"kernel_dispatch",
     "event_id id pid tid start end agent_id kernel_id dispatch_id queue_id stream_id "
     "private_segment_size group_segment_size workgroup_size_x workgroup_size_y workgroup_size_z "
     "grid_size_x grid_size_y grid_size_z region_name_id"},
    {"memory_copy", "event_id id pid tid start end name_id dst_agent_id dst_address src_agent_id "
                    "src_address size queue_id stream_id region_name_id"},
    {"memory_allocate", "event_id id pid tid start end agent_id type level address size queue_id "
                        "stream_id extdata"},
    {"sample", "event_id id track_id timestamp"},
    {"pmc_event", "event_id id pmc_id value"},
    {"api", "id start end pid tid apiName_id args_id"},
    {"op", "id start end gpuId queueId description_id opType_id"},
    {"api_ops", "op_id id api_id"},
    {"kernelapi", "api_ptr_id gridX gridY gridZ workgroupX workgroupY workgroupZ groupSegmentSize "
                  "privateSegmentSize kernelName_id stream"},
    {"copyapi", "api_ptr_id size width height kind srcDevice dstDevice sync pinned src dst stream"},
};

/* The name may go on with a run's suffix. */
static bool is_table(const char *name, const char *table)
{
    g_autofree char *pattern = g_strdup_printf("^rocpd_%s(_[0-9a-f_]+)?$", table);
    return g_regex_match_simple(pattern, name, 0, 0);
}

static int step_table(sqlite3 *db, const char *table, const char *list, bool takes_values,
                      uint64_t *rows, struct error *error)
{
    g_auto(GStrv) names = g_strsplit(list, " ", -1);
    g_autoptr(GString) columns = g_string_new(NULL);
    for (char **name = names; *name; name++) {
        if (sqlite3_table_column_metadata(db, "main", table, *name, NULL, NULL, NULL, NULL, NULL) ==
            SQLITE_OK)
            g_string_append_printf(columns, ",\"%s\"", *name);
    }
    g_autoptr(sqlite3_stmt) query =
        database_prepare(db, error, "SELECT %s FROM \"%w\"", columns->str + 1, table);
    if (!query)
        return -1;
    int status;
    int taken = takes_values ? sqlite3_column_count(query) : 0;
    for (; (status = sqlite3_step(query)) == SQLITE_ROW; ++*rows)
        take_values(query, taken);
    return status == SQLITE_DONE ? 0 : database_fail(db, error);
}

static int step(const char *path, bool takes_values, struct result *result, struct error *error)
{
    result->elapsed_us = -g_get_monotonic_time();
    struct probe probe = {0};
    int status = probe_file(&probe, path, true, error) == 0 && format_of(&probe, error) ? 0 : -1;
    for (unsigned i = 0; status == 0 && probe.tables && i < probe.tables->len; i++) {
        for (size_t k = 0; status == 0 && k < G_N_ELEMENTS(yardstick); k++) {
            if (is_table(probe.tables->pdata[i], yardstick[k].table))
                status = step_table(probe.db, probe.tables->pdata[i], yardstick[k].columns,
                                    takes_values, &result->count, error);
        }
    }
    probe_clear(&probe);
    result->elapsed_us += g_get_monotonic_time();
    return status;
}

struct rig {
    struct reader *reader;
    struct output output;
    struct session *session;
    GArray *events;
    GStringChunk *texts;
};

static int prepare_events(struct rig *rig, struct error *error)
{
    if (reader_load(rig->reader, error) < 0)
        return -1;
    const struct event *event;
    int status;
    while ((status = reader_next(rig->reader, &event, error)) > 0) {
        struct event copy = *event;
        event_keep_texts(&copy, rig->texts);
        g_array_append_val(rig->events, copy);
    }
    return status;
}

/* The clock runs for all that concerns the session, and stands while the events are prepared. */
static int fire_with(struct rig *rig, struct result *result, struct error *error)
{
    const struct origin *origin = &reader_node(rig->reader)->origin;
    result->elapsed_us = -g_get_monotonic_time();
    g_autofree char *staging = output_staging_folder(&rig->output, 0);
    rig->session = session_open(staging, origin->hostname, error);
    if (!rig->session || session_prepare(rig->session, error) < 0)
        return -1;
    result->elapsed_us += g_get_monotonic_time();

    if (prepare_events(rig, error) < 0)
        return -1;

    result->elapsed_us -= g_get_monotonic_time();
    uint64_t first_ns = reader_span(rig->reader).first_ns;
    struct anchor anchor = anchor_infer(origin, first_ns, reader_span(rig->reader).last_ns);
    struct emitter emitter;
    if (session_start(rig->session, &anchor, first_ns, reader_stats(rig->reader)->events, &emitter,
                      error) < 0)
        return -1;
    for (unsigned i = 0; i < rig->events->len; i++)
        result->count += emitter_fire(&emitter, &g_array_index(rig->events, struct event, i));
    if (session_finish(rig->session, error) < 0 || output_keep(&rig->output, 0, error) < 0 ||
        output_publish(&rig->output, error) < 0)
        return -1;
    g_clear_pointer(&rig->session, session_close);
    result->elapsed_us += g_get_monotonic_time();
    return 0;
}

static int fire(const char *path, const char *folder, struct result *result, struct error *error)
{
    struct read_settings settings = {&(struct filter){0}, &(struct progress){0},
                                     .jobs = usable_cpu_count()};
    struct inputs *inputs = inputs_open((const char *const[]){path, NULL}, &settings, error);
    struct rig rig = {
        .reader = inputs ? reader_open(inputs->nodes->pdata[0], &settings) : NULL,
        .output.path = folder,
        .events = g_array_new(FALSE, FALSE, sizeof(struct event)),
        .texts = g_string_chunk_new(1 << 20),
    };
    int status = -1;
    if (rig.reader && output_open(&rig.output, error) == 0 &&
        output_reserve(&rig.output, "", NULL, error) == 0) {
        settings.temp_dir = rig.output.staging;
        status = fire_with(&rig, result, error);
    }
    session_close(rig.session);
    output_close(&rig.output);
    reader_close(rig.reader);
    inputs_close(inputs);
    g_array_unref(rig.events);
    g_string_chunk_free(rig.texts);
    return status;
}

static double cpu_seconds(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/*
 * The load runs with all the workers that it can have. What the calling thread spends then is the
 * serial part, plus one worker's share of the rest. Then it makes each group's timeline.
 */
static int print_phases(const char *path, struct error *error)
{
    struct read_settings settings = {&(struct filter){0}, &(struct progress){0}, g_get_tmp_dir(),
                                     .jobs = WORKERS_MAX};
    struct inputs *inputs = inputs_open((const char *const[]){path, NULL}, &settings, error);
    struct reader *reader = inputs ? reader_open(inputs->nodes->pdata[0], &settings) : NULL;
    if (reader)
        reader_group_channels(reader);
    int status = reader ? reader_load(reader, error) : -1;
    printf("%.6f %.6f", cpu_seconds(CLOCK_PROCESS_CPUTIME_ID),
           cpu_seconds(CLOCK_THREAD_CPUTIME_ID));
    for (unsigned group = 0; status == 0 && group < reader_group_count(reader); group++) {
        double began = cpu_seconds(CLOCK_THREAD_CPUTIME_ID);
        g_autoptr(event_stream) stream = reader_open_stream(reader, group);
        size_t events = 0;
        for (const struct batch *batch; (status = event_stream_next(stream, &batch, error)) > 0;)
            events += batch->count;
        printf(" %.6f %zu", cpu_seconds(CLOCK_THREAD_CPUTIME_ID) - began, events);
    }
    printf("\n");
    reader_close(reader);
    inputs_close(inputs);
    print_error(error);
    return status < 0;
}

int main(int argc, char **argv)
{
    static struct error error;
    struct result result = {0};
    int status;
    if (argc == 3 && g_str_equal(argv[1], "phases"))
        return print_phases(argv[2], &error);
    if (argc == 3 && (g_str_equal(argv[1], "read") || g_str_equal(argv[1], "step")))
        status = step(argv[2], g_str_equal(argv[1], "read"), &result, &error);
    else if (argc == 4 && g_str_equal(argv[1], "fire"))
        status = fire(argv[2], argv[3], &result, &error);
    else
        status = fail(&error, "usage: floor read|step|phases DATABASE, or floor fire DATABASE DIR");
    if (status == 0)
        printf("%.6f %" G_GUINT64_FORMAT "\n", (double)result.elapsed_us / 1e6, result.count);
    print_error(&error);
    return status < 0;
}
