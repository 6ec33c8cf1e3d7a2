#include "replay/input/roster.h"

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

struct roster {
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

struct roster *roster_create(void)
{
    struct roster *roster = g_new0(struct roster, 1);
    roster->members = g_tree_new_full(compare, NULL, g_free, NULL);
    return roster;
}

void roster_destroy(struct roster *roster)
{
    if (!roster)
        return;
    g_tree_destroy(roster->members);
    g_free(roster);
}

/* The least members stay, so it does not matter which worker met which. */
static void enrol(struct roster *roster, const struct member *member)
{
    g_tree_insert(roster->members, g_memdup2(member, sizeof *member), NULL);
    if (g_tree_nnodes(roster->members) > ROSTER_MAX)
        g_tree_remove(roster->members, g_tree_node_key(g_tree_node_last(roster->members)));
}

static inline void note(struct roster *roster, enum role role, int32_t pid, int64_t number)
{
    struct member member = {role, pid, number};
    uint64_t hash = hash_number((uint64_t)pid * 8 + role, (uint64_t)number * 0x10001);
    struct member *recent = &roster->recent[(hash >> 32) % RECENT];
    if (number == EVENT_UNKNOWN || compare(recent, &member, NULL) == 0)
        return;
    *recent = member;
    enrol(roster, &member);
}

void roster_note(struct roster *roster, const struct event *event)
{
    note(roster, ROLE_PROCESS, event->pid, event->pid);
    note(roster, ROLE_THREAD, event->pid, event->tid);
    if (!event_starts_on_gpu(event->type))
        return;
    note(roster, ROLE_AGENT, event->pid, event->agent);
    note(roster, ROLE_QUEUE, event->pid, event->queue_id);
    note(roster, ROLE_STREAM, event->pid, event->stream_id);
}

static void add_all(struct roster *whole, const struct roster *part)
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

int roster_store(struct roster *const *rosters, const struct load *load, unsigned task,
                 const char *writer, const char *schema_version, struct error *error)
{
    struct roster *all = roster_create();
    for (unsigned i = 0; i < load->workers; i++) {
        if (rosters[i])
            add_all(all, rosters[i]);
    }
    struct intake *intake = load->intakes[0];
    struct event event = {.type = EVENT_rocm_info_run, .run = load->run};
    event.guid = "";
    event.writer = writer;
    event.schema_version = schema_version;
    intake_begin(intake, task);
    int status = intake_take(intake, &event, error);
    for (GTreeNode *node = g_tree_node_first(all->members); node && status == 0;
         node = g_tree_node_next(node)) {
        describe(g_tree_node_key(node), &event);
        status = intake_take(intake, &event, error);
    }
    roster_destroy(all);
    return status < 0 ? -1 : intake_end(intake, error);
}
