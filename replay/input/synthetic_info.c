#include "replay/input/synthetic_info.h"

#include "replay/base/hash.h"
#include "replay/base/numbers.h"
#include "replay/model/entity_key.h"

enum {
    /* Past this many processes, threads, agents, queues and streams, the last get no info event. */
    SYNTHETIC_INFO_MAX = 1 << 15,
    RECENT = 256,
};

/* The kinds of entity, in the order of their info events. 0 is none, as in a zeroed cache. */
enum {
    KIND_PROCESS = 1,
    KIND_AGENT,
    KIND_QUEUE,
    KIND_THREAD,
    KIND_STREAM
};

static const enum event_type entity_types[] = {
    [KIND_PROCESS] = EVENT_rocm_info_process, [KIND_AGENT] = EVENT_rocm_info_agent,
    [KIND_QUEUE] = EVENT_rocm_info_queue,     [KIND_THREAD] = EVENT_rocm_info_thread,
    [KIND_STREAM] = EVENT_rocm_info_stream,
};

struct synthetic_info {
    GTree *descriptions;              /* Owned, with its keys and its values, which are events. */
    GStringChunk *texts;              /* Owned; for those events. */
    GTree *entities;                  /* Owned, with its keys. */
    struct entity_key recent[RECENT]; /* A cache that saves most insertions. */
};

static int compare(const void *left, const void *right, void *context G_GNUC_UNUSED)
{
    const struct entity_key *a = left;
    const struct entity_key *b = right;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->pid != b->pid)
        return a->pid < b->pid ? -1 : 1;
    return ORDER(a->number, b->number);
}

struct synthetic_info *synthetic_info_create(void)
{
    struct synthetic_info *info = g_new0(struct synthetic_info, 1);
    info->entities = g_tree_new_full(compare, NULL, g_free, NULL);
    info->descriptions = g_tree_new_full(compare, NULL, g_free, g_free);
    info->texts = g_string_chunk_new(256);
    return info;
}

void synthetic_info_destroy(struct synthetic_info *info)
{
    if (!info)
        return;
    g_tree_destroy(info->entities);
    g_tree_destroy(info->descriptions);
    g_string_chunk_free(info->texts);
    g_free(info);
}

/* At the limit the largest key goes, so the result does not depend on the number of workers. */
static void add_entity(struct synthetic_info *info, const struct entity_key *entity)
{
    g_tree_insert(info->entities, g_memdup2(entity, sizeof *entity), NULL);
    if (g_tree_nnodes(info->entities) > SYNTHETIC_INFO_MAX)
        g_tree_remove(info->entities, g_tree_node_key(g_tree_node_last(info->entities)));
}

static inline void note(struct synthetic_info *info, int kind, int32_t pid, int64_t number)
{
    struct entity_key entity = {.pid = pid, .kind = kind, .number = number};
    uint64_t hash = hash_number((uint64_t)pid * 8 + (uint64_t)kind, (uint64_t)number * 0x10001);
    struct entity_key *recent = &info->recent[(hash >> 32) % RECENT];
    if (number == EVENT_UNKNOWN || compare(recent, &entity, NULL) == 0)
        return;
    *recent = entity;
    add_entity(info, &entity);
}

void synthetic_info_note(struct synthetic_info *info, const struct event *event)
{
    note(info, KIND_PROCESS, event->pid, event->pid);
    note(info, KIND_THREAD, event->pid, event->tid);
    if (!event_starts_on_gpu(event->type))
        return;
    note(info, KIND_AGENT, event->pid, event->agent);
    note(info, KIND_QUEUE, event->pid, event->queue_id);
    note(info, KIND_STREAM, event->pid, event->stream_id);
}

void synthetic_info_describe(struct synthetic_info *info, const struct event *event)
{
    struct entity_key key = {.pid = event->pid, .kind = KIND_PROCESS, .number = event->pid};
    if (event->type == EVENT_rocm_info_thread)
        key = (struct entity_key){.pid = event->pid, .kind = KIND_THREAD, .number = event->tid};
    else if (event->type == EVENT_rocm_info_agent)
        key = (struct entity_key){.kind = KIND_AGENT, .number = event->agent};
    if (g_tree_nnodes(info->descriptions) == SYNTHETIC_INFO_MAX ||
        g_tree_lookup(info->descriptions, &key))
        return;
    struct event *copy = g_memdup2(event, sizeof *event);
    event_keep_texts(copy, info->texts);
    g_tree_insert(info->descriptions, g_memdup2(&key, sizeof key), copy);
}

/* Only the fields of the event's type are stored, so one event can carry the number in all. */
static struct event info_event(const struct synthetic_info *info, const struct entity_key *entity,
                               uint32_t run)
{
    struct entity_key key = *entity;
    key.pid = key.kind == KIND_AGENT ? 0 : key.pid;
    struct event *described = info ? g_tree_lookup(info->descriptions, &key) : NULL;
    if (described) {
        described->pid = entity->pid;
        return *described;
    }
    struct event event = {
        .type = entity_types[entity->kind], .run = run, .pid = entity->pid, .name = ""};
    event.tid = event.queue_id = event.stream_id = entity->number;
    event.agent = (int32_t)entity->number;
    if (entity->kind == KIND_PROCESS) {
        event.ppid = EVENT_UNKNOWN;
        event.command = "";
    } else {
        event.agent_type = "GPU";
        event.product_name = event.vendor_name = "";
        event.absolute_index = event.logical_index = EVENT_UNKNOWN;
    }
    return event;
}

int synthetic_info_store(struct synthetic_info *const *infos, const struct load *load,
                         unsigned task, const char *writer, const char *schema_version,
                         struct error *error)
{
    struct synthetic_info *all = synthetic_info_create();
    for (unsigned i = 0; i < load->workers; i++) {
        GTreeNode *node = infos[i] ? g_tree_node_first(infos[i]->entities) : NULL;
        for (; node; node = g_tree_node_next(node))
            add_entity(all, g_tree_node_key(node));
    }
    struct event_sink *sink = load->sinks[0];
    struct event event = {.type = EVENT_rocm_info_run,
                          .run = load->run,
                          .guid = "",
                          .writer = writer,
                          .schema_version = schema_version};
    event_sink_begin(sink, task);
    int status = event_sink_take(sink, &event, error);
    for (GTreeNode *node = g_tree_node_first(all->entities); node && status == 0;
         node = g_tree_node_next(node)) {
        event = info_event(infos[0], g_tree_node_key(node), load->run);
        status = event_sink_take(sink, &event, error);
    }
    synthetic_info_destroy(all);
    return status < 0 ? -1 : event_sink_end(sink, error);
}
