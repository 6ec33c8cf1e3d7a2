#include "replay/lttng/watchdog.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "replay/base/files.h"
#include "replay/base/label.h"
#include "replay/sched/collect/procfs.h"

enum {
    TICK_MS = 100,
    /* A daemon that can still answer does so soon after an error, and reaps its own children. */
    TROUBLE_TICKS = 15,
    TIMEOUT_TICKS = 120 * 1000 / TICK_MS,
    LOG_SIZE_MAX = 256 << 10,
    LOW_LIMIT = 200,
};

static const int resource_errors[] = {EMFILE, ENFILE, EAGAIN, ENOMEM, ENOSPC, EDQUOT, EFBIG};

/* The errno value, among those above, whose text this contains; or 0. */
static int find_resource_error(const char *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(resource_errors); i++) {
        /* In some messages LTTng gives only the negated number. */
        g_autofree char *number = g_strdup_printf("ret -%d", resource_errors[i]);
        if (strstr(text, g_strerror(resource_errors[i])) || g_str_has_suffix(text, number))
            return resource_errors[i];
    }
    return 0;
}

int watchdog_open_log(struct error *error)
{
    int log = memfd_create("lttng-sessiond.log", MFD_CLOEXEC);
    if (log < 0)
        return fail_errno(error, "cannot make a log for lttng-sessiond");
    fcntl(log, F_SETFL, O_APPEND);
    return log;
}

bool watchdog_explain(const struct watchdog *watchdog, struct error *error)
{
    g_autofree char *log = g_malloc(LOG_SIZE_MAX + 1);
    ssize_t size = pread(watchdog->log, log, LOG_SIZE_MAX, 0);
    log[MAX(size, 0)] = '\0';
    g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
    char *chosen = NULL;
    for (char **line = lines; *line && !(chosen && find_resource_error(chosen)); line++) {
        /* The daemon reports a failed look-up of the group `tracing` as an error, and goes on. */
        if (strstr(*line, "group file entry"))
            continue;
        /* The message follows a prefix with times and ids, and precedes a source location. */
        char *location = g_strrstr(*line, " (in ");
        if (location)
            *location = '\0';
        if (find_resource_error(*line) ||
            (!chosen && g_regex_match_simple("^(Error|ERR|PERROR)", *line, 0, 0)))
            chosen = *line;
    }
    if (!chosen)
        return false;
    const char *message = strstr(chosen, ": ");
    error_add(error, "LTTng says: %s", message ? message + 2 : chosen);
    return true;
}

static rlim_t limit_of(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) < 0 ? RLIM_INFINITY : limit.rlim_cur;
}

static struct label describe_limit(int resource)
{
    return limit_of(resource) == RLIM_INFINITY ? (struct label){"unlimited"}
                                               : label_count(limit_of(resource));
}

/* LTTng does not always log the cause of a failure. A limit that is low is then the likely one. */
static int guess_resource_error(const struct error *error)
{
    if (error->depth == 0 ||
        !g_regex_match_simple("^lttng[- ]", error->causes[0], G_REGEX_CASELESS, 0))
        return 0;
    if (limit_of(RLIMIT_NOFILE) < LOW_LIMIT)
        return EMFILE;
    if (limit_of(RLIMIT_NPROC) < LOW_LIMIT)
        return EAGAIN;
    return limit_of(RLIMIT_FSIZE) == RLIM_INFINITY ? 0 : EFBIG;
}

bool watchdog_hint_at_limit(struct error *error, const char *folder)
{
    int named = 0;
    for (unsigned i = 0; !named && i < error->depth; i++)
        named = find_resource_error(error->causes[i]);
    int number = *error->hint ? 0 : named ? named : guess_resource_error(error);
    struct statvfs disk;
    if (number == EMFILE)
        error_hint(error, "raise the limit on open files: ulimit -n is %s",
                   describe_limit(RLIMIT_NOFILE).text);
    else if (number == EAGAIN)
        error_hint(error,
                   "LTTng needs about 40 threads: raise the limit on processes (ulimit -u is %s), "
                   "or the container's pids.max",
                   describe_limit(RLIMIT_NPROC).text);
    else if (number == ENOMEM)
        error_hint(error, "raise the limit on memory: ulimit -v is %s bytes",
                   describe_limit(RLIMIT_AS).text);
    else if (number == EFBIG)
        error_hint(error, "ulimit -f limits files to %s bytes, and LTTng's buffers count too",
                   describe_limit(RLIMIT_FSIZE).text);
    else if (number == ENOSPC && statvfs(folder, &disk) == 0 && disk.f_files &&
             disk.f_favail < LOW_LIMIT)
        error_hint(error, "the file system has too few free inodes: see df -i");
    return named != 0;
}

/* The daemon never reaps its consumer, so one that has died stays its child, as a zombie. */
static bool has_zombie_child(pid_t daemon)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", daemon);
    g_autoptr(GPtrArray) threads = files_list(folder);
    g_autoptr(GArray) children = g_array_new(FALSE, FALSE, sizeof(int32_t));
    for (unsigned i = 0; i < threads->len; i++)
        procfs_children((int32_t)strtol(strrchr(threads->pdata[i], '/') + 1, NULL, 10), children);
    for (unsigned i = 0; i < children->len; i++) {
        if (procfs_stat(g_array_index(children, int32_t, i), &(uint64_t){0}) == 'Z')
            return true;
    }
    return false;
}

int watchdog_call(struct watchdog *watchdog, thread_function *function, void *context,
                  struct error *error)
{
    struct worker_thread *call = worker_thread_start(function, context, error);
    if (!call)
        return -1;
    bool has_zombie = false;
    for (unsigned ticks = 0, troubled = 0; ticks < TIMEOUT_TICKS && troubled < TROUBLE_TICKS;
         ticks++) {
        if (worker_thread_wait(call, TICK_MS))
            return worker_thread_join(call, error);
        has_zombie = has_zombie_child(*watchdog->pid);
        bool has_error = watchdog->heeds_log && watchdog_explain(watchdog, &(struct error){0});
        troubled = has_zombie || has_error ? troubled + 1 : 0;
    }
    watchdog->has_given_up = true;
    watchdog_explain(watchdog, error);
    /* Killing the daemon ends the call cleanly. A cancelled thread may leave locks held. */
    pid_t daemon = *watchdog->pid;
    if (!watchdog->is_ours)
        worker_thread_abort(call);
    else if (daemon > 0)
        kill(-daemon, SIGKILL);
    worker_thread_join(call, NULL);
    return fail(error, has_zombie ? "lttng-consumerd could not start, or has died"
                                  : "lttng-sessiond does not answer");
}
