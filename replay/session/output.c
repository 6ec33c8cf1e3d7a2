#include "replay/session/output.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "replay/base/files.h"
#include "replay/session/audit.h"

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

/* Refuses to replace anything but, with `force`, a trace of ours. */
static int check_replacement(const struct output *output, struct error *error)
{
    g_autofree char *old = g_build_filename(output->path, "ust", NULL);
    if (!exists(old))
        return 0;
    if (!audit_is_ours(output->path)) {
        error_hint(error, "choose another folder with -o, or remove that one yourself");
        return fail(error, "%s holds files that rocm-lttng did not write", old);
    }
    if (output->force)
        return 0;
    error_hint(error, "add --force to replace it, or choose another folder with -o");
    return fail(error, "%s already holds a trace", output->path);
}

int output_open(struct output *output, const char *path, bool force, struct error *error)
{
    output->path = g_strdup(path);
    output->force = force;
    if (exists(path) && !g_file_test(path, G_FILE_TEST_IS_DIR))
        return fail(error, "%s exists and is not a folder", path);
    if (check_replacement(output, error) < 0)
        return -1;
    g_autoptr(GPtrArray) entries = files_list(path);
    if (entries->len > 0 && !force) {
        error_hint(error,
                   "add --force to put the trace beside its files, or choose another with -o");
        return fail(error, "the folder %s is not empty", path);
    }

    g_autofree char *nearest = g_strdup(path);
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
    return 0;
}

static mode_t user_mask;

/* LTTng ignores the umask: it gives the group everything and others nothing. */
static int apply_mask(const char *path, const struct stat *status, int kind,
                      struct FTW *walk G_GNUC_UNUSED)
{
    chmod(path, ((kind == FTW_D ? 0777 : 0666) & ~user_mask) | (status->st_mode & S_ISGID));
    return 0;
}

int output_publish(struct output *output, struct error *error)
{
    g_autofree char *written = g_build_filename(output->staging, "ust", NULL);
    g_autofree char *aside = g_build_filename(output->staging, "replaced", NULL);
    g_autofree char *place = g_build_filename(output->path, "ust", NULL);
    user_mask = umask(0);
    umask(user_mask);
    nftw(written, apply_mask, 16, FTW_PHYS);

    /* The folder may have changed while we worked. */
    if (check_replacement(output, error) < 0)
        return -1;
    if (g_mkdir_with_parents(output->path, 0777) < 0)
        return fail_errno(error, "cannot create %s", output->path);
    if (exists(place) && rename(place, aside) < 0)
        return fail_errno(error, "cannot replace the trace in %s", output->path);
    if (rename(written, place) == 0)
        return 0;
    error_add_errno(error, "cannot move the trace into %s", output->path);
    rename(aside, place);
    return -1;
}

void output_close(struct output *output)
{
    if (output->staging)
        files_remove_tree(output->staging);
    g_clear_pointer(&output->staging, g_free);
    g_clear_pointer(&output->path, g_free);
}
