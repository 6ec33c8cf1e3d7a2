#include "replay/input/rocpd/catalog.h"

#include <string.h>

#include "replay/base/hash.h"
#include "replay/base/text.h"
#include "replay/input/rank.h"

static const char *keep(struct catalog *catalog, const struct db_value *value)
{
    char clean[EVENT_NAME_MAX + 1];
    text_clean(clean, EVENT_NAME_MAX, value->text, value->size);
    const char *pooled = string_pool_add(catalog->pool, clean);
    return pooled ? pooled : g_string_chunk_insert_const(catalog->texts, clean);
}

static int64_t parse_utc(const char *text)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, utc);
    int64_t seconds = time ? g_date_time_to_unix(time) : 0;
    return seconds > 0 && seconds < INT64_MAX / 1000000000 ? seconds * 1000000000 : 0;
}

static void add_tag(struct catalog *catalog, const struct metadata_row *row)
{
    if (db_text_is(&row->tag, "schema_version"))
        catalog->schema_version = keep(catalog, &row->value);
    else if (db_text_is(&row->tag, "guid"))
        catalog->guid = keep(catalog, &row->value);
    else if (db_text_is(&row->tag, "schema_creation_time"))
        catalog->origin.created_unix_ns = parse_utc(keep(catalog, &row->value));
}

static void add_process(struct catalog *catalog, const struct info_process_row *row)
{
    *(int64_t *)id_map_add(&catalog->pids, row->id.number, sizeof(int64_t)) =
        db_small_id(&row->pid);
    catalog->origin.sketch += hash_number(0, (uint64_t)row->pid.number);
    if (times_are_sound(row->fini.number, row->fini.number))
        catalog->origin.exit_ns = MAX(catalog->origin.exit_ns, (uint64_t)row->fini.number);
    int64_t start = row->start.number > 0 ? row->start.number : row->init.number;
    if (times_are_sound(start, start) &&
        (!catalog->origin.start_ns || (uint64_t)start < catalog->origin.start_ns))
        catalog->origin.start_ns = (uint64_t)start;
    g_autofree char *environment = g_strndup(row->environment.text, row->environment.size);
    rank_from_environment(&catalog->origin, environment);
}

static void add_agent(struct catalog *catalog, const struct info_agent_row *row)
{
    struct catalog_agent *agent = id_map_add(&catalog->agents, row->id.number, sizeof *agent);
    *agent = (struct catalog_agent){db_small_id(&row->type_index), keep(catalog, &row->type)};
    if (strcmp(agent->type, "GPU") == 0) {
        catalog->gpus++;
        catalog->last_gpu = agent->number;
    }
}

/* From schema 3.0.5, a counter has a row for each part of the GPU that it is read in. */
static void add_counter(struct catalog *catalog, const struct info_pmc_row *row)
{
    const struct db_value *values = (const void *)row;
    g_autoptr(GString) location = g_string_new(NULL);
    for (unsigned i = DB_INDEX(info_pmc_row, xcc); i <= DB_INDEX(info_pmc_row, instance); i++)
        db_append_pair(location, rocpd_specs[TABLE_info_pmc].columns[i].name, &values[i],
                       DB_INTEGER);
    struct catalog_counter *counter =
        id_map_add(&catalog->counters, row->id.number, sizeof *counter);
    *counter = (struct catalog_counter){row->agent_id, keep(catalog, &row->name),
                                        g_string_chunk_insert_const(catalog->texts, location->str)};
}

static void add_row(struct catalog *catalog, enum rocpd_kind kind, const union rocpd_row *row)
{
    int64_t id = row->values[0].number;
    if (kind == TABLE_metadata) {
        add_tag(catalog, &row->metadata);
    } else if (kind == TABLE_info_node) {
        catalog->origin.hostname = keep(catalog, &row->info_node.hostname);
        catalog->origin.machine_id = keep(catalog, &row->info_node.machine_id);
        catalog->origin.kernel_release = keep(catalog, &row->info_node.release);
    } else if (kind == TABLE_info_process) {
        add_process(catalog, &row->info_process);
    } else if (kind == TABLE_info_thread) {
        int64_t *tid = id_map_add(&catalog->tids, id, sizeof *tid);
        *tid = db_number_or(&row->info_thread.tid, EVENT_UNKNOWN);
    } else if (kind == TABLE_info_agent) {
        add_agent(catalog, &row->info_agent);
    } else if (kind == TABLE_track) {
        *(struct track_row *)id_map_add(&catalog->run->tracks, id, sizeof row->track) = row->track;
    } else {
        add_counter(catalog, &row->info_pmc);
    }
}

/*
 * No file names its writer. rocprofv3's suffix is a UUID with underscores, and its guid tag is that
 * UUID; rocprofiler-systems' suffix is 32 digits in a row, and its tag is left as a placeholder.
 */
static void identify_writer(struct catalog *catalog)
{
    const char *suffix = catalog->run->suffix;
    const char *digits = *suffix ? suffix + 1 : "";
    g_autofree char *from_suffix = g_strdelimit(g_strdup(digits), "_", '-');
    bool is_placeholder = g_str_has_prefix(catalog->guid, "{{");

    if (strlen(digits) == 32 || (!*suffix && is_placeholder)) {
        catalog->writer = "rocprofiler-systems";
        catalog->origin.has_two_clocks = true;
    } else if (g_uuid_string_is_valid(from_suffix) || g_uuid_string_is_valid(catalog->guid)) {
        catalog->writer = "rocprofv3";
        catalog->keys_are_os_ids = true;
    }
    if (is_placeholder || !*catalog->guid)
        catalog->guid =
            keep(catalog, &(struct db_value){.size = strlen(from_suffix), .text = from_suffix});
}

int catalog_read(struct catalog *catalog, sqlite3 *db, struct rocpd_run *run,
                 struct string_pool *pool, struct error *error)
{
    static const enum rocpd_kind kinds[] = {TABLE_metadata,     TABLE_track,       TABLE_info_node,
                                            TABLE_info_process, TABLE_info_thread, TABLE_info_agent,
                                            TABLE_info_pmc};
    catalog->run = run;
    catalog->pool = pool;
    catalog->texts = g_string_chunk_new(4096);
    catalog->guid = catalog->schema_version = "";
    catalog->writer = "unknown";
    catalog->origin = (struct origin){.hostname = "", .machine_id = "", .kernel_release = ""};

    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const struct db_table *table = run->tables[kinds[i]];
        if (!table)
            continue;
        /* The load will meet the same damage, and report it. */
        g_auto(scratch_stats) scratch = {0};
        struct db_worker worker = {db, &scratch, .error = error};
        g_autoptr(table_cursor) cursor = table_cursor_open(&worker, table, DB_ALL_VALUES);
        for (const union rocpd_row *row; (row = table_cursor_next(cursor));)
            add_row(catalog, table->kind, row);
        db_table_note_damage(table, worker.stats);
        catalog->is_whole[table->kind] = !read_stats_is_partial(worker.stats);
        if (worker.has_failed)
            return -1;
    }
    identify_writer(catalog);
    return 0;
}

void catalog_clear(struct catalog *catalog)
{
    id_map_clear(&catalog->pids);
    id_map_clear(&catalog->tids);
    id_map_clear(&catalog->agents);
    id_map_clear(&catalog->counters);
    g_clear_pointer(&catalog->texts, g_string_chunk_free);
}

/* rocprofv3's keys are the system's own ids, so they serve if the table is gone or damaged. */
static int64_t resolve(const struct catalog *catalog, enum rocpd_kind kind,
                       const struct id_map *ids, const struct db_value *key, uint64_t *dangling)
{
    const int64_t *id = id_map_find(ids, key->number);
    if (G_LIKELY(id))
        return *id;
    if (key->number == DB_NULL)
        return EVENT_UNKNOWN;
    if (catalog->keys_are_os_ids && !catalog->is_whole[kind])
        return db_small_id(key);
    ++*dangling;
    return EVENT_UNKNOWN;
}

int32_t catalog_pid(const struct catalog *catalog, const struct db_value *key,
                    struct read_stats *stats)
{
    return (int32_t)resolve(catalog, TABLE_info_process, &catalog->pids, key,
                            &stats->remarks[REMARK_unknown_process]);
}

int64_t catalog_tid(const struct catalog *catalog, const struct db_value *key,
                    struct read_stats *stats)
{
    return resolve(catalog, TABLE_info_thread, &catalog->tids, key,
                   &stats->remarks[REMARK_unknown_thread]);
}

const struct track_row *catalog_track(const struct catalog *catalog, const union rocpd_row *sample,
                                      struct read_stats *stats)
{
    static const struct track_row none = {
        .pid.number = DB_NULL, .tid.number = DB_NULL, .name_id.number = DB_NULL};
    const struct track_row *track =
        id_map_find(&catalog->run->tracks, sample->sample.track_id.number);
    stats->remarks[REMARK_unknown_name] += !track;
    return track ? track : &none;
}

const struct catalog_agent *catalog_agent(const struct catalog *catalog, const struct db_value *key,
                                          struct read_stats *stats)
{
    static const struct catalog_agent unknown = {EVENT_UNKNOWN, ""};
    const struct catalog_agent *agent = id_map_find(&catalog->agents, key->number);
    stats->remarks[REMARK_unknown_agent] += !agent && key->number != DB_NULL;
    return agent ? agent : &unknown;
}
