/* The models of the scheduler and the matching of thread ids, driven by hand-made events. */
#include <inttypes.h>

#include "replay/sched/collect/perf_rings.h"
#include "replay/sched/job_model.h"
#include "replay/sched/kernel_model.h"
#include "replay/sched/linux_fields.h"

#define SWITCH(at, from, asleep, to, to_name)                                               \
    {                                                                                       \
        KERNEL_switch, .time_ns = at, .task.tid = (from), .other = {to, .name = (to_name)}, \
                       .is_asleep = (asleep)                                                \
    }

#define COLLECTED(rank, at, kind, ...)                                                      \
    {                                                                                       \
        KERNEL_collected, .time_ns = at, .part = (rank), .collected = &(struct linux_event) \
        {                                                                                   \
            LINUX_##kind, __VA_ARGS__                                                       \
        }                                                                                   \
    }
#define THREAD(rank, at, id, own_id, thread_name)                                             \
    COLLECTED(rank, at, thread, .tid = (id), .pid = (id), .vtid = (own_id), .vpid = (own_id), \
              .name = (thread_name))
#define STATE(rank, at, id, on_cpu, word) \
    COLLECTED(rank, at, state, .tid = (id), .cpu = (on_cpu), .state = (word))

struct written {
    uint32_t track;
    char *line;
};

static void keep(void *list, uint32_t track, uint64_t begin_ns, uint64_t end_ns,
                 const struct thread_state *state)
{
    g_autofree char *words = thread_state_words(state);
    struct written one = {track,
                          g_strdup_printf("%" PRIu64 "-%" PRIu64 " %s\n", begin_ns, end_ns, words)};
    g_array_append_val(list, one);
}

/* Returns the states of the profiler's thread 7, which made one call, a line for each. */
static char *states_of_thread(const struct kernel_event *events, size_t count, uint64_t call_ns)
{
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(struct written));
    struct tid_match match;
    struct task_table table;
    tid_match_init(&match);
    struct profiled_thread *thread = tid_match_thread(&match, 0);
    *thread = (struct profiled_thread){7, 7, .needed = {1, UINT64_MAX}};
    profiled_thread_add_call(thread, call_ns);
    task_table_init(&table, &match, keep, list);
    struct job_model *job = events->part ? job_model_create(&table) : NULL;
    for (size_t i = 0; i < count; i++) {
        if (job)
            job_model_apply(job, &events[i]);
        else
            kernel_model_apply(&table, &events[i]);
    }
    task_table_finish(&table);
    g_clear_pointer(&job, job_model_destroy);
    tid_match_finish(&match);

    GString *lines = g_string_new(NULL);
    for (unsigned i = 0; i < list->len; i++) {
        const struct written *one = &g_array_index(list, struct written, i);
        if (match.tracks->pdata[one->track])
            g_string_append(lines, one->line);
        g_free(one->line);
    }
    g_string_append(lines, sched_reason_keys[thread->reason]);
    tid_match_clear(&match);
    return g_string_free(lines, FALSE);
}

static void test_states(void)
{
    static const struct kernel_event events[] = {
        SWITCH(10, 0, false, 7, "trainer"),
        {KERNEL_syscall_entry, .time_ns = 15, .name = "read"},
        SWITCH(20, 7, true, 8, "loader"),
        {KERNEL_waking, .time_ns = 50, .task.tid = 7},
        SWITCH(60, 8, true, 7, "trainer"),
        {KERNEL_gap, .time_ns = 70, .is_loss = true, .until_ns = 90},
        SWITCH(100, 7, true, 0, "swapper"),
    };
    g_autofree char *lines = states_of_thread(events, G_N_ELEMENTS(events), 12);
    g_assert_cmpstr(lines, ==,
                    "10-20 running\n20-50 blocked in read, woken by loader\n"
                    "50-60 preempted by loader\n60-70 running\n"
                    "70-90 unknown: the system trace lost events\n90-100 running\nnot_covered");
    g_autofree char *mismatch = states_of_thread(events, G_N_ELEMENTS(events), 30);
    g_assert_cmpstr(mismatch, ==, "thread_mismatch");
}

/* Tasks 100 and 200 are both thread 7 in their own namespaces. */
static void test_namespaces(void)
{
    static const struct kernel_event events[] = {
        {KERNEL_namespace, .time_ns = 5, .task = {100, .vtid = 7, 7}, .level = 1},
        {KERNEL_namespace, .time_ns = 5, .task = {200, .vtid = 7, 7}, .level = 1},
        SWITCH(10, 0, false, 100, "first"),
        SWITCH(20, 100, false, 200, "second"),
        SWITCH(30, 200, false, 0, "swapper"),
    };
    g_autofree char *first = states_of_thread(events, G_N_ELEMENTS(events), 15);
    g_autofree char *second = states_of_thread(events, G_N_ELEMENTS(events), 25);
    g_assert_cmpstr(first, ==, "10-20 running\n20-30 preempted by second\nnot_covered");
    g_assert_cmpstr(second, ==, "20-30 running\nnot_covered");
}

/* Both ranks have a task 7, each in its own PID namespace. */
static void test_two_ranks(void)
{
    const struct kernel_event events[] = {
        COLLECTED(1, 1, begin, .pid_namespace = 11, .cpu_count = 8),
        COLLECTED(2, 1, begin, .pid_namespace = 12, .cpu_count = 8),
        THREAD(1, 2, 7, 7, "first"),
        THREAD(2, 2, 7, 7, "second"),
        COLLECTED(1, 2, affinity, .tid = 7, .cpus = "3", .cpu_count = 1),
        STATE(2, 2, 7, 3, "blocked"),
        STATE(1, 10, 7, 3, "running"),
        COLLECTED(1, 20, sample, .tid = 7, .function = "f", .library = "/lib/a.so", .period_ns = 8),
        STATE(1, 40, 7, 3, "preempted"),
        STATE(2, 41, 7, 3, "running"),
        STATE(2, 50, 7, 3, "blocked"),
        COLLECTED(1, 100000, throttle, .tid = 7, .is_throttled = 1),
        STATE(1, 200000, 7, 3, "running"),
        COLLECTED(1, 200010, lost, .duration_ns = 50),
        STATE(1, 200020, 7, 3, "blocked"),
        STATE(1, 200100, 7, 3, "exited"),
    };
    g_autofree char *lines = states_of_thread(events, G_N_ELEMENTS(events), 12);
    g_assert_cmpstr(
        lines, ==,
        "10-20 running\n20-40 running in f (a.so)\n40-41 preempted\n"
        "41-50 preempted by second (pid 7): the job's own threads are bound to too few "
        "CPUs (only CPU 3)\n50-100000 preempted by a task outside the job\n"
        "100000-200000 throttled by its cgroup's CPU quota\n200000-200010 running in f (a.so)\n"
        "200010-200100 unknown: the system trace lost events\nnot_covered");
}

/* The rank that traces the node ends first, and the other's own records take over. */
static void test_node_tracer_ends(void)
{
    const struct kernel_event events[] = {
        COLLECTED(1, 1, begin, .cpu_count = 8),
        COLLECTED(1, 5, sched_switch, .state = "preempted", .next_tid = 7),
        THREAD(2, 10, 7, 7, "trainer"),
        COLLECTED(1, 20, sched_switch, .tid = 7, .state = "blocked"),
        STATE(2, 21, 7, 0, "blocked"),
        COLLECTED(2, 21, sleep, .tid = 7, .syscall = "read", .file = "/data/shard.tar"),
        {KERNEL_gap, .time_ns = 30, .until_ns = UINT64_MAX, .part = 1},
        STATE(2, 40, 7, 0, "running"),
        STATE(2, 50, 7, 0, "exited"),
    };
    g_autofree char *lines = states_of_thread(events, G_N_ELEMENTS(events), 12);
    g_assert_cmpstr(lines, ==,
                    "5-20 running\n20-30 blocked in read of shard.tar\n"
                    "30-40 blocked in read of shard.tar\n40-50 running\nnot_covered");
}

static void test_a_withheld_switch(void)
{
    const struct kernel_event events[] = {
        COLLECTED(1, 5, sched_switch, .state = "preempted", .next_tid = 7),
        THREAD(1, 10, 7, 7, "trainer"),
        COLLECTED(1, 20, sched_switch, .tid = 7, .state = "preempted", .next_tid = 9,
                  .next_name = "daemon"),
        STATE(1, 30, 7, 0, "running"),
        COLLECTED(1, 90, sched_switch, .tid = 7, .state = "exited"),
    };
    g_autofree char *lines = states_of_thread(events, G_N_ELEMENTS(events), 12);
    g_assert_cmpstr(lines, ==,
                    "5-20 running\n20-30 preempted by daemon\n30-90 running\nnot_covered");
}

static void check_interval(void *end_ns, uint32_t track G_GNUC_UNUSED, uint64_t begin_ns,
                           uint64_t until_ns, const struct thread_state *state)
{
    g_autofree char *words = thread_state_words(state);
    g_assert_cmpuint(begin_ns, <, until_ns);
    g_assert_cmpuint(until_ns, <=, *(uint64_t *)end_ns);
    g_assert_cmpstr(words, !=, "");
}

/* A damaged trace can hold any events in any order. */
static void test_nonsense(void)
{
    static const char *const texts[] = {NULL,        "running", "running",
                                        "preempted", "blocked", "exited"};
    static const int32_t numbers[] = {-1, 0, 0, 1, 1, 7, 7, 8, 9, (1 << 22) + 7};
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    struct tid_match match;
    struct task_table table;
    tid_match_init(&match);
    *tid_match_thread(&match, 0) = (struct profiled_thread){7, 7, .needed = {1, UINT64_MAX}};
    struct kernel_event event = {.time_ns = 1, .until_ns = UINT64_MAX};
    task_table_init(&table, &match, check_interval, &event.time_ns);
    struct job_model *job = job_model_create(&table);
    for (unsigned round = 0; round < 200000; round++) {
        struct linux_event collected = {.type = g_rand_int(dice) % LINUX_EVENT_COUNT};
        for (const struct linux_field *field = linux_event_layouts[collected.type].fields;
             field->name; field++) {
            void *value = linux_field_at(&collected, field);
            if (field->type == LINUX_FIELD_text)
                *(const char **)value = texts[g_rand_int(dice) % G_N_ELEMENTS(texts)];
            else if (field->type == LINUX_FIELD_u64)
                *(uint64_t *)value = g_rand_int(dice) % 3;
            else
                *(int32_t *)value = numbers[g_rand_int(dice) % G_N_ELEMENTS(numbers)];
        }
        event.type = g_rand_int(dice) % 20 ? KERNEL_collected : KERNEL_gap;
        event.time_ns += g_rand_int(dice) % 3;
        event.part = 1 + g_rand_int(dice) % 2;
        event.collected = &collected;
        job_model_apply(job, &event);
    }
    task_table_finish(&table);
    job_model_destroy(job);
    tid_match_clear(&match);
}

static void test_many_files_keep_the_longest(void)
{
    struct state_set *set = state_set_create();
    unsigned named = 0;
    for (unsigned i = 0; i < 100000; i++) {
        g_autofree char *file = g_strdup_printf("/data/%u.jpg", i);
        struct thread_state state = {SCHED_blocked, .syscall = "read", .file = file};
        named += g_str_equal(state_set_add_bounded(set, &state, 1000000)->file, file);
    }
    struct thread_state slow = {SCHED_blocked, .syscall = "read", .file = "/data/slow.jpg"};
    g_assert_cmpuint(named, <, 25000);
    g_assert_cmpstr(state_set_add_bounded(set, &slow, 50000000)->file, ==, slow.file);
    state_set_destroy(set);
}

/*
 * The kernel charges a ring, with its first page, to the user's allowance and then to the process.
 */
static void test_eight_ranks_fit_256_cpus(void)
{
    static const size_t own_limits[] = {0, 64 << 10, 8 << 20, 64 << 20, SIZE_MAX};
    const size_t cpus = 256;
    const size_t page = 4096;
    const size_t shared = 516 << 10;
    for (size_t i = 0; i < G_N_ELEMENTS(own_limits); i++) {
        size_t size = perf_ring_size(cpus, page, shared, own_limits[i]);
        size_t rank = cpus * (size + page);
        g_assert_cmpuint(size, >=, 32 << 10);
        g_assert_true(8 * rank <= cpus * shared || rank <= own_limits[i]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sched/states", test_states);
    g_test_add_func("/sched/namespaces", test_namespaces);
    g_test_add_func("/sched/two-ranks", test_two_ranks);
    g_test_add_func("/sched/node-tracer-ends", test_node_tracer_ends);
    g_test_add_func("/sched/withheld-switch", test_a_withheld_switch);
    g_test_add_func("/sched/nonsense", test_nonsense);
    g_test_add_func("/sched/many-files", test_many_files_keep_the_longest);
    g_test_add_func("/sched/ring-size", test_eight_ranks_fit_256_cpus);
    return g_test_run();
}
