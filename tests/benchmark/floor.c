/*
 * The floors that a replay is measured against. Each prints its seconds and its count.
 *
 *   floor read DATABASE       steps once through the columns that a replay reads, taking each value
 *   floor step DATABASE       the same, without taking the values from SQLite
 *   floor fire DATABASE DIR   fires the database's events, prepared in memory, into a session
 */
#include <stdio.h>

#include "replay/base/print.h"
#include "replay/base/worker_thread.h"
#include "replay/input/inputs.h"
#include "replay/input/reader.h"
#include "replay/input/rocpd/rocpd_schema.h"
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

static int step_table(sqlite3 *db, const struct db_table *table, bool takes_values, uint64_t *rows,
                      struct error *error)
{
    const struct db_table_spec *spec = table->spec;
    g_autoptr(GString) columns = g_string_new(NULL);
    for (unsigned i = 0; i < spec->count; i++) {
        if (db_table_has(table, spec->columns[i].name))
            g_string_append_printf(columns, ",\"%s\"", spec->columns[i].name);
    }
    g_autoptr(sqlite3_stmt) query =
        database_prepare(db, error, "SELECT %s FROM \"%w\"", columns->str + 1, table->name);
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
    struct db_file file = {0};
    struct probe probe = {0};
    g_autoptr(GPtrArray) runs = NULL;
    if (probe_file(&probe, path, true, error) == 0 && format_of(&probe, error)) {
        db_file_init(&file, &probe);
        runs = rocpd_read_schema(&file, &probe, error);
    }
    int status = runs ? 0 : -1;
    for (unsigned i = 0; status == 0 && i < file.tables->len; i++) {
        const struct db_table *table = file.tables->pdata[i];
        if (table->spec && rocpd_is_joined(table->kind))
            status = step_table(probe.db, table, takes_values, &result->count, error);
    }
    db_file_clear(&file);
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

int main(int argc, char **argv)
{
    static struct error error;
    struct result result = {0};
    int status;
    if (argc == 3 && (g_str_equal(argv[1], "read") || g_str_equal(argv[1], "step")))
        status = step(argv[2], g_str_equal(argv[1], "read"), &result, &error);
    else if (argc == 4 && g_str_equal(argv[1], "fire"))
        status = fire(argv[2], argv[3], &result, &error);
    else
        status = fail(&error, "usage: floor read|step DATABASE, or floor fire DATABASE DIR");
    if (status == 0)
        printf("%.6f %" G_GUINT64_FORMAT "\n", (double)result.elapsed_us / 1e6, result.count);
    print_error(&error);
    return status < 0;
}
