#include "replay/input/inputs.h"

#include "replay/base/units.h"
#include "replay/base/worker_thread.h"
#include "replay/input/csv_groups.h"
#include "replay/input/duplicates.h"
#include "replay/input/file_names.h"
#include "replay/input/rank.h"
#include "replay/input/recorded_host.h"
#include "replay/input/unpack.h"

/* What opening one file has shown. With no runs and no fault, it is no profiler's output. */
struct file_description {
    GPtrArray *runs;     /* Owned, but not its runs. */
    struct error *fault; /* Owned. */
    bool is_warning;     /* The fault is of a file that only looks like a profiler's output. */
};

struct inputs_opening {
    struct inputs *inputs;
    const struct read_settings *settings;
    GArray *found;
    struct file_description *descriptions;
    struct string_pool *pool;
    GMutex lock; /* Guards the inputs' texts and `runs`. */
    unsigned runs;
    struct error first_fault, first_warning;
};

void inputs_close(struct inputs *inputs)
{
    if (!inputs)
        return;
    g_clear_pointer(&inputs->nodes, g_ptr_array_unref);
    g_ptr_array_unref(inputs->runs);
    g_array_unref(inputs->duplicates);
    g_array_unref(inputs->unread);
    g_ptr_array_unref(inputs->paths);
    g_clear_pointer(&inputs->found, g_array_unref);
    read_stats_clear(&inputs->stats);
    g_string_chunk_free(inputs->texts);
    g_free(inputs);
}

static struct run *keep_run(struct inputs_opening *opening, const struct probe *probe,
                            const struct origin *origin)
{
    GStringChunk *texts = opening->inputs->texts;
    struct run *run = g_new0(struct run, 1);
    run->status = probe->status;
    run->origin = *origin;
    run->origin.size_bytes = (uint64_t)probe->status.st_size;
    run->file = probe->file;
    run->source = probe->path;
    run->origin.names_host = *origin->hostname != '\0';
    rank_from_path(&run->origin, probe->file->path);
    g_autofree char *recorded =
        run->origin.names_host ? NULL : recorded_host_of(probe->file->path, &run->origin);
    const char *host = run->origin.names_host ? origin->hostname
                       : recorded             ? recorded
                                              : opening->settings->host;
    const struct timespec *modified = &probe->status.st_mtim;
    if (modified->tv_sec > 0 && modified->tv_sec < INT64_MAX / SECOND_NS)
        run->origin.modified_unix_ns = modified->tv_sec * SECOND_NS + modified->tv_nsec;

    g_mutex_lock(&opening->lock);
    opening->runs++;
    run->path = probe->file->path;
    run->origin.hostname = g_string_chunk_insert_const(texts, host ? host : "");
    run->origin.machine_id = g_string_chunk_insert_const(texts, origin->machine_id);
    run->origin.kernel_release = g_string_chunk_insert_const(texts, origin->kernel_release);
    g_mutex_unlock(&opening->lock);
    return run;
}

static int describe(void *context, unsigned worker G_GNUC_UNUSED, unsigned task,
                    struct error *error)
{
    struct inputs_opening *opening = context;
    const struct found *found = &g_array_index(opening->found, struct found, task);
    struct file_description *description = &opening->descriptions[task];
    struct probe probe = {.progress = opening->settings->progress};
    struct error fault = {0};
    if (found->is_skipped)
        error_add(&fault, "another copy of it is read");
    bool is_probed = !found->is_skipped && probe_found(&probe, found, &fault) == 0;
    const struct format *format = is_probed ? format_of(&probe, &fault) : NULL;
    void *file = format ? format->open(&probe, opening->pool, &fault) : NULL;
    if (file) {
        description->runs = g_ptr_array_new();
        const struct origin *origin;
        for (unsigned index = 0; (origin = format->origin(file, index)); index++) {
            struct run *run = keep_run(opening, &probe, origin);
            run->format = format;
            run->index = index;
            g_ptr_array_add(description->runs, run);
        }
        format->close(file);
    } else {
        bool is_fault =
            found->is_named || format || (!is_probed && probe.status.st_size > 0) ||
            (!probe.db && name_is_database(found->path) && name_is_profile(found->path));
        description->is_warning = !is_fault && name_is_profile(found->path);
        if (is_fault || description->is_warning)
            description->fault = g_memdup2(&fault, sizeof fault);
    }
    probe_clear(&probe);
    if (uatomic_read(&opening->runs) > RUNS_MAX)
        return fail(error, "the inputs hold more than %d runs", RUNS_MAX);
    return progress_advance(opening->settings->progress, 1, error);
}

static void keep_first(struct error *first, const char *path, const struct error *fault)
{
    if (first->depth)
        return;
    *first = *fault;
    error_add(first, "cannot read %s", path);
}

/* Moves the descriptions into the inputs, in order. */
static void collect_descriptions(struct inputs_opening *opening, GPtrArray *runs)
{
    struct inputs *inputs = opening->inputs;
    for (unsigned i = 0; i < opening->found->len; i++) {
        const struct found *file = &g_array_index(opening->found, struct found, i);
        const char *path = file->path;
        struct file_description *description = &opening->descriptions[i];
        if (description->runs) {
            g_ptr_array_extend_and_steal(runs, description->runs);
            for (unsigned part = 0; file->parts && part < file->parts->len; part++)
                g_ptr_array_add(inputs->paths, g_array_index(file->parts, struct found, part).path);
            g_ptr_array_add(inputs->paths, file->path);
        } else if (!description->fault || description->is_warning) {
            inputs->other_files += file->parts ? file->parts->len : 1;
        }
        if (!description->fault)
            continue;
        if (description->is_warning) {
            const char *reason =
                g_string_chunk_insert_const(inputs->texts, description->fault->causes[0]);
            g_array_append_vals(inputs->unread, &(struct unread_file){path, reason}, 1);
        } else {
            read_stats_fault_from(&inputs->stats, path, description->fault);
        }
        keep_first(description->is_warning ? &opening->first_warning : &opening->first_fault, path,
                   description->fault);
        g_free(description->fault);
    }
}

/* Moves the runs that repeat no other into the inputs, and numbers them. */
static int drop_repeats(struct inputs *inputs, GPtrArray *runs,
                        const struct read_settings *settings, struct error *error)
{
    g_autofree const struct run **originals = g_new0(const struct run *, runs->len);
    if (duplicates_find(runs, originals, settings, error) < 0)
        return -1;
    const struct found *last_file = NULL;
    for (unsigned i = 0; i < runs->len; i++) {
        struct run *run = runs->pdata[i];
        if (originals[i]) {
            g_array_append_vals(inputs->duplicates,
                                &(struct duplicate){run->path, originals[i]->path}, 1);
            continue;
        }
        if (run->file != last_file)
            inputs->files += run->file->parts ? run->file->parts->len : 1;
        last_file = run->file;
        run->number = inputs->runs->len;
        g_ptr_array_add(inputs->runs, g_steal_pointer(&runs->pdata[i]));
    }
    return 0;
}

static int refuse(const struct inputs_opening *opening, const char *const *paths,
                  struct error *error)
{
    const GArray *faults = opening->inputs->stats.faults;
    if (opening->first_fault.depth || (!faults && opening->first_warning.depth)) {
        *error = opening->first_fault.depth ? opening->first_fault : opening->first_warning;
        return -1;
    }
    if (faults) {
        const struct fault *fault = &g_array_index(faults, struct fault, 0);
        error_add(error, "%s", fault->message);
        return fail(error, "cannot read %s", fault->input);
    }
    error_hint(error, "rocprofv3 writes HOST/PID_results.db, unless it is told otherwise");
    return fail(error, "there is no profiler's output in %s%s", paths[0],
                paths[1] ? ", nor in the other folders" : "");
}

/* What unpacking one file has given. All members are owned, and may be NULL or empty. */
struct unpacking {
    GArray *files;
    struct read_stats stats;
    struct error *fault;
};

struct unpackings {
    struct inputs_opening *opening;
    struct unpacking **results; /* NULL for a file that cannot be packed. */
};

static int unpack_one(void *context, unsigned worker G_GNUC_UNUSED, unsigned task,
                      struct error *error)
{
    const struct unpackings *all = context;
    const struct read_settings *settings = all->opening->settings;
    struct found *file = &g_array_index(all->opening->found, struct found, task);
    if (file->is_named || name_is_compressed(file->path) || name_is_archive(file->path)) {
        struct unpacking *result = all->results[task] = g_new0(struct unpacking, 1);
        struct error fault = {0};
        result->files = found_list_create();
        if (unpack_file(file, result->files, settings->temp_dir, &result->stats, settings->progress,
                        &fault) < 0)
            result->fault = g_memdup2(&fault, sizeof fault);
    }
    return progress_advance(settings->progress, 1, error);
}

/* Replaces the list of files with one that has the members of archives in their place. */
static int unpack_all(struct inputs_opening *opening, struct error *error)
{
    struct inputs *inputs = opening->inputs;
    g_autoptr(GArray) packed = opening->found;
    g_autofree struct unpacking **results = g_new0(struct unpacking *, packed->len);
    progress_begin(opening->settings->progress, "unpacking", packed->len);
    int status = parallel_for(read_workers(opening->settings), packed->len, unpack_one,
                              &(struct unpackings){opening, results}, error);
    opening->found = found_list_create();
    for (unsigned i = 0; i < packed->len; i++) {
        struct found *file = &g_array_index(packed, struct found, i);
        g_autofree struct unpacking *result = results[i];
        if (!result) {
            found_move(opening->found, file);
            continue;
        }
        /* A file that has not been moved to the result is an archive. */
        if (file->path)
            g_ptr_array_add(inputs->paths, g_string_chunk_insert(inputs->texts, file->path));
        for (unsigned member = 0; member < result->files->len; member++)
            found_move(opening->found, &g_array_index(result->files, struct found, member));
        read_stats_add(&inputs->stats, &result->stats);
        if (result->fault) {
            read_stats_fault_from(&inputs->stats, file->path, result->fault);
            keep_first(&opening->first_fault, file->path, result->fault);
        }
        read_stats_clear(&result->stats);
        g_array_unref(result->files);
        g_free(result->fault);
    }
    return status;
}

static int find_runs(struct inputs *inputs, const char *const *paths,
                     const struct read_settings *settings, struct error *error)
{
    struct inputs_opening opening = {
        inputs, settings, .found = finder_search(paths, &inputs->stats, settings->progress, error)};
    if (!opening.found)
        return -1;
    int status = unpack_all(&opening, error);
    g_autoptr(GArray) ungrouped = opening.found;
    inputs->found = opening.found = csv_groups_form(ungrouped);
    if (status < 0)
        return -1;

    g_autofree struct file_description *descriptions =
        g_new0(struct file_description, opening.found->len);
    opening.descriptions = descriptions;
    opening.pool = string_pool_create();
    progress_begin(settings->progress, "opening", opening.found->len);
    status = parallel_for(read_workers(settings), opening.found->len, describe, &opening, error);
    string_pool_destroy(opening.pool);

    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(g_free);
    collect_descriptions(&opening, runs);
    if (status == 0 && (runs->len == 0 || (settings->is_strict && inputs->stats.faults)))
        return refuse(&opening, paths, error);
    if (status < 0 || drop_repeats(inputs, runs, settings, error) < 0)
        return -1;
    inputs->nodes = nodes_group(inputs->runs);
    return 0;
}

struct inputs *inputs_open(const char *const *paths, const struct read_settings *settings,
                           struct error *error)
{
    struct inputs *inputs = g_new0(struct inputs, 1);
    inputs->runs = g_ptr_array_new_with_free_func(g_free);
    inputs->duplicates = g_array_new(FALSE, FALSE, sizeof(struct duplicate));
    inputs->unread = g_array_new(FALSE, FALSE, sizeof(struct unread_file));
    inputs->paths = g_ptr_array_new();
    inputs->texts = g_string_chunk_new(4096);
    if (find_runs(inputs, paths, settings, error) < 0)
        g_clear_pointer(&inputs, inputs_close);
    return inputs;
}
