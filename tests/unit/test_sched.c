/* The scheduler model and the matching of thread ids, driven by hand-made kernel events. */
#include <inttypes.h>

#include "replay/sched/kernel_model.h"

#define SWITCH(at, from, asleep, to, to_name)                                                      \
    {                                                                                              \
        KERNEL_switch, at, .task = {from}, .other = {to, .name = (to_name)}, .is_asleep = (asleep) \
    }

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
    *thread = (struct profiled_thread){7, 7, .needed = {1, 1000}};
    profiled_thread_add_call(thread, call_ns);
    task_table_init(&table, &match, keep, list);
    for (size_t i = 0; i < count; i++)
        kernel_model_apply(&table, &events[i]);
    task_table_finish(&table);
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
        SWITCH(10, 0, false, 7, "trainer"), {KERNEL_syscall_entry, 15, .name = "read"},
        SWITCH(20, 7, true, 8, "loader"),   {KERNEL_waking, 50, .task = {7}},
        SWITCH(60, 8, true, 7, "trainer"),  {KERNEL_gap, 70, .is_loss = true, .until_ns = 90},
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
        {KERNEL_namespace, 5, .task = {100, .vtid = 7, 7}, .level = 1},
        {KERNEL_namespace, 5, .task = {200, .vtid = 7, 7}, .level = 1},
        SWITCH(10, 0, false, 100, "first"),
        SWITCH(20, 100, false, 200, "second"),
        SWITCH(30, 200, false, 0, "swapper"),
    };
    g_autofree char *first = states_of_thread(events, G_N_ELEMENTS(events), 15);
    g_autofree char *second = states_of_thread(events, G_N_ELEMENTS(events), 25);
    g_assert_cmpstr(first, ==, "10-20 running\n20-30 preempted by second\nnot_covered");
    g_assert_cmpstr(second, ==, "20-30 running\nnot_covered");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sched/states", test_states);
    g_test_add_func("/sched/namespaces", test_namespaces);
    return g_test_run();
}
