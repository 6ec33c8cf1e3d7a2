#include "replay/input/inputs.h"

#include <string.h>

#include "replay/base/units.h"
#include "replay/base/worker_thread.h"
#include "replay/input/finder.h"
#include "replay/input/nodes.h"
#include "replay/input/prescan.h"

/* What opening one file has shown. If both members are NULL, it is no profiler's output. */
struct file_description {
    GPtrArray *runs;     /* Owned, but not its runs. */
    struct error *fault; /* Owned. */
};

struct inputs_opening {
    struct inputs *inputs;
    const struct read_settings *settings;
    GArray *found;
    struct file_description *descriptions;
    struct string_pool *pool;
    GMutex lock; /* Guards the inputs' texts and `runs`. */
    unsigned runs;
};

void inputs_close(struct inputs *inputs)
{
    if (!inputs)
        return;
    g_clear_pointer(&inputs->nodes, g_ptr_array_unref);
    g_ptr_array_unref(inputs->runs);
    g_array_unref(inputs->duplicates);
    read_stats_clear(&inputs->stats);
    g_string_chunk_free(inputs->texts);
    g_free(inputs);
}

static struct run *keep_run(struct inputs_opening *opening, const struct probe *probe,
                            const struct origin *origin)
{
    GStringChunk *texts = opening->inputs->texts;
    const char *host = opening->settings->host;
    struct run *run = g_new0(struct run, 1);
    run->status = probe->status;
    run->origin = *origin;
    run->origin.size_bytes = (uint64_t)probe->status.st_size;
    const struct timespec *modified = &probe->status.st_mtim;
    if (modified->tv_sec > 0 && modified->tv_sec < INT64_MAX / SECOND_NS)
        run->origin.modified_unix_ns = modified->tv_sec * SECOND_NS + modified->tv_nsec;

    g_mutex_lock(&opening->lock);
    opening->runs++;
    run->path = g_string_chunk_insert_const(texts, probe->path);
    run->origin.hostname =
        g_string_chunk_insert_const(texts, *origin->hostname || !host ? origin->hostname : host);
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
    struct probe probe = {0};
    struct error fault = {0};
    bool is_probed = probe_file(&probe, found->path, found->is_named, &fault) == 0;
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
    } else if (found->is_named || format || (!is_probed && probe.status.st_size > 0)) {
        description->fault = g_memdup2(&fault, sizeof fault);
    }
    probe_clear(&probe);
    if (uatomic_read(&opening->runs) > RUNS_MAX)
        return fail(error, "the inputs hold more than %d runs", RUNS_MAX);
    return progress_advance(opening->settings->progress, 1, error);
}

/* Moves the descriptions into the inputs, in order. `first` gets the first fault. */
static void collect_descriptions(struct inputs_opening *opening, GPtrArray *runs,
                                 struct error *first)
{
    struct inputs *inputs = opening->inputs;
    for (unsigned i = 0; i < opening->found->len; i++) {
        const char *path = g_array_index(opening->found, struct found, i).path;
        struct file_description *description = &opening->descriptions[i];
        inputs->other_files += !description->runs && !description->fault;
        if (description->runs)
            g_ptr_array_extend_and_steal(runs, description->runs);
        if (!description->fault)
            continue;
        read_stats_fault_from(&inputs->stats, path, description->fault);
        if (!first->depth) {
            *first = *description->fault;
            error_add(first, "cannot read %s", path);
        }
        g_free(description->fault);
    }
}

/* A run that may be a repeat. Runs with equal sketches are chained through `alike`. */
struct candidate {
    struct run *run;
    struct candidate *alike;
    uint64_t digest;
    int digest_status; /* 0 until it is tried, then 1 or -1. */
};

/* A run that cannot be read repeats no other. The reason is reported when it is loaded. */
static int digest(struct candidate *candidate, const struct read_settings *settings,
                  struct error *error)
{
    struct error fault = {0};
    if (!candidate->digest_status)
        candidate->digest_status =
            prescan_digest(candidate->run, settings, &candidate->digest, &fault) < 0 ? -1 : 1;
    if (fault.is_fatal)
        *error = fault;
    return fault.is_fatal ? -1 : 0;
}

/* 1 if they are the same run. Only their whole contents can show that. */
static int is_repeat(struct candidate *later, struct candidate *earlier,
                     const struct read_settings *settings, struct error *error)
{
    const struct run *a = later->run;
    const struct run *b = earlier->run;
    if (a->status.st_dev == b->status.st_dev && a->status.st_ino == b->status.st_ino &&
        a->index == b->index)
        return 1;
    if (strcmp(a->origin.hostname, b->origin.hostname) != 0)
        return 0;
    if (digest(earlier, settings, error) < 0 || digest(later, settings, error) < 0)
        return -1;
    return earlier->digest_status > 0 && later->digest_status > 0 &&
           earlier->digest == later->digest;
}

/* Takes from `runs` those that repeat no earlier one, and numbers them. */
static int drop_repeats(struct inputs *inputs, GPtrArray *runs,
                        const struct read_settings *settings, struct error *error)
{
    g_autofree struct candidate *all = g_new0(struct candidate, runs->len);
    g_autoptr(GHashTable) by_sketch = g_hash_table_new(g_int64_hash, g_int64_equal);
    const char *last_path = NULL;
    for (unsigned i = 0; i < runs->len; i++) {
        struct run *run = all[i].run = runs->pdata[i];
        struct candidate *other = all[i].alike =
            g_hash_table_lookup(by_sketch, &run->origin.sketch);
        int status = 0;
        while (other && (status = is_repeat(&all[i], other, settings, error)) == 0)
            other = other->alike;
        if (status < 0)
            return -1;
        if (other) {
            g_array_append_vals(inputs->duplicates,
                                &(struct duplicate){run->path, other->run->path}, 1);
            continue;
        }
        g_hash_table_insert(by_sketch, &run->origin.sketch, &all[i]);
        inputs->files += run->path != last_path;
        last_path = run->path;
        run->number = inputs->runs->len;
        g_ptr_array_add(inputs->runs, g_steal_pointer(&runs->pdata[i]));
    }
    return 0;
}

static int refuse(const struct inputs *inputs, const char *const *paths, struct error *first,
                  struct error *error)
{
    if (first->depth) {
        *error = *first;
        return -1;
    }
    if (inputs->stats.faults) {
        const struct fault *fault = &g_array_index(inputs->stats.faults, struct fault, 0);
        error_add(error, "%s", fault->message);
        return fail(error, "cannot read %s", fault->input);
    }
    error_hint(error, "rocprofv3 writes HOST/PID_results.db, unless it is told otherwise");
    return fail(error, "there is no profiler's output in %s%s", paths[0],
                paths[1] ? ", nor in the other folders" : "");
}

static int find_runs(struct inputs *inputs, const char *const *paths,
                     const struct read_settings *settings, struct error *error)
{
    g_autoptr(GArray) found = finder_search(paths, &inputs->stats, settings->progress, error);
    if (!found)
        return -1;
    g_autofree struct file_description *descriptions = g_new0(struct file_description, found->len);
    struct inputs_opening opening = {inputs, settings, found, descriptions,
                                     .pool = string_pool_create()};
    progress_begin(settings->progress, "opening", found->len);
    int status = parallel_for(read_workers(settings), found->len, describe, &opening, error);
    string_pool_destroy(opening.pool);

    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(g_free);
    struct error first = {0};
    collect_descriptions(&opening, runs, &first);
    if (status == 0 && (runs->len == 0 || (settings->is_strict && inputs->stats.faults)))
        return refuse(inputs, paths, &first, error);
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
    inputs->texts = g_string_chunk_new(4096);
    if (find_runs(inputs, paths, settings, error) < 0)
        g_clear_pointer(&inputs, inputs_close);
    return inputs;
}
