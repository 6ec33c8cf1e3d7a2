#include "replay/analysis/info_index.h"

#include "replay/model/entity_key.h"

enum {
    ANY_PROCESS = INT32_MIN
};

struct info_entry {
    struct entity_key key;
    const struct event *info;
};

struct info_index {
    GPtrArray *list;          /* Owned, with its events. */
    GHashTable *entries;      /* Owned. */
    GStringChunk *texts;      /* Owned. */
    GString *shown, *mangled; /* Owned: the pieces so far of the present kernel symbol. */
};

struct info_index *info_index_create(void)
{
    struct info_index *infos = g_new(struct info_index, 1);
    *infos =
        (struct info_index){g_ptr_array_new_with_free_func(g_free), entity_table_new(g_free),
                            g_string_chunk_new(1 << 16), g_string_new(NULL), g_string_new(NULL)};
    return infos;
}

void info_index_destroy(struct info_index *infos)
{
    g_ptr_array_unref(infos->list);
    g_hash_table_destroy(infos->entries);
    g_string_chunk_free(infos->texts);
    g_string_free(infos->shown, TRUE);
    g_string_free(infos->mangled, TRUE);
    g_free(infos);
}

int64_t info_index_agent_id(const char *type, int32_t number)
{
    return (int64_t)((uint64_t)g_str_hash(type) << 32 | (uint32_t)number);
}

static int64_t id_of(const struct event *info)
{
    switch (info->type) {
    case EVENT_rocm_info_thread:
        return info->tid;
    case EVENT_rocm_info_agent:
        return info_index_agent_id(info->agent_type, info->agent);
    case EVENT_rocm_info_queue:
        return info->queue_id;
    case EVENT_rocm_info_stream:
        return info->stream_id;
    case EVENT_rocm_info_code_object:
        return info->code_object_id;
    case EVENT_rocm_info_kernel_symbol:
        return info->kernel_id;
    case EVENT_rocm_info_counter:
        return info->counter_id;
    default:
        return 0;
    }
}

static bool has_process(enum event_type type)
{
    return type != EVENT_rocm_info_run && type != EVENT_rocm_info_node;
}

static void enter(struct info_index *infos, const struct event *info, int32_t pid)
{
    struct entity_key key = {info->run, pid, info->type, 0, id_of(info)};
    struct info_entry *entry = entity_table_get(infos->entries, &key, sizeof *entry);
    entry->info = entry->info ? entry->info : info;
}

static const char *add_piece(GString *whole, const char *piece, bool is_first)
{
    if (is_first)
        g_string_truncate(whole, 0);
    if (info_index_is_given(piece))
        g_string_append(whole, piece);
    return whole->len ? whole->str : EVENT_NO_TEXT;
}

void info_index_add(struct info_index *infos, const struct event *info)
{
    struct event whole = *info;
    if (info->type == EVENT_rocm_info_kernel_symbol) {
        whole.display_name = add_piece(infos->shown, info->display_name, info->piece == 1);
        whole.kernel_name = add_piece(infos->mangled, info->kernel_name, info->piece == 1);
        whole.name = infos->shown->len ? whole.display_name : whole.kernel_name;
        if (info->piece < info->pieces)
            return;
    }
    event_keep_texts(&whole, infos->texts);
    struct event *kept = g_memdup2(&whole, sizeof whole);
    g_ptr_array_add(infos->list, kept);
    if (has_process(kept->type))
        enter(infos, kept, kept->pid);
    if (kept->type != EVENT_rocm_info_process && kept->type != EVENT_rocm_info_thread)
        enter(infos, kept, ANY_PROCESS);
}

const GPtrArray *info_index_list(const struct info_index *infos)
{
    return infos->list;
}

const struct event *info_index_find(const struct info_index *infos, enum event_type type,
                                    const struct event *user, int64_t id)
{
    struct entity_key key = {user->run, has_process(type) ? user->pid : ANY_PROCESS, type, 0, id};
    const struct info_entry *entry = g_hash_table_lookup(infos->entries, &key);
    if (!entry) {
        key.pid = ANY_PROCESS;
        entry = g_hash_table_lookup(infos->entries, &key);
    }
    return entry ? entry->info : NULL;
}
