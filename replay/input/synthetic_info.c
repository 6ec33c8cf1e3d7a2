#include "replay/input/synthetic_info.h"

#include "replay/base/hash.h"

enum {
    RECENT = 256
};

enum role {
    ROLE_PROCESS = 1,
    ROLE_AGENT,
    ROLE_QUEUE,
    ROLE_THREAD,
    ROLE_STREAM,
};

struct member {
    enum role role;
    int32_t pid;
    int64_t number;
};

struct synthetic_info {
    GTree *members; /* Owned, with its keys. */
    struct member recent[RECENT];
};

static int compare(const void *left, const void *right, void *context G_GNUC_UNUSED)
{
    const struct member *a = left;
    const struct member *b = right;
    if (a->role != b->role)
        return a->role < b->role ? -1 : 1;
    if (a->pid != b->pid)
        return a->pid < b->pid ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

struct synthetic_info *synthetic_info_create(void)
{
    struct synthetic_info *info = g_new0(struct synthetic_info, 1);
    info->members = g_tree_new_full(compare, NULL, g_free, NULL);
    return info;
}

void synthetic_info_destroy(struct synthetic_info *info)
{
    if (!info)
        return;
    g_tree_destroy(info->members);
    g_free(info);
}

/* The least members stay, so it does not matter which worker met which. */
static void enrol(struct synthetic_info *info, const struct member *member)
{
    g_tree_insert(info->members, g_memdup2(member, sizeof *member), NULL);
    if (g_tree_nnodes(info->members) > SYNTHETIC_INFO_MAX)
        g_tree_remove(info->members, g_tree_node_key(g_tree_node_last(info->members)));
}

static inline void note(struct synthetic_info *info, enum role role, int32_t pid, int64_t number)
{
    struct member member = {role, pid, number};
    uint64_t hash = hash_number((uint64_t)pid * 8 + role, (uint64_t)number * 0x10001);
    struct member *recent = &info->recent[(hash >> 32) % RECENT];
    if (number == EVENT_UNKNOWN || compare(recent, &member, NULL) == 0)
        return;
    *recent = member;
    enrol(info, &member);
}

void synthetic_info_note(struct synthetic_info *info, const struct event *event)
{
    note(info, ROLE_PROCESS, event->pid, event->pid);
    note(info, ROLE_THREAD, event->pid, event->tid);
    if (!event_starts_on_gpu(event->type))
        return;
    note(info, ROLE_AGENT, event->pid, event->agent);
    note(info, ROLE_QUEUE, event->pid, event->queue_id);
    note(info, ROLE_STREAM, event->pid, event->stream_id);
}

static void add_all(struct synthetic_info *whole, const struct synthetic_info *part)
{
    for (GTreeNode *node = g_tree_node_first(part->members); node; node = g_tree_node_next(node))
        enrol(whole, g_tree_node_key(node));
}

static void describe(const struct member *member, struct event *event)
{
    event->pid = member->pid;
    event->name = "";
    switch (member->role) {
    case ROLE_PROCESS:
        event->type = EVENT_rocm_info_process;
        event->ppid = EVENT_UNKNOWN;
        event->command = "";
        break;
    case ROLE_AGENT:
        event->type = EVENT_rocm_info_agent;
        event->agent = (int32_t)member->number;
        event->agent_type = "GPU";
        event->product_name = event->vendor_name = "";
        event->absolute_index = event->logical_index = EVENT_UNKNOWN;
        break;
    case ROLE_QUEUE:
        event->type = EVENT_rocm_info_queue;
        event->queue_id = member->number;
        break;
    case ROLE_THREAD:
        event->type = EVENT_rocm_info_thread;
        event->tid = member->number;
        break;
    case ROLE_STREAM:
        event->type = EVENT_rocm_info_stream;
        event->stream_id = member->number;
        break;
    }
}

int synthetic_info_store(struct synthetic_info *const *infos, const struct load *load,
                         unsigned task, const char *writer, const char *schema_version,
                         struct error *error)
{
    struct synthetic_info *all = synthetic_info_create();
    for (unsigned i = 0; i < load->workers; i++) {
        if (infos[i])
            add_all(all, infos[i]);
    }
    struct event_sink *sink = load->sinks[0];
    struct event event = {.type = EVENT_rocm_info_run, .run = load->run};
    event.guid = "";
    event.writer = writer;
    event.schema_version = schema_version;
    event_sink_begin(sink, task);
    int status = event_sink_take(sink, &event, error);
    for (GTreeNode *node = g_tree_node_first(all->members); node && status == 0;
         node = g_tree_node_next(node)) {
        describe(g_tree_node_key(node), &event);
        status = event_sink_take(sink, &event, error);
    }
    synthetic_info_destroy(all);
    return status < 0 ? -1 : event_sink_end(sink, error);
}
