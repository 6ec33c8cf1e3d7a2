#include "replay/input/rocpd/catalog.h"

#include <string.h>

#include "replay/base/text.h"

static const char *keep(struct catalog *catalog, const struct cell *cell)
{
    char clean[EVENT_NAME_MAX + 1];
    text_clean(clean, EVENT_NAME_MAX, cell->text, cell->size);
    const char *pooled = string_pool_add(catalog->pool, clean);
    return pooled ? pooled : g_string_chunk_insert_const(catalog->texts, clean);
}

static bool cell_is(const struct cell *cell, const char *text)
{
    return cell->size == strlen(text) && memcmp(cell->text, text, cell->size) == 0;
}

static int64_t parse_utc(const char *text)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, utc);
    int64_t seconds = time ? g_date_time_to_unix(time) : 0;
    return seconds > 0 && seconds < INT64_MAX / 1000000000 ? seconds * 1000000000 : 0;
}

static int add_tag(void *context, const union row *row, struct error *error G_GNUC_UNUSED)
{
    struct catalog *catalog = context;
    if (cell_is(&row->metadata.tag, "schema_version"))
        catalog->schema_version = keep(catalog, &row->metadata.value);
    else if (cell_is(&row->metadata.tag, "guid"))
        catalog->guid = keep(catalog, &row->metadata.value);
    else if (cell_is(&row->metadata.tag, "schema_creation_time"))
        catalog->origin.created_unix_ns = parse_utc(keep(catalog, &row->metadata.value));
    return 0;
}

static int add_node(void *context, const union row *row, struct error *error G_GNUC_UNUSED)
{
    struct catalog *catalog = context;
    catalog->origin.hostname = keep(catalog, &row->info_node.hostname);
    catalog->origin.machine_id = keep(catalog, &row->info_node.machine_id);
    catalog->origin.kernel_release = keep(catalog, &row->info_node.release);
    return 0;
}

static int add_process(void *context, const union row *row, struct error *error G_GNUC_UNUSED)
{
    struct catalog *catalog = context;
    int64_t *pid = id_map_add(&catalog->pids, row->info_process.id.number, sizeof *pid);
    *pid = narrow_id(row->info_process.pid.number);
    int64_t exit_ns = row->info_process.fini.number;
    if (times_are_sound(exit_ns, exit_ns))
        catalog->origin.exit_ns = MAX(catalog->origin.exit_ns, (uint64_t)exit_ns);
    return 0;
}

static int add_thread(void *context, const union row *row, struct error *error G_GNUC_UNUSED)
{
    struct catalog *catalog = context;
    int64_t *tid = id_map_add(&catalog->tids, row->info_thread.id.number, sizeof *tid);
    *tid = cell_or(&row->info_thread.tid, EVENT_UNKNOWN);
    return 0;
}

static int add_agent(void *context, const union row *row, struct error *error G_GNUC_UNUSED)
{
    struct catalog *catalog = context;
    struct agent *agent = id_map_add(&catalog->agents, row->info_agent.id.number, sizeof *agent);
    agent->number = narrow_id(row->info_agent.type_index.number);
    agent->type = keep(catalog, &row->info_agent.type);
    if (strcmp(agent->type, "GPU") == 0) {
        catalog->gpus++;
        catalog->last_gpu = agent->number;
    }
    return 0;
}

static int add_track(void *context, const union row *row, struct error *error G_GNUC_UNUSED)
{
    struct catalog *catalog = context;
    struct track_row *track = id_map_add(&catalog->tracks, row->track.id.number, sizeof *track);
    *track = row->track;
    return 0;
}

static int add_counter(void *context, const union row *row, struct error *error G_GNUC_UNUSED)
{
    struct catalog *catalog = context;
    struct counter *counter =
        id_map_add(&catalog->counters, row->info_pmc.id.number, sizeof *counter);
    *counter = (struct counter){row->info_pmc.agent_id, keep(catalog, &row->info_pmc.name)};
    return 0;
}

/*
 * No file names its writer. rocprofv3's suffix is a UUID with underscores, and its guid tag is that
 * UUID; rocprofiler-systems' suffix is 32 digits in a row, and its tag is left as a placeholder.
 */
static void identify_writer(struct catalog *catalog)
{
    const char *suffix = catalog->schema->suffix;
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
            keep(catalog, &(struct cell){.size = strlen(from_suffix), .text = from_suffix});
}

int catalog_read(struct catalog *catalog, sqlite3 *db, const struct run_schema *schema,
                 struct string_pool *pool, struct error *error)
{
    static row_function *const adders[TABLE_KIND_COUNT] = {
        [TABLE_metadata] = add_tag,         [TABLE_info_node] = add_node,
        [TABLE_info_process] = add_process, [TABLE_info_thread] = add_thread,
        [TABLE_info_agent] = add_agent,     [TABLE_track] = add_track,
        [TABLE_info_pmc] = add_counter,
    };
    catalog->schema = schema;
    catalog->pool = pool;
    catalog->texts = g_string_chunk_new(4096);
    catalog->guid = catalog->schema_version = "";
    catalog->writer = "unknown";
    catalog->origin = (struct origin){.hostname = "", .machine_id = "", .kernel_release = ""};

    for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++) {
        const struct table *table = schema->tables[kind];
        if (!adders[kind] || !table)
            continue;
        /* The load will meet the same damage, and report it. */
        struct read_stats stats = {0};
        int status =
            scan_table(db, &(struct scan){table, adders[kind], catalog, .stats = &stats}, error);
        salvage_note_ends(&table->rowids, table->base, &stats);
        catalog->is_whole[kind] = !read_stats_is_partial(&stats);
        read_stats_clear(&stats);
        if (status < 0)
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
    id_map_clear(&catalog->tracks);
    id_map_clear(&catalog->counters);
    g_clear_pointer(&catalog->texts, g_string_chunk_free);
}

/* With the table gone or damaged, rocprofv3's keys still say it: they are the system's own ids. */
static int64_t resolve(const struct catalog *catalog, enum table_kind kind,
                       const struct id_map *ids, const struct cell *key, uint64_t *dangling)
{
    const int64_t *id = id_map_find(ids, key->number);
    if (G_LIKELY(id))
        return *id;
    if (key->number == CELL_NULL)
        return EVENT_UNKNOWN;
    if (catalog->keys_are_os_ids && !catalog->is_whole[kind])
        return narrow_id(key->number);
    ++*dangling;
    return EVENT_UNKNOWN;
}

int32_t catalog_pid(const struct catalog *catalog, const struct cell *key, struct read_stats *stats)
{
    return (int32_t)resolve(catalog, TABLE_info_process, &catalog->pids, key,
                            &stats->remarks[REMARK_unknown_process]);
}

int64_t catalog_tid(const struct catalog *catalog, const struct cell *key, struct read_stats *stats)
{
    return resolve(catalog, TABLE_info_thread, &catalog->tids, key,
                   &stats->remarks[REMARK_unknown_thread]);
}

const struct track_row *catalog_track(const struct catalog *catalog, const union row *sample,
                                      struct read_stats *stats)
{
    static const struct track_row none = {
        .pid.number = CELL_NULL, .tid.number = CELL_NULL, .name_id.number = CELL_NULL};
    const struct track_row *track = id_map_find(&catalog->tracks, sample->sample.track_id.number);
    stats->remarks[REMARK_unknown_name] += !track;
    return track ? track : &none;
}

const struct agent *catalog_agent(const struct catalog *catalog, const struct cell *key,
                                  struct read_stats *stats)
{
    static const struct agent unknown = {EVENT_UNKNOWN, ""};
    const struct agent *agent = id_map_find(&catalog->agents, key->number);
    stats->remarks[REMARK_unknown_agent] += !agent && key->number != CELL_NULL;
    return agent ? agent : &unknown;
}
