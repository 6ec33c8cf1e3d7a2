#include "replay/lttng/record_folder.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "replay/base/files.h"
#include "replay/clock/machine.h"
#include "replay/input/recorded_host.h"

#define JOB_FILE ".record-job"
#define NODE_FILE ".record-node"

void record_folder_init(struct record_folder *folder, const char *output)
{
    *folder =
        (struct record_folder){launcher_find_rank(), .root = g_canonicalize_filename(output, NULL)};
    if (folder->job.size == 1)
        folder->job = (struct launcher_rank){0};
    g_autofree char *rank = folder->job.size ? g_strdup_printf("rank-%u", folder->job.rank) : NULL;
    g_autofree char *host =
        g_strcanon(g_strdup(g_get_host_name()), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-_", '_');
    if (*host == '.')
        *host = '_';
    folder->profile = g_build_filename(folder->root, "profile", rank, NULL);
    folder->gpu = g_build_filename(folder->root, "gpu", rank, NULL);
    folder->system = g_build_filename(folder->root, "system", rank ? host : NULL, rank, NULL);
}

void record_folder_clear(struct record_folder *folder)
{
    g_free(folder->root);
    g_free(folder->profile);
    g_free(folder->gpu);
    g_free(folder->system);
}

/*
 * Creates a file with the text, unless another rank has done so. Returns the text of whichever came
 * first, or NULL. The file appears whole, since it is written under another name and then linked.
 */
static char *publish_once(const char *folder, const char *name, const char *text,
                          struct error *error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *draft = g_strdup_printf("%s.%08x%08x", path, g_random_int(), g_random_int());
    bool is_there =
        g_mkdir_with_parents(folder, 0777) == 0 &&
        g_file_set_contents_full(draft, text, -1, G_FILE_SET_CONTENTS_NONE, 0666, NULL) &&
        (link(draft, path) == 0 || errno == EEXIST);
    if (!is_there)
        error_add_errno(error, "cannot create %s", path);
    unlink(draft);
    return is_there ? machine_read(path) : NULL;
}

/* A job makes JOB_FILE first, so a folder with other files and without that one is not a job's. */
static bool may_use(const struct record_folder *folder)
{
    g_autoptr(GPtrArray) entries = files_list(folder->root);
    g_autofree char *job_file = g_build_filename(folder->root, JOB_FILE, NULL);
    unsigned others = 0;
    for (unsigned i = 0; i < entries->len; i++)
        others += !g_str_has_prefix(entries->pdata[i], job_file);
    return folder->job.size ? others == 0 || access(job_file, F_OK) == 0 : entries->len == 0;
}

static int join_job(struct record_folder *folder, const char *output, struct error *error)
{
    g_autofree char *job = publish_once(folder->root, JOB_FILE, folder->job.id, error);
    g_autofree char *profiles = g_path_get_dirname(folder->profile);
    if (!job)
        return -1;
    bool is_ours = g_str_equal(job, folder->job.id);
    if (is_ours && g_mkdir_with_parents(profiles, 0777) == 0 && mkdir(folder->profile, 0777) == 0)
        return 0;
    if (is_ours && errno != EEXIST)
        return fail_errno(error, "cannot create %s", folder->profile);
    error_hint(error, "choose another folder with -o");
    return fail(error, "the folder %s holds the recording of another job", output);
}

static int join_node(struct record_folder *folder, struct error *error)
{
    /* A time namespace moves CLOCK_MONOTONIC, so the ranks share the offset of the host's clock. */
    int64_t ahead_ns = clock_facts_measure().monotonic_offset_ns;
    g_autofree char *node = g_path_get_dirname(folder->system);
    g_autofree char *ours = g_strdup_printf("%" G_GINT64_FORMAT " %u",
                                            folder->clock_offset_ns + ahead_ns, folder->job.rank);
    g_autofree char *first = publish_once(node, NODE_FILE, ours, error);
    if (!first)
        return -1;
    folder->is_first_on_node = g_str_equal(first, ours);
    folder->clock_offset_ns = g_ascii_strtoll(first, NULL, 10) - ahead_ns;
    return 0;
}

int record_folder_create(struct record_folder *folder, const char *output, struct error *error)
{
    if (!may_use(folder)) {
        error_hint(error, "choose another folder with -o");
        return fail(error, "the folder %s is not empty", output);
    }
    folder->has_made_root = !g_file_test(folder->root, G_FILE_TEST_EXISTS);
    folder->is_first_on_node = true;
    folder->clock_offset_ns =
        machine_at_boot_ns(CLOCK_REALTIME) - machine_at_boot_ns(CLOCK_MONOTONIC);
    if (folder->job.size)
        return join_job(folder, output, error) < 0 ? -1 : join_node(folder, error);
    if (g_mkdir_with_parents(folder->root, 0777) < 0 || mkdir(folder->profile, 0777) < 0)
        return fail_errno(error, "cannot create %s", folder->profile);
    return 0;
}

void record_folder_name_host(const struct record_folder *folder)
{
    g_autofree char *path = g_build_filename(folder->profile, RECORDED_HOST_FILE, NULL);
    g_autofree char *line = g_strconcat(g_get_host_name(), "\n", NULL);
    g_file_set_contents_full(path, line, -1, G_FILE_SET_CONTENTS_NONE, 0666, NULL);
}

void record_folder_remove(const struct record_folder *folder)
{
    files_remove_tree(folder->profile);
    files_remove_tree(folder->system);
    /* The last rank to go removes what the ranks shared, so that the job can be submitted again. */
    g_autofree char *profiles = g_build_filename(folder->root, "profile", NULL);
    g_autofree char *systems = g_build_filename(folder->root, "system", NULL);
    g_autofree char *job_file = g_build_filename(folder->root, JOB_FILE, NULL);
    if (folder->job.size && rmdir(profiles) == 0) {
        files_remove_tree(systems);
        unlink(job_file);
    }
    if (folder->has_made_root)
        rmdir(folder->root);
}
