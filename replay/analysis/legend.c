#include "replay/analysis/legend.h"

#include "replay/order/place.h"

enum {
    ANY_PROCESS = INT32_MIN
};

struct entry {
    struct place place;
    const struct event *info;
};

struct legend {
    GPtrArray *list;          /* Owned, with its events. */
    GHashTable *entries;      /* Owned. */
    GStringChunk *texts;      /* Owned. */
    GString *shown, *mangled; /* Owned: the pieces so far of the symbol in hand. */
};

struct legend *legend_create(void)
{
    struct legend *legend = g_new(struct legend, 1);
    *legend = (struct legend){g_ptr_array_new_with_free_func(g_free), place_table_new(g_free),
                              g_string_chunk_new(1 << 16), g_string_new(NULL), g_string_new(NULL)};
    return legend;
}

void legend_destroy(struct legend *legend)
{
    g_ptr_array_unref(legend->list);
    g_hash_table_destroy(legend->entries);
    g_string_chunk_free(legend->texts);
    g_string_free(legend->shown, TRUE);
    g_string_free(legend->mangled, TRUE);
    g_free(legend);
}

int64_t legend_agent_id(const char *type, int32_t number)
{
    return (int64_t)((uint64_t)g_str_hash(type) << 32 | (uint32_t)number);
}

static int64_t id_of(const struct event *info)
{
    switch (info->type) {
    case EVENT_rocm_info_thread:
        return info->tid;
    case EVENT_rocm_info_agent:
        return legend_agent_id(info->agent_type, info->agent);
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

static void enter(struct legend *legend, const struct event *info, int32_t pid)
{
    struct place place = {info->run, pid, info->type, 0, id_of(info)};
    struct entry *entry = place_table_get(legend->entries, &place, sizeof *entry);
    entry->info = entry->info ? entry->info : info;
}

static const char *add_piece(GString *whole, const char *piece, bool is_first)
{
    if (is_first)
        g_string_truncate(whole, 0);
    if (legend_is_given(piece))
        g_string_append(whole, piece);
    return whole->len ? whole->str : EVENT_NO_TEXT;
}

void legend_add(struct legend *legend, const struct event *info)
{
    struct event whole = *info;
    if (info->type == EVENT_rocm_info_kernel_symbol) {
        whole.display_name = add_piece(legend->shown, info->display_name, info->piece == 1);
        whole.kernel_name = add_piece(legend->mangled, info->kernel_name, info->piece == 1);
        whole.name = legend->shown->len ? whole.display_name : whole.kernel_name;
        if (info->piece < info->pieces)
            return;
    }
    event_keep_texts(&whole, legend->texts);
    struct event *kept = g_memdup2(&whole, sizeof whole);
    g_ptr_array_add(legend->list, kept);
    if (has_process(kept->type))
        enter(legend, kept, kept->pid);
    if (kept->type != EVENT_rocm_info_process && kept->type != EVENT_rocm_info_thread)
        enter(legend, kept, ANY_PROCESS);
}

const GPtrArray *legend_list(const struct legend *legend)
{
    return legend->list;
}

const struct event *legend_find(const struct legend *legend, enum event_type type,
                                const struct event *user, int64_t id)
{
    struct place place = {user->run, has_process(type) ? user->pid : ANY_PROCESS, type, 0, id};
    const struct entry *entry = g_hash_table_lookup(legend->entries, &place);
    if (!entry) {
        place.pid = ANY_PROCESS;
        entry = g_hash_table_lookup(legend->entries, &place);
    }
    return entry ? entry->info : NULL;
}
