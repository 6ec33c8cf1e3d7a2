#include "replay/lttng/output_folder.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "replay/base/files.h"
#include "replay/lttng/audit.h"

#define SLICE_PREFIX "slice-"
#define SLICE_DIGITS "4"

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

/* Refuses to replace anything but, with `force`, a trace of ours. */
static int check_replacement(const struct output *output, const char *folder, struct error *error)
{
    g_autofree char *old = g_build_filename(folder, "ust", NULL);
    if (exists(folder) && !g_file_test(folder, G_FILE_TEST_IS_DIR))
        return fail(error, "%s exists and is not a folder", folder);
    if (!exists(old))
        return 0;
    if (!audit_is_ours(folder)) {
        error_hint(error, "choose another folder with -o, or remove that one yourself");
        return fail(error, "%s holds files that rocm-lttng did not write", old);
    }
    if (output->force)
        return 0;
    error_hint(error, "add --force to replace it, or choose another folder with -o");
    return fail(error, "%s already holds a trace", folder);
}

static int remove_staging(void *staging, struct error *error G_GNUC_UNUSED)
{
    files_remove_tree(staging);
    return 0;
}

int output_open(struct output *output, struct error *error)
{
    output->folders = g_ptr_array_new_with_free_func(g_free);
    output->node_folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(output->node_folders, g_strdup(output->path));
    if (!output->is_shared && check_replacement(output, output->path, error) < 0)
        return -1;
    g_autoptr(GPtrArray) entries = files_list(output->path);
    if (entries->len > 0 && !output->force && !output->is_shared) {
        error_hint(error,
                   "add --force to put the trace beside its files, or choose another with -o");
        return fail(error, "the folder %s is not empty", output->path);
    }

    g_autofree char *nearest = g_strdup(output->path);
    while (!exists(nearest) && errno == ENOENT && !g_str_equal(nearest, ".")) {
        char *parent = g_path_get_dirname(nearest);
        g_free(nearest);
        nearest = parent;
    }
    g_autofree char *real = realpath(nearest, NULL);
    g_autofree char *staging = real ? g_build_filename(real, ".rocm-lttng-XXXXXX", NULL) : NULL;
    if (!staging || !mkdtemp(staging))
        return fail_errno(error, "cannot write in %s", real ? real : nearest);
    output->staging = g_steal_pointer(&staging);
    output->supervisor =
        supervisor_start(&(struct service){.stop = remove_staging}, output->staging, error);
    return output->supervisor ? 0 : -1;
}

int output_reserve(struct output *output, const char *node, const struct slice *slice,
                   struct error *error)
{
    char *node_folder = *node ? g_build_filename(output->path, node, NULL) : g_strdup(output->path);
    g_autofree char *name =
        slice ? g_strdup_printf(SLICE_PREFIX "%0" SLICE_DIGITS "u", slice->number) : NULL;
    char *folder = name ? g_build_filename(node_folder, name, NULL) : g_strdup(node_folder);
    g_hash_table_add(output->node_folders, node_folder);
    g_ptr_array_add(output->folders, folder);
    return check_replacement(output, folder, error) < 0 ? -1 : (int)output->folders->len - 1;
}

const char *output_folder(const struct output *output, unsigned number)
{
    return output->folders->pdata[number];
}

static char *staged(const struct output *output, const char *kind, unsigned number)
{
    return g_strdup_printf("%s/%s-%u", output->staging, kind, number);
}

char *output_staging_folder(const struct output *output, unsigned number)
{
    char *folder = staged(output, "writing", number);
    mkdir(folder, 0700);
    return folder;
}

static mode_t user_mask;

/* LTTng ignores the umask: it gives the group everything and others nothing. */
static int apply_mask(const char *path, const struct stat *status, int kind,
                      struct FTW *walk G_GNUC_UNUSED)
{
    chmod(path, ((kind == FTW_D ? 0777 : 0666) & ~user_mask) | (status->st_mode & S_ISGID));
    return 0;
}

int output_keep(const struct output *output, unsigned number, struct error *error)
{
    g_autofree char *writing = staged(output, "writing", number);
    g_autofree char *written = g_build_filename(writing, "ust", NULL);
    g_autofree char *kept = staged(output, "whole", number);
    user_mask = umask(0);
    umask(user_mask);
    nftw(written, apply_mask, 16, FTW_PHYS);
    return rename(written, kept) < 0 ? fail_errno(error, "cannot move %s", written) : 0;
}

static bool remove_earlier(const char *folder, GHashTable *current)
{
    if (g_hash_table_contains(current, folder) || !audit_is_ours(folder))
        return false;
    g_autofree char *trace = g_build_filename(folder, "ust", NULL);
    files_remove_tree(trace);
    return true;
}

/* An earlier replay's trace, whole or in slices, would show its events a second time. */
static void remove_earlier_forms(const struct output *output)
{
    g_autoptr(GHashTable) current = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < output->folders->len; i++)
        g_hash_table_add(current, output->folders->pdata[i]);
    g_autoptr(GRegex) slice = g_regex_new("^" SLICE_PREFIX "[0-9]{" SLICE_DIGITS "}$",
                                          G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, output->node_folders);
    for (void *node_folder; g_hash_table_iter_next(&each, &node_folder, NULL);) {
        remove_earlier(node_folder, current);
        g_autoptr(GPtrArray) entries = files_list(node_folder);
        for (unsigned i = 0; i < entries->len; i++) {
            g_autofree char *name = g_path_get_basename(entries->pdata[i]);
            if (g_regex_match(slice, name, 0, NULL) && remove_earlier(entries->pdata[i], current))
                rmdir(entries->pdata[i]);
        }
    }
}

static int publish(const struct output *output, unsigned number, struct error *error)
{
    const char *folder = output_folder(output, number);
    g_autofree char *trace = g_build_filename(folder, "ust", NULL);
    g_autofree char *kept = staged(output, "whole", number);
    g_autofree char *aside = staged(output, "replaced", number);
    if (g_mkdir_with_parents(folder, 0777) < 0)
        return fail_errno(error, "cannot create %s", folder);
    if (exists(trace) && rename(trace, aside) < 0)
        return fail_errno(error, "cannot replace the trace in %s", folder);
    if (rename(kept, trace) == 0)
        return 0;
    error_add_errno(error, "cannot move the trace into %s", folder);
    rename(aside, trace);
    return -1;
}

static void roll_back(const struct output *output, unsigned number)
{
    const char *folder = output_folder(output, number);
    g_autofree char *trace = g_build_filename(folder, "ust", NULL);
    g_autofree char *aside = staged(output, "replaced", number);
    files_remove_tree(trace);
    if (rename(aside, trace) < 0)
        rmdir(folder);
}

int output_publish(struct output *output, struct error *error)
{
    /* The folder may have changed while we worked. */
    for (unsigned i = 0; i < output->folders->len; i++) {
        if (check_replacement(output, output_folder(output, i), error) < 0)
            return -1;
    }
    for (unsigned i = 0; i < output->folders->len; i++) {
        if (publish(output, i, error) == 0)
            continue;
        while (i > 0)
            roll_back(output, --i);
        return -1;
    }
    if (output->force && !output->is_shared)
        remove_earlier_forms(output);
    return 0;
}

void output_close(struct output *output)
{
    process_finish(g_steal_pointer(&output->supervisor), NULL);
    if (output->staging)
        files_remove_tree(output->staging);
    g_clear_pointer(&output->staging, g_free);
    g_clear_pointer(&output->folders, g_ptr_array_unref);
    g_clear_pointer(&output->node_folders, g_hash_table_unref);
}
