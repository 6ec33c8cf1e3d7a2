#include "replay/lttng/record_replay.h"

#include "replay/base/files.h"
#include "replay/base/print.h"
#include "replay/base/progress_display.h"
#include "replay/clock/machine.h"
#include "replay/input/prescan.h"
#include "replay/lttng/replay.h"

/* A profile's clock may run a little ahead of ours, if the date was set meanwhile. */
#define SLACK_NS SECOND_NS

/* Databases are known by their names. Whether another file is a profile takes a look inside. */
static void list_files(const char *folder, GPtrArray *databases, GPtrArray *others)
{
    g_autoptr(GPtrArray) entries = files_list(folder);
    for (unsigned i = 0; i < entries->len; i++) {
        const char *path = entries->pdata[i];
        if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            continue;
        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            list_files(path, databases, others);
        else if (g_str_has_suffix(path, ".db"))
            g_ptr_array_add(databases, g_strdup(path));
        else if (g_regex_match_simple("(?<!/rocm-lttng-clock)\\.(json|csv|rpd)(\\.\\w+)?$", path, 0,
                                      0))
            g_ptr_array_add(others, g_strdup(path));
    }
}

static bool is_this_ranks(const struct record_folder *folder, const struct run *run)
{
    g_autofree char *own = g_strconcat(folder->profile, "/", NULL);
    const struct origin *origin = &run->origin;
    /* With a second launcher inside `record`, the program numbers its ranks differently. */
    bool is_same_numbering =
        origin->world_size == 0 || origin->world_size == (int32_t)folder->job.size;
    return !folder->job.size || g_str_has_prefix(run->path, own) ||
           (is_same_numbering && origin->has_rank && origin->rank == (int32_t)folder->job.rank);
}

/* The reader knows which files belong to one run, and which repeat a run in another form. */
static void add_runs(const struct record_folder *folder, const char *path, GPtrArray *profiles)
{
    SCOPED_DRIVER(driver);
    const char *paths[] = {path, NULL};
    driver_init(&driver, paths);
    if (driver_open(&driver, &(struct error){0}) < 0)
        return;
    for (unsigned i = 0; i < driver.inputs->runs->len; i++) {
        const struct run *run = driver.inputs->runs->pdata[i];
        if (is_this_ranks(folder, run) &&
            !g_ptr_array_find_with_equal_func(profiles, run->path, g_str_equal, NULL))
            g_ptr_array_add(profiles, g_strdup(run->path));
    }
}

GPtrArray *record_find_profiles(const struct record_replay *replays, bool is_self_profiled)
{
    const struct record_folder *folder = replays->folder;
    GPtrArray *profiles = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    list_files(folder->profile, profiles, others);
    if (others->len > 0)
        add_runs(folder, folder->profile, profiles);
    /* The other ranks' files are there too, and may be half written, so look only if need be. */
    if (is_self_profiled && (profiles->len == 0 || !folder->job.size))
        add_runs(folder, folder->root, profiles);
    return profiles;
}

static bool ends_within_run(const struct record_replay *replays, struct driver *driver)
{
    const struct node *node = driver->inputs->nodes->pdata[0];
    struct window extent = {0};
    prescan_extent(node->runs, &driver->settings, 0, &extent, &(struct error){0});
    uint64_t last_ns = extent.last_ns;
    if (node->origin.is_wall_clock)
        last_ns -= (uint64_t)machine_at_boot_ns(CLOCK_REALTIME);
    return last_ns >= replays->program.first_ns && last_ns <= replays->program.last_ns + SLACK_NS;
}

/*
 * A profile with another host's name is still ours if the program only renamed its host, as a
 * container does. Then it names no launcher, and the profile's times fall within the program's.
 */
static bool is_from_other_host(const struct record_replay *replays, struct driver *driver)
{
    const struct node *node = driver->inputs->nodes->pdata[0];
    if (!*node->origin.hostname || g_str_equal(node->origin.hostname, g_get_host_name()))
        return false;
    return replays->launcher || !ends_within_run(replays, driver);
}

/* The trace of profile/a/b.db is gpu/a/b. */
static char *trace_folder(const struct record_folder *folder, const char *profile)
{
    const char *base = files_is_below(profile, folder->profile) ? folder->profile : folder->root;
    g_autoptr(GRegex) extension =
        g_regex_new("\\.\\w+(\\.(gz|zst|xz|bz2))?$", G_REGEX_RAW, 0, NULL);
    g_autofree char *name = g_regex_replace(extension, profile + strlen(base), -1, 0, "", 0, NULL);
    return g_build_filename(folder->gpu, name, NULL);
}

static int replay_profile(const struct record_replay *replays, const char *profile,
                          unsigned *foreign_count, struct error *error)
{
    g_autofree char *output = trace_folder(replays->folder, profile);
    const char *paths[] = {profile, NULL};
    const char *references[] = {replays->reference, NULL};
    struct replay replay __attribute__((cleanup(replay_clear))) = {
        .output = output,
        .align_with = references,
        .force = true, /* Its folder may hold the trace of another profile. */
        .allows_empty = true,
        .clock_options.allows_mismatch = true,
        .explains = EXPLAIN_IF_POSSIBLE,
        .always_forks = true,
        .began_us = g_get_monotonic_time(),
    };
    if (replays->options->open_driver(&replay.driver, paths, replays->options->context, error) < 0)
        return -1;
    const struct node *node = replay.driver.inputs->nodes->pdata[0];
    if (node->origin.is_wall_clock && !replays->launcher &&
        !ends_within_run(replays, &replay.driver)) {
        print_warning("%s dates from outside this run, so its trace keeps its own clock", profile);
        references[0] = NULL;
    } else if (is_from_other_host(replays, &replay.driver)) {
        references[0] = NULL;
        ++*foreign_count;
    }
    if (replay_run(&replay, error) < 0)
        return fail(error, "cannot replay %s", profile);
    struct result *result = result_open(stdout, OUTPUT_TEXT);
    /* The reports of many ranks would bury their warnings. */
    if (print_is_quiet() || replays->folder->job.size)
        result_mute_text(result);
    replay_write_result(&replay, result);
    result_close(result);
    return 0;
}

int record_replay_all(const struct record_replay *replays, const GPtrArray *profiles,
                      struct error *error)
{
    unsigned failures = 0;
    unsigned foreign_count = 0;
    for (unsigned i = 0; i < profiles->len; i++) {
        struct error fault = {0};
        failures += replay_profile(replays, profiles->pdata[i], &foreign_count, &fault) < 0;
        fflush(stdout);
        print_error(&fault);
        if (watch_signal())
            return fail(error, "a replay was ended by a signal; the databases are in %s",
                        replays->folder->profile);
    }
    if (foreign_count && !replays->launcher)
        print_warning("%s came from other hosts, where Linux was not recorded; put the launcher "
                      "first, as in: srun rocm-lttng record -o DIR -- PROGRAM",
                      label_many(foreign_count, "profile").text);
    return failures
               ? fail(error, "%u of %u databases could not be replayed", failures, profiles->len)
               : 0;
}
