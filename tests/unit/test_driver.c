/* The analysis driver, and the idle analysis on it, with small RPD files as inputs. */
#include <glib/gstdio.h>
#include <sqlite3.h>

#include "replay/analysis/driver.h"
#include "replay/analysis/idle/overview.h"

/*
 * "step"       100 ............................ 900
 * launches     100-150            600-650
 * hipMalloc              400-500
 * kernels         200-300 "gemm"      700-800 "relu"
 */
static const char database[] =
    "CREATE TABLE rocpd_metadata (id INTEGER PRIMARY KEY, tag, value);"
    "CREATE TABLE rocpd_string (id INTEGER PRIMARY KEY, string);"
    "CREATE TABLE rocpd_api (id INTEGER PRIMARY KEY, pid, tid, start, end, apiName_id, args_id);"
    "CREATE TABLE rocpd_op (id INTEGER PRIMARY KEY, gpuId, queueId, sequenceId, start, end,"
    "    description_id, opType_id);"
    "CREATE TABLE rocpd_api_ops (id INTEGER PRIMARY KEY, api_id, op_id);"
    "INSERT INTO rocpd_string VALUES (1, ''), (2, 'UserMarker'), (3, 'step'), (4, 'hipMalloc'),"
    "    (5, 'hipLaunchKernel'), (6, 'KernelExecution'), (7, 'gemm'), (8, 'relu'), (9, 'size=1');"
    "INSERT INTO rocpd_api VALUES (1, %d, 7, 100, 900, 2, 3), (2, %d, 7, 100, 150, 5, 1),"
    "    (3, %d, 7, 400, 500, 4, 9), (4, %d, 7, 600, 650, 5, 1);"
    "INSERT INTO rocpd_op VALUES (1, 0, 1, 0, 200, 300, 7, 6), (2, 0, 1, 0, 700, 800, 8, 6);"
    "INSERT INTO rocpd_api_ops VALUES (1, 2, 1), (2, 4, 2);";

/* Two files that name no host, and so are two nodes. */
struct fixture {
    char *folder, *paths[3];
    struct driver driver;
    struct error error;
};

static void set_up(struct fixture *fixture, const void *unused G_GNUC_UNUSED)
{
    fixture->folder = g_dir_make_tmp(NULL, NULL);
    for (int pid = 1; pid <= 2; pid++) {
        fixture->paths[pid - 1] = g_strdup_printf("%s/%d.rpd", fixture->folder, pid);
        g_autofree char *sql = g_strdup_printf(database, pid, pid, pid, pid);
        sqlite3 *db;
        g_assert_cmpint(sqlite3_open(fixture->paths[pid - 1], &db), ==, SQLITE_OK);
        sqlite3_exec(db, "PRAGMA synchronous = OFF", NULL, NULL, NULL);
        g_assert_cmpint(sqlite3_exec(db, sql, NULL, NULL, NULL), ==, SQLITE_OK);
        sqlite3_close(db);
    }
    driver_init(&fixture->driver, (const char *const *)fixture->paths);
}

static void tear_down(struct fixture *fixture, const void *unused G_GNUC_UNUSED)
{
    driver_clear(&fixture->driver);
    for (char **path = fixture->paths; *path; path++) {
        g_remove(*path);
        g_free(*path);
    }
    g_rmdir(fixture->folder);
    g_free(fixture->folder);
}

static void run(struct fixture *fixture, const struct analysis *analyses, unsigned count)
{
    g_assert_cmpint(driver_open(&fixture->driver, &fixture->error), ==, 0);
    g_assert_cmpint(driver_run(&fixture->driver, analyses, count, &fixture->error), ==, 0);
}

/* An analysis that writes down its calls. A node is in brackets, and an end has a slash. */
struct call_log {
    char text[512];
    bool removes_input; /* So that a second load of the node would fail. */
    unsigned passes, rounds;
    struct window span;
};

static int log_begin(void *context, const struct node_view *view, struct error *error G_GNUC_UNUSED)
{
    struct call_log *log = context;
    if (log->removes_input)
        g_remove(((const struct run *)view->node->runs->pdata[0])->path);
    log->span = view->span;
    g_strlcat(log->text, "[", sizeof log->text);
    return 0;
}

static int log_event(void *context, const struct event *event, struct error *error G_GNUC_UNUSED)
{
    struct call_log *log = context;
    if (event_classes[event->type].channel == CHANNEL_info)
        return 0;
    bool is_start = event_is_start(event->type);
    g_strlcat(log->text, is_start ? " " : " /", sizeof log->text);
    g_strlcat(log->text, event->name, sizeof log->text);
    if (is_start && strstr(event->args, "size=1"))
        g_strlcat(log->text, "(size=1)", sizeof log->text);
    return 0;
}

static int log_end(void *context, const struct node_view *view, struct error *error G_GNUC_UNUSED)
{
    struct call_log *log = context;
    g_strlcat(log->text, "]", sizeof log->text);
    return view->pass + 1 < log->passes ? ANALYSIS_AGAIN : 0;
}

static int log_finish(void *context, struct error *error G_GNUC_UNUSED)
{
    struct call_log *log = context;
    g_strlcat(log->text, ".", sizeof log->text);
    return log->rounds-- > 1 ? ANALYSIS_AGAIN : 0;
}

static struct analysis logger(struct call_log *log, uint32_t channels)
{
    return (struct analysis){.channels = channels,
                             .skips_ends = true,
                             .context = log,
                             .begin_node = log_begin,
                             .event = log_event,
                             .end_node = log_end,
                             .finish = log_finish};
}

static void test_one_load_serves_filtered_and_unfiltered(struct fixture *fixture,
                                                         const void *unused G_GNUC_UNUSED)
{
    struct call_log filtered = {.removes_input = true};
    struct call_log unfiltered = {0};
    struct analysis analyses[] = {logger(&filtered, CHANNELS_ALL),
                                  logger(&unfiltered, 1U << CHANNEL_kernel_dispatch)};
    analyses[0].skips_ends = false;
    analyses[1].is_unfiltered = true;
    filter_set(&fixture->driver.filter, FILTER_name, "relu,Malloc", &fixture->error);
    run(fixture, analyses, 2);
    g_assert_cmpstr(filtered.text, ==,
                    "[ hipMalloc /hipMalloc relu /relu][ hipMalloc /hipMalloc relu /relu].");
    g_assert_cmpstr(unfiltered.text, ==, "[ gemm relu][ gemm relu].");
    g_assert_cmpuint(filtered.span.first_ns, ==, 400);
    g_assert_cmpuint(filtered.span.last_ns, ==, 800);
    g_assert_cmpuint(fixture->driver.stats.filtered, ==, 8);
    g_assert_false(read_stats_is_partial(&fixture->driver.stats));
    g_assert_false(fixture->driver.filter.drops_args);
}

static void test_needs_are_not_a_filter(struct fixture *fixture, const void *unused G_GNUC_UNUSED)
{
    struct call_log log = {0};
    struct analysis analysis = logger(&log, 1U << CHANNEL_memory_copy);
    run(fixture, &analysis, 1);
    g_assert_cmpstr(log.text, ==, "[][].");
    g_assert_cmpuint(fixture->driver.stats.filtered, ==, 0);
}

static void test_further_passes(struct fixture *fixture, const void *unused G_GNUC_UNUSED)
{
    struct call_log twice = {.passes = 2};
    struct call_log two_rounds = {.rounds = 2};
    struct analysis analyses[] = {logger(&twice, 1U << CHANNEL_marker),
                                  logger(&two_rounds, 1U << CHANNEL_hip_runtime)};
    analyses[1].needs_args = true;
    filter_set(&fixture->driver.filter, FILTER_exclude_name, "Launch", &fixture->error);
    run(fixture, analyses, 2);
    g_assert_cmpstr(twice.text, ==, "[ step][ step][ step][ step].");
    g_assert_cmpstr(
        two_rounds.text, ==,
        "[ hipMalloc(size=1)][ hipMalloc(size=1)].[ hipMalloc(size=1)][ hipMalloc(size=1)].");
    g_assert_cmpuint(fixture->driver.stats.filtered, ==, 4);
}

enum {
    MANY_CALLS = 100000,
    SUMMERS = 3,
};

/* An analysis that adds up the times of the calls of hipMalloc, and may fail at one of them. */
struct summer {
    uint64_t calls, sum, fails_at;
    GThread *thread;
    unsigned ended_events, ended_nodes;
    const struct summer *needed; /* Its events must have ended before this one's node does. */
};

static int sum_event(void *context, const struct event *event, struct error *error)
{
    struct summer *summer = context;
    if (event->type != EVENT_rocm_api_hip_runtime_start || event->time < 1000)
        return 0;
    summer->thread = g_thread_self();
    summer->sum += event->time;
    return ++summer->calls == summer->fails_at ? fail(error, "a planted fault") : 0;
}

static int sum_end_events(void *context, struct error *error G_GNUC_UNUSED)
{
    g_usleep(10000);
    ((struct summer *)context)->ended_events++;
    return 0;
}

static int sum_end_node(void *context, const struct node_view *view G_GNUC_UNUSED,
                        struct error *error G_GNUC_UNUSED)
{
    struct summer *summer = context;
    g_assert_cmpuint(summer->ended_events, ==, ++summer->ended_nodes);
    g_assert_cmpuint(summer->needed->ended_events, ==, summer->ended_nodes);
    return 0;
}

/* Runs one summer with each kind of thread, on a first node that has many further calls. */
static int run_summers(struct fixture *fixture, struct summer summers[static SUMMERS])
{
    g_autofree char *sql = g_strdup_printf(
        "WITH RECURSIVE R(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM R LIMIT %d) "
        "INSERT INTO rocpd_api SELECT n + 9, 1, 7, 1000 + n, 1000 + n + 1, 4, 1 FROM R",
        MANY_CALLS);
    sqlite3 *db;
    g_assert_cmpint(sqlite3_open(fixture->paths[0], &db), ==, SQLITE_OK);
    g_assert_cmpint(sqlite3_exec(db, sql, NULL, NULL, NULL), ==, SQLITE_OK);
    sqlite3_close(db);
    struct analysis analyses[SUMMERS];
    for (unsigned i = 0; i < SUMMERS; i++) {
        summers[i].needed = &summers[ANALYSIS_THREAD_own];
        analyses[i] = (struct analysis){.channels = CHANNELS_ALL,
                                        .thread = (enum analysis_thread)i,
                                        .context = &summers[i],
                                        .event = sum_event,
                                        .end_events = sum_end_events,
                                        .end_node = sum_end_node};
    }
    fixture->driver.settings.jobs = 2;
    g_assert_cmpint(driver_open(&fixture->driver, &fixture->error), ==, 0);
    return driver_run(&fixture->driver, analyses, SUMMERS, &fixture->error);
}

static void test_each_thread_gets_every_event(struct fixture *fixture,
                                              const void *unused G_GNUC_UNUSED)
{
    struct summer summers[SUMMERS] = {0};
    g_assert_cmpint(run_summers(fixture, summers), ==, 0);
    for (unsigned i = 0; i < SUMMERS; i++) {
        g_assert_cmpuint(summers[i].sum, ==, (uint64_t)MANY_CALLS * (2000 + MANY_CALLS - 1) / 2);
        g_assert_cmpuint(summers[i].ended_nodes, ==, 2);
        g_assert_true((summers[i].thread == g_thread_self()) == (i == ANALYSIS_THREAD_shared));
    }
}

static void test_a_failure_on_any_thread_ends_the_run(struct fixture *fixture, const void *failing)
{
    struct summer summers[SUMMERS] = {0};
    struct summer *failed = &summers[GPOINTER_TO_UINT(failing)];
    failed->fails_at = 100;
    g_assert_cmpint(run_summers(fixture, summers), ==, -1);
    g_assert_cmpstr(fixture->error.causes[0], ==, "a planted fault");
    g_assert_cmpuint(failed->calls, ==, 100);
    g_assert_cmpuint(failed->ended_events + failed->ended_nodes, ==, 0);
    /* Only an independent analysis may fail after others have ended the node. */
    for (unsigned i = 0; i < SUMMERS; i++)
        g_assert_cmpuint(summers[i].ended_nodes, <=,
                         failed == &summers[ANALYSIS_THREAD_independent]);
}

static int log_interval(void *text, const struct idle_interval *interval,
                        struct error *error G_GNUC_UNUSED)
{
    g_autofree char *words = idle_cause_words(&interval->cause);
    if (interval->pid == 1)
        g_string_append_printf(text, "%d-%d %s\n", (int)interval->begin_ns, (int)interval->end_ns,
                               words);
    return 0;
}

static void test_idle_intervals_and_their_sums(struct fixture *fixture,
                                               const void *unused G_GNUC_UNUSED)
{
    g_autoptr(GString) text = g_string_new(NULL);
    struct idle *idle = idle_create(&fixture->driver.settings, IDLE_OVERVIEW_GAPS);
    struct analysis analysis = idle_analysis(idle);
    idle_listen(idle, log_interval, text);
    run(fixture, &analysis, 1);
    g_assert_cmpstr(text->str, ==,
                    "300-400 own code, within \"step\"\n"
                    "400-500 in hipMalloc, within \"step\"\n"
                    "500-600 own code, within \"step\"\n"
                    "600-650 in hipLaunchKernel, within \"step\"\n"
                    "650-700 launched, but not yet started\n");

    struct idle_overview overview = {0};
    g_assert_cmpint(idle_overview_fill(&overview, idle, &fixture->driver.settings, &fixture->error),
                    ==, 0);
    const struct overview_cause *largest = (const void *)overview.causes->data;
    g_assert_cmpuint(overview.total_ns, ==, 800);
    g_assert_cmpuint(overview.kind_ns[IDLE_call], ==, 300);
    g_assert_cmpstr(largest->words, ==, "own code, within \"step\"");
    g_assert_cmpuint(largest->ns, ==, 400);
    g_assert_cmpuint(overview.gaps->len, ==, 2);
    g_assert_cmpstr(g_array_index(overview.gaps, struct overview_gap, 0).work, ==, "relu");
    idle_overview_clear(&overview);
    idle_destroy(idle);
}

#define ADD(name) g_test_add("/driver/" #name, struct fixture, NULL, set_up, test_##name, tear_down)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD(one_load_serves_filtered_and_unfiltered);
    ADD(needs_are_not_a_filter);
    ADD(further_passes);
    ADD(each_thread_gets_every_event);
    for (unsigned i = 0; i < SUMMERS; i++) {
        g_autofree char *path =
            g_strdup_printf("/driver/a_failure_on_any_thread_ends_the_run/%u", i);
        g_test_add(path, struct fixture, GUINT_TO_POINTER(i), set_up,
                   test_a_failure_on_any_thread_ends_the_run, tear_down);
    }
    ADD(idle_intervals_and_their_sums);
    return g_test_run();
}
