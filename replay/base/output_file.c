#include "replay/base/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdint.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "replay/base/files.h"

struct output_file {
    char *path;   /* Owned: as the user gave it. */
    char *target; /* Owned: the final name, with links resolved. NULL if we write directly. */
    FILE *stream;
    bool force;
    bool exists;
    struct stat old; /* If it exists. */
};

static bool is_same_file(const struct stat *one, const struct stat *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

int output_file_spare(const struct output_file *file, const char *input, struct error *error)
{
    struct stat status;
    if (!file->exists || stat(input, &status) < 0 || !S_ISREG(status.st_mode) ||
        !is_same_file(&status, &file->old))
        return 0;
    error_hint(error, "choose another file with -o");
    return fail(error, "the output would overwrite the input %s", input);
}

static bool is_foreign_database(const char *path)
{
    static const char magic[] = "SQLite format 3";
    struct {
        char magic[68];
        uint32_t application_id;
    } start;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t size = read(file, &start, sizeof start);
    close(file);
    return size >= (ssize_t)sizeof magic && memcmp(start.magic, magic, sizeof magic) == 0 &&
           (size < (ssize_t)sizeof start ||
            GUINT32_FROM_BE(start.application_id) != OUTPUT_DATABASE_ID);
}

static int refuse_existing(const struct output_file *file, struct error *error)
{
    error_hint(error, "add --force to replace it, or choose another file with -o");
    return fail(error, "%s exists already", file->path);
}

static char *temporary_name(const struct output_file *file)
{
    g_autofree char *folder = g_path_get_dirname(file->target);
    return g_strdup_printf("%s/.rocm-lttng-%08x%08x", folder, g_random_int(), g_random_int());
}

/* If the file does not exist, `stat_errno` says why. */
static int open_stream(struct output_file *file, int stat_errno, struct error *error)
{
    int number;
    if (file->exists && !S_ISREG(file->old.st_mode)) {
        number = open(file->path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    } else if (file->exists && is_foreign_database(file->path)) {
        error_hint(error, "choose another file with -o");
        return fail(error, "the output would overwrite the database %s", file->path);
    } else if (!file->force && lstat(file->path, &(struct stat){0}) == 0) {
        return refuse_existing(file, error);
    } else if (!file->exists && (stat_errno != ENOENT || g_str_has_suffix(file->path, "/"))) {
        errno = stat_errno;
        number = -1;
    } else {
        g_autofree char *real = realpath(file->path, NULL);
        file->target = g_strdup(real ? real : file->path);
        g_autofree char *folder = g_path_get_dirname(file->target);
        number = files_open_nameless(folder);
    }
    file->stream = number < 0 ? NULL : fdopen(number, "w");
    return file->stream ? 0 : fail_errno(error, "cannot write %s", file->path);
}

static int prepare(struct output_file *file, const char *const *inputs, struct error *error)
{
    if (!*file->path)
        return fail(error, "the name of the output is empty");
    struct stat out;
    bool has_stdout = fstat(STDOUT_FILENO, &out) == 0;
    bool is_dash = g_str_equal(file->path, "-");
    file->exists = (is_dash ? fstat(STDOUT_FILENO, &file->old) : stat(file->path, &file->old)) == 0;
    int stat_errno = errno;
    for (; inputs && *inputs; inputs++)
        if (output_file_spare(file, *inputs, error) < 0)
            return -1;
    if (is_dash || (file->exists && has_stdout && is_same_file(&file->old, &out))) {
        file->stream = stdout;
        return 0;
    }
    return open_stream(file, stat_errno, error);
}

struct output_file *output_file_open(const char *path, bool force, const char *const *inputs,
                                     struct error *error)
{
    struct output_file *file = g_new0(struct output_file, 1);
    file->path = g_strdup(path);
    file->force = force;
    if (prepare(file, inputs, error) == 0)
        return file;
    output_file_close(file);
    return NULL;
}

FILE *output_file_stream(const struct output_file *file)
{
    return file->stream;
}

bool output_file_is_stdout(const struct output_file *file)
{
    return file->stream == stdout;
}

static int copy_to(int from, const char *name)
{
    int to = open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    if (to < 0)
        return -1;
    ssize_t step;
    for (off_t at = 0; (step = sendfile(to, from, &at, 1 << 30)) > 0;)
        continue;
    int reason = step < 0 ? errno : 0;
    if (close(to) < 0 && !reason)
        reason = errno;
    if (reason)
        unlink(name);
    errno = reason;
    return reason ? -1 : 0;
}

/* Renames `name` to the target. Even after a failure, `name` is gone. */
static int move_into_place(const struct output_file *file, const char *name)
{
    int status = -1;
    if (!file->force && lstat(file->target, &(struct stat){0}) == 0)
        errno = EEXIST;
    else
        status = rename(name, file->target);
    int reason = errno;
    if (status < 0)
        unlink(name);
    errno = reason;
    return status;
}

static int link_target(const struct output_file *file)
{
    int number = fileno(file->stream);
    g_autofree char *self = g_strdup_printf("/proc/self/fd/%d", number);
    if (linkat(AT_FDCWD, self, AT_FDCWD, file->target, AT_SYMLINK_FOLLOW) == 0)
        return 0;
    if (errno == EEXIST && !file->force)
        return -1;
    /* linkat() cannot replace a file, nor link one that was made without O_TMPFILE. */
    g_autofree char *name = temporary_name(file);
    if (linkat(AT_FDCWD, self, AT_FDCWD, name, AT_SYMLINK_FOLLOW) < 0 && copy_to(number, name) < 0)
        return -1;
    return move_into_place(file, name);
}

int output_file_commit(struct output_file *file, struct error *error)
{
    if (fflush(file->stream) != 0 || ferror(file->stream))
        return fail_errno(error, "cannot write %s",
                          output_file_is_stdout(file) ? "to standard output" : file->path);
    if (!file->target)
        return 0;
    if (file->exists)
        fchmod(fileno(file->stream), file->old.st_mode & ACCESSPERMS);
    if (link_target(file) == 0)
        return 0;
    return errno == EEXIST ? refuse_existing(file, error)
                           : fail_errno(error, "cannot write %s", file->path);
}

void output_file_close(struct output_file *file)
{
    if (!file)
        return;
    if (file->stream && file->stream != stdout)
        fclose(file->stream);
    g_free(file->target);
    g_free(file->path);
    g_free(file);
}
