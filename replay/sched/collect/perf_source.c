#include "replay/sched/collect/perf_source.h"

#include <sys/utsname.h>

#include "replay/sched/collect/procfs.h"
#include "replay/sched/collect/sleep_probe.h"

enum {
    /*
     * In a virtual machine a sample can cost 30 us, which sets how short this may be. It is no
     * multiple of the kernel's tick, so that samples do not fall in step with that.
     */
    SAMPLE_PERIOD_NS = 4300000,
    CALL_CHAIN_MAX = 32,
    LOOP_SIZE_MAX = 256,
    /* These bound the cost of reading /proc when threads switch very often. */
    SYSCALLS_PER_TICK = 4,
    READINGS_MAX = 64,
    /* A major fault is reported when it is over. Its sleep ended at most this long before. */
    FAULT_TAIL_NS = 1000000,
};

/* The events of the rings, in the order in which they are added. */
enum {
    EVENT_CPU_CLOCK,
    EVENT_MAJOR_FAULT,
    EVENT_SYSCALL_ENTRY,
    EVENT_SYSCALL_EXIT,
};

/*
 * What /proc says is about the present, and the records are some milliseconds behind. So a reading
 * is written only after the records have caught up, and have shown that nothing changed before it.
 */
struct sleep_reading {
    int32_t tid, pid, trace_tid;
    uint64_t sleep_ns;
    uint64_t read_ns; /* 0 until it has been read. */
    struct sleep_facts facts;
};

struct perf_source {
    struct watched_job *job;
    struct symbolizer *symbolizer;
    struct perf_rings *rings;
    bool traces_syscalls;
    const struct tep_format_field *kernel_tid, *syscall_number, *syscall_arguments;
    struct sleep_probe probe;
    GArray *readings;
    GPtrArray *unread; /* The sleeping threads whose system calls have yet to be read. */
    uint64_t lost;
};

struct task_record {
    int32_t pid, parent_pid, tid, parent_tid;
};

struct comm_record {
    int32_t pid, tid;
    char name[];
};

struct mmap2_record {
    int32_t pid, tid;
    uint64_t start, size, offset, device, inode, generation;
    uint32_t protection, flags;
    char path[];
};

static int add_syscall_events(struct perf_source *source, struct tracefs *tracefs,
                              struct error *error)
{
    struct tep_event *entry = tracefs_find(tracefs, "raw_syscalls", "sys_enter");
    struct tep_event *leave = tracefs_find(tracefs, "raw_syscalls", "sys_exit");
    if (!entry || !leave || perf_rings_add(source->rings, tracepoint_settings(entry), error) < 0 ||
        perf_rings_add(source->rings, tracepoint_settings(leave), error) < 0)
        return fail(error, "cannot use the tracepoints raw_syscalls:*");
    source->kernel_tid = tep_find_common_field(entry, "common_pid");
    source->syscall_number = tep_find_field(entry, "id");
    source->syscall_arguments = tep_find_field(entry, "args");
    return 0;
}

static int add_events(struct perf_source *source, struct tracefs *tracefs, struct error *error)
{
    struct utsname system;
    if (uname(&system) == 0 && strverscmp(system.release, "4.17") < 0)
        return fail(error, "Linux before 4.17 does not tell preempted threads from blocked ones");
    struct perf_event_attr clock = {
        PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = SAMPLE_PERIOD_NS,
        .sample_type = PERF_SAMPLE_CALLCHAIN,
        .sample_max_stack = CALL_CHAIN_MAX,
        .exclude_kernel = !tracefs,
        .exclude_callchain_kernel = 1,
        .context_switch = 1,
        .task = 1,
        .comm = 1,
        .comm_exec = 1,
        .mmap = 1,
        .mmap2 = 1,
    };
    struct perf_event_attr faults = {PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS_MAJ,
                                     .sample_period = 1, .exclude_kernel = 1};
    if (perf_rings_add(source->rings, clock, error) < 0 ||
        perf_rings_add(source->rings, faults, error) < 0)
        return -1;
    return tracefs ? add_syscall_events(source, tracefs, error) : 0;
}

static void reading_clear(void *reading)
{
    g_free(((struct sleep_reading *)reading)->facts.file);
}

struct perf_source *perf_source_open(struct watched_job *job, struct symbolizer *symbolizer,
                                     struct tracefs *tracefs, int epoll, struct error *error)
{
    struct perf_source *source = g_new(struct perf_source, 1);
    *source =
        (struct perf_source){job, symbolizer, perf_rings_create(false, epoll), tracefs != NULL,
                             .readings = g_array_new(FALSE, FALSE, sizeof(struct sleep_reading))};
    source->unread = g_ptr_array_new();
    g_array_set_clear_func(source->readings, reading_clear);
    if (add_events(source, tracefs, error) < 0)
        g_clear_pointer(&source, perf_source_close);
    return source;
}

void perf_source_close(struct perf_source *source)
{
    if (!source)
        return;
    perf_rings_destroy(source->rings);
    sleep_probe_clear(&source->probe);
    g_array_unref(source->readings);
    g_ptr_array_unref(source->unread);
    g_free(source);
}

static struct sleep_reading *reading_at(const struct perf_source *source, unsigned index)
{
    return &g_array_index(source->readings, struct sleep_reading, index);
}

/*
 * Something happened at `time_ns` that makes later readings wrong: the thread `tid` woke, or the
 * process `pid` closed a descriptor, or any of them if that is -1. If both ids are 0, records were
 * lost. A system call that was traced stays certain.
 */
static void invalidate_readings(struct perf_source *source, int32_t tid, int32_t pid,
                                int descriptor, uint64_t time_ns)
{
    for (unsigned i = 0; i < source->readings->len; i++) {
        struct sleep_reading *reading = reading_at(source, i);
        if ((tid && tid != reading->tid) || (pid && pid != reading->pid) ||
            (descriptor >= 0 && descriptor != reading->facts.descriptor) ||
            (reading->read_ns && reading->read_ns < time_ns))
            continue;
        g_free(reading->facts.file);
        reading->facts = (struct sleep_facts){
            source->traces_syscalls ? reading->facts.syscall : NULL, .descriptor = -1};
    }
}

static struct sleep_reading reading_of(const struct watched_thread *thread)
{
    return (struct sleep_reading){thread->tid, thread->process->pid, thread->trace_tid,
                                  .sleep_ns = thread->since_ns};
}

static void on_switch_out(struct perf_source *source, struct watched_thread *thread,
                          const struct perf_record *record)
{
    struct traced_thread *traced = &thread->traced;
    if (thread->state == SCHED_blocked)
        g_ptr_array_remove_fast(source->unread, thread);
    bool is_preempted = record->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
    job_set_state(source->job, thread, is_preempted ? SCHED_preempted : SCHED_blocked, record->cpu,
                  record->time_ns);
    if (is_preempted)
        return;
    traced->sleep = (struct window){record->time_ns, 0};
    if (!source->traces_syscalls)
        g_ptr_array_add(source->unread, thread);
    traced->is_sleep_in_call = traced->syscall;
    if (!traced->syscall)
        return;
    struct sleep_reading reading = reading_of(thread);
    reading.facts = (struct sleep_facts){traced->syscall, .descriptor = traced->descriptor};
    if (traced->descriptor >= 0 && source->readings->len < READINGS_MAX)
        g_array_append_val(source->readings, reading);
    else
        sleep_facts_write(&reading.facts, source->job, thread->trace_tid, record->time_ns);
}

/* Any record shows that its thread is on the CPU, even if the record of the switch was lost. */
static void on_running(struct perf_source *source, struct watched_thread *thread,
                       const struct perf_record *record)
{
    if (thread->state == SCHED_running)
        return;
    if (thread->state == SCHED_blocked) {
        thread->traced.sleep.last_ns = record->time_ns;
        if (!source->traces_syscalls && !g_ptr_array_remove_fast(source->unread, thread))
            invalidate_readings(source, thread->tid, 0, -1, record->time_ns);
    }
    if (thread->state == SCHED_preempted) {
        thread->traced.off_cpu_ns += record->time_ns - thread->since_ns;
    } else {
        thread->traced.sampled_ns = record->time_ns;
        thread->traced.sampled_address = 0;
        thread->traced.off_cpu_ns = 0;
    }
    /* Only the node's tracepoints show when a sleep ended and a wait for the CPU began. */
    if (thread->state == SCHED_preempted ||
        (thread->state == SCHED_blocked && source->traces_syscalls))
        job_write_throttling(source->job, thread,
                             (struct window){thread->since_ns, record->time_ns});
    job_set_state(source->job, thread, SCHED_running, record->cpu, record->time_ns);
}

static void on_syscall(struct perf_source *source, struct watched_thread *thread,
                       const struct perf_record *record)
{
    if (!thread->trace_tid) {
        thread->trace_tid = (int32_t)tracepoint_number(record, source->kernel_tid);
        job_write_identity(source->job, thread, thread->born_ns);
    }
    thread->traced.syscall = NULL;
    if (record->event == EVENT_SYSCALL_EXIT)
        return;
    const struct syscall_info *call =
        syscall_lookup(&source->job->syscalls, tracepoint_number(record, source->syscall_number));
    int first = (int)tracepoint_number(record, source->syscall_arguments);
    thread->traced.syscall = call;
    thread->traced.descriptor = call->takes_file ? first : -1;
    if (call->replaces_file)
        invalidate_readings(source, 0, thread->process->pid,
                            g_str_equal(call->name, "close") ? first : -1, record->time_ns);
}

/*
 * A sample stands for the time on a CPU since the one before, and its event is at the start of that
 * time. Without root the kernel drops samples of its own code. Their time stays unnamed, unless
 * only a few are missing and the thread is still in the same loop.
 */
static void place_sample(const struct perf_source *source, struct watched_thread *thread,
                         uint64_t address, struct linux_event *sample)
{
    struct traced_thread *traced = &thread->traced;
    uint64_t time_ns = sample->time;
    uint64_t run_ns = time_ns - traced->sampled_ns - traced->off_cpu_ns;
    bool is_same_loop = address - traced->sampled_address + LOOP_SIZE_MAX < 2 * LOOP_SIZE_MAX;
    unsigned periods = source->traces_syscalls || is_same_loop ? 4 : 1;
    bool is_next = run_ns < periods * SAMPLE_PERIOD_NS + SAMPLE_PERIOD_NS / 2;
    sample->time = is_next ? traced->sampled_ns : MAX(time_ns - SAMPLE_PERIOD_NS, thread->since_ns);
    sample->period_ns = is_next ? run_ns : time_ns - sample->time;
    traced->sampled_ns = time_ns;
    traced->sampled_address = address;
    traced->off_cpu_ns = 0;
}

static void on_cpu_sample(struct perf_source *source, struct watched_thread *thread,
                          const struct perf_record *record)
{
    /* The chain's length comes first, and then a mark for user mode. */
    const uint64_t *chain = record->body;
    struct watched_process *process = thread->process;
    struct linux_event sample = {LINUX_sample, record->time_ns, thread->trace_tid,
                                 .cpu = record->cpu};
    struct sampled_code code = {0};
    place_sample(source, thread, record->address, &sample);
    if (thread->traced.syscall) {
        sample.function = thread->traced.syscall->name;
        sample.library = "kernel";
    } else {
        code = symbolizer_locate(source->symbolizer, &process->space, process->proc_id,
                                 process->vpid, chain[0] > 1 ? chain + 2 : &record->address,
                                 chain[0] > 1 ? chain[0] - 1 : 1);
    }
    if (sample.tid)
        event_spool_add(&source->job->spool, &sample, &code);
}

static void on_major_fault(struct perf_source *source, struct watched_thread *thread,
                           uint64_t time_ns)
{
    struct traced_thread *traced = &thread->traced;
    if (!traced->is_sleep_in_call && time_ns - traced->sleep.last_ns < FAULT_TAIL_NS)
        job_write(source->job, thread,
                  (struct linux_event){LINUX_sleep, traced->sleep.first_ns, .is_major_fault = 1});
    traced->sleep = (struct window){0};
}

static void on_fork(struct perf_source *source, const struct watched_thread *parent,
                    const struct perf_record *record)
{
    struct watched_job *job = source->job;
    const struct task_record *fork = record->body;
    struct watched_thread *earlier = job_find_thread(job, fork->tid);
    if (fork->tid <= 0 || earlier == parent)
        return;
    /* It is there already if the exit of a thread with this id was lost, or a search found it. */
    if (earlier) {
        g_ptr_array_remove_fast(source->unread, earlier);
        job_end_thread(job, earlier, record->time_ns);
    }
    struct watched_thread *child = job_thread(job, fork->pid, fork->tid, record->time_ns);
    g_strlcpy(child->name, parent->name, sizeof child->name);
    if (child->process != parent->process) {
        address_space_clear(&child->process->space);
        child->process->space = address_space_copy(&parent->process->space);
        child->process->quota = parent->process->quota;
    }
    job_write_identity(job, child, record->time_ns);
}

static void on_comm(struct watched_job *job, const struct perf_record *record)
{
    const struct comm_record *comm = record->body;
    struct watched_thread *thread = job_find_thread(job, comm->tid);
    if (!thread)
        return;
    if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
        address_space_clear(&thread->process->space);
        thread->refresh_ns = MIN(thread->refresh_ns, record->time_ns);
        g_array_append_val(job->due, thread->tid);
    }
    g_strlcpy(thread->name, comm->name, sizeof thread->name);
    job_write_identity(job, thread, record->time_ns);
}

static void forget_state(void *tid G_GNUC_UNUSED, void *item, void *unused G_GNUC_UNUSED)
{
    struct watched_thread *thread = item;
    thread->state = SCHED_unknown;
    thread->traced = (struct traced_thread){0};
}

static void on_loss(struct perf_source *source, const struct perf_record *record)
{
    struct linux_event event = {LINUX_lost, record->time_ns, .cpu = record->cpu,
                                .duration_ns = record->lost_until_ns - record->time_ns};
    event_spool_add(&source->job->spool, &event, NULL);
    source->lost += record->lost_count;
    invalidate_readings(source, 0, 0, -1, record->time_ns);
    g_ptr_array_set_size(source->unread, 0);
    g_hash_table_foreach(source->job->threads, forget_state, NULL);
}

static void on_record(const struct perf_record *record, void *context)
{
    struct perf_source *source = context;
    uint32_t type = record->header.type;
    if (type == PERF_RECORD_LOST)
        on_loss(source, record);
    if (record->tid <= 0)
        return;
    struct watched_thread *thread =
        job_thread(source->job, record->pid, record->tid, record->time_ns);
    if (type == PERF_RECORD_SWITCH && record->header.misc & PERF_RECORD_MISC_SWITCH_OUT) {
        on_switch_out(source, thread, record);
        return;
    }
    if (type == PERF_RECORD_COMM)
        on_comm(source->job, record);
    on_running(source, thread, record);
    if (type == PERF_RECORD_FORK) {
        on_fork(source, thread, record);
    } else if (type == PERF_RECORD_EXIT) {
        invalidate_readings(source, thread->tid, 0, -1, record->time_ns);
        job_end_thread(source->job, thread, record->time_ns);
    } else if (type == PERF_RECORD_MMAP2) {
        const struct mmap2_record *map = record->body;
        symbolizer_map(source->symbolizer, &thread->process->space, map->start, map->size,
                       map->offset, map->inode, map->path);
    } else if (type == PERF_RECORD_SAMPLE && record->event == EVENT_CPU_CLOCK) {
        on_cpu_sample(source, thread, record);
    } else if (type == PERF_RECORD_SAMPLE && record->event == EVENT_MAJOR_FAULT) {
        on_major_fault(source, thread, record->time_ns);
    } else if (type == PERF_RECORD_SAMPLE && source->traces_syscalls) {
        on_syscall(source, thread, record);
    }
}

uint64_t perf_source_drain(struct perf_source *source, uint64_t now_ns)
{
    source->lost = 0;
    perf_rings_drain(source->rings, now_ns, on_record, source);
    for (unsigned i = source->readings->len; i-- > 0;) {
        struct sleep_reading *reading = reading_at(source, i);
        if (!reading->read_ns)
            continue;
        sleep_facts_write(&reading->facts, source->job, reading->trace_tid, reading->sleep_ns);
        g_array_remove_index_fast(source->readings, i);
    }
    return source->lost;
}

static void read_syscall(struct perf_source *source, struct watched_thread *thread)
{
    char text[256];
    struct sleep_reading reading = reading_of(thread);
    if (procfs_reread(job_syscall_file(thread), text, sizeof text) &&
        sleep_facts_parse(&reading.facts, source->job, text) && reading.facts.syscall) {
        thread->traced.is_sleep_in_call = true;
        g_array_append_val(source->readings, reading);
    }
}

void perf_source_read_sleeps(struct perf_source *source)
{
    GPtrArray *unread = source->unread;
    if (unread->len > SYSCALLS_PER_TICK)
        g_ptr_array_sort(unread, job_thread_compare);
    for (unsigned i = 0, left = SYSCALLS_PER_TICK; left > 0 && i < unread->len;) {
        const struct watched_thread *thread = unread->pdata[i];
        left -= thread->proc_id != 0;
        if (thread->proc_id)
            read_syscall(source, g_ptr_array_remove_index(unread, i));
        else
            i++;
    }
    for (unsigned i = 0; i < source->readings->len; i++) {
        struct sleep_reading *reading = reading_at(source, i);
        const struct watched_thread *thread = job_find_thread(source->job, reading->tid);
        if (thread)
            sleep_probe_name_file(&source->probe, source->job, thread, &reading->facts);
        reading->read_ns = job_now_ns();
    }
}
