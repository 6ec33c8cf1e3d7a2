#include "replay/sched/collect/sleep_probe.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "replay/clock/machine.h"

enum {
    /* Listing the job's open files takes at most one part in this many of a CPU. */
    LISTING_SHARE = 200
};

struct file_holder {
    int32_t pid, proc_id;
    int descriptor;
};

struct descriptor_path {
    char text[48];
};

static struct descriptor_path descriptor_path(int32_t proc_id, int descriptor)
{
    struct descriptor_path path;
    g_snprintf(path.text, sizeof path.text, "/proc/%d/fd/%d", proc_id, descriptor);
    return path;
}

void sleep_probe_clear(struct sleep_probe *probe)
{
    g_clear_pointer(&probe->holders, g_hash_table_destroy);
}

bool sleep_facts_parse(struct sleep_facts *facts, struct watched_job *job, const char *text)
{
    char *rest;
    long number = strtol(text, &rest, 10);
    *facts = (struct sleep_facts){.descriptor = -1};
    if (rest != text && number >= 0)
        facts->syscall = syscall_lookup(&job->syscalls, number);
    if (facts->syscall && facts->syscall->takes_file)
        facts->descriptor = (int)strtoull(rest, NULL, 16);
    return rest != text;
}

static void list_files(void *pid G_GNUC_UNUSED, void *item, void *holders)
{
    const struct watched_process *process = item;
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", process->proc_id);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
        struct file_holder holder = {process->pid, process->proc_id, (int)strtol(entry, NULL, 10)};
        char *name =
            g_file_read_link(descriptor_path(holder.proc_id, holder.descriptor).text, NULL);
        GArray *list = name ? g_hash_table_lookup(holders, name) : NULL;
        if (name && !list) {
            list = g_array_new(FALSE, FALSE, sizeof holder);
            g_hash_table_insert(holders, g_steal_pointer(&name), list);
        }
        if (list)
            g_array_append_val(list, holder);
        g_free(name);
    }
}

static void update_holders(struct sleep_probe *probe, const struct watched_job *job)
{
    if (probe->holders && job_now_ns() < probe->stale_ns)
        return;
    int64_t before_ns = machine_now_ns(CLOCK_THREAD_CPUTIME_ID);
    sleep_probe_clear(probe);
    probe->holders =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    g_hash_table_foreach(job->processes, list_files, probe->holders);
    uint64_t cost_ns = (uint64_t)(machine_now_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns);
    probe->stale_ns = job_now_ns() + LISTING_SHARE * cost_ns;
}

/* The link's own permissions say whether the file is open for reading or for writing. */
static mode_t access_mode(int32_t proc_id, int descriptor)
{
    struct stat status;
    bool exists = lstat(descriptor_path(proc_id, descriptor).text, &status) == 0;
    return exists ? status.st_mode & (S_IRUSR | S_IWUSR) : 0;
}

/* A process often keeps both ends of its own pipe, so it does not count as its own peer. */
static int32_t find_peer(struct sleep_probe *probe, const struct watched_job *job,
                         const struct watched_thread *thread, const struct sleep_facts *facts)
{
    update_holders(probe, job);
    const GArray *holders = g_hash_table_lookup(probe->holders, facts->file);
    mode_t other_end = access_mode(thread->proc_id, facts->descriptor) ^ (S_IRUSR | S_IWUSR);
    int32_t peer = 0;
    for (unsigned i = 0; holders && i < holders->len; i++) {
        const struct file_holder *holder = &g_array_index(holders, struct file_holder, i);
        if (holder->pid == thread->process->pid || holder->pid == peer ||
            !(access_mode(holder->proc_id, holder->descriptor) & other_end))
            continue;
        if (peer)
            return 0;
        peer = holder->pid;
    }
    return peer;
}

void sleep_probe_name_file(struct sleep_probe *probe, const struct watched_job *job,
                           const struct watched_thread *thread, struct sleep_facts *facts)
{
    if (facts->descriptor < 0 || !thread->proc_id)
        return;
    struct descriptor_path path = descriptor_path(thread->proc_id, facts->descriptor);
    facts->file = g_file_read_link(path.text, NULL);
    /* The thread may be waiting for a slow file server, which we must not ask too. */
    struct statx status;
    if (facts->file && statx(AT_FDCWD, path.text, AT_STATX_DONT_SYNC, STATX_TYPE, &status) == 0 &&
        S_ISFIFO(status.stx_mode))
        facts->peer_pid = find_peer(probe, job, thread, facts);
}

void sleep_facts_write(struct sleep_facts *facts, struct watched_job *job, int32_t trace_tid,
                       uint64_t time_ns)
{
    struct linux_event event = {LINUX_sleep, time_ns, trace_tid, .file = facts->file};
    const struct watched_thread *peer = job_find_thread(job, facts->peer_pid);
    if (peer) {
        event.peer = peer->name;
        event.peer_pid = peer->tid;
        event.peer_tid = peer->process->threads == 1 ? peer->trace_tid : 0;
    }
    if (facts->syscall && trace_tid) {
        event.syscall = facts->syscall->name;
        event_spool_add(&job->spool, &event, NULL);
    }
    g_clear_pointer(&facts->file, g_free);
}
