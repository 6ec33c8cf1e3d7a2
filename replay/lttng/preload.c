/*
 * Each function here depends on LTTng's internals, as they are in 2.13, 2.14 and 2.15. In case a
 * version differs, audit.c checks the finished trace.
 */
#undef _FORTIFY_SOURCE /* It defines some of these functions inline. */

#include "replay/lttng/preload.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>
#include <urcu/system.h>

#include "replay/base/units.h"

/* clang-format off */
#define INTERPOSED(X) \
    X(bind) X(clock_gettime) X(connect) X(fchown) X(geteuid) X(gethostname) X(getuid) X(open) \
    X(poll) X(posix_fadvise) X(recvmsg) X(sendmsg) X(shm_open) X(shm_unlink) X(sync_file_range) \
    X(time) X(usleep)
/* clang-format on */

#define DECLARE_NEXT(function) static __typeof__(function) *next_##function;
INTERPOSED(DECLARE_NEXT)

/*
 * They are all looked up early to avoid a deadlock: dlsym() waits for any dlopen(), and the one
 * that loads liblttng-ust waits for a thread that calls these functions.
 */
static void find_interposed(void)
{
#define FIND_NEXT(function) next_##function = dlsym(RTLD_NEXT, #function);
    INTERPOSED(FIND_NEXT)
}

/* The libc function that one of ours hides. Another library's constructor may run before ours. */
#define NEXT(function) (next_##function ? (void)0 : find_interposed(), next_##function)

enum {
    NOT_ROOT = 65534,
    BLOCKED_WRITER_MS = 100,
    LONG_SLEEP_US = 100000,
    SHORT_SLEEP_US = 200,
    HASH_SEED = 1,
};

static struct shared_clock *shared_clock;
static bool is_daemon;
static bool hides_root;
static bool has_short_waits;
static char rundir[sizeof((struct sockaddr_un *)0)->sun_path];

struct shared_clock *rocm_lttng_isolate(const char *folder)
{
    char path[PATH_MAX];
    snprintf(rundir, sizeof rundir, "%s/" PRELOAD_RUNDIR "/", folder);
    snprintf(path, sizeof path, "%s/" PRELOAD_SHARED_CLOCK, folder);
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return NULL;
    void *memory = mmap(NULL, sizeof *shared_clock, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    shared_clock = memory == MAP_FAILED ? NULL : memory;
    return shared_clock;
}

__attribute__((constructor)) static void isolate_daemon(void)
{
    find_interposed();
    const char *folder = getenv(PRELOAD_VARIABLE);
    if (!folder)
        return;
    /* A root daemon that went on without us would take over the system's sockets. */
    if (!rocm_lttng_isolate(folder)) {
        perror("Error: cannot open the private folder of rocm-lttng");
        _exit(EXIT_FAILURE);
    }
    is_daemon = true;
    hides_root = getuid() == 0;
}

void rocm_lttng_shorten_waits(void)
{
    has_short_waits = true;
}

const struct shared_clock *rocm_lttng_shared_clock(void)
{
    return shared_clock;
}

/*
 * The exact clock offset. The session daemon measures it as: trace clock, CLOCK_REALTIME, trace
 * clock. We answer the middle reading, and no other, with the trace clock plus the offset.
 */
static _Thread_local enum {
    IDLE,
    ASKED,
    ANSWERED
} measurement;

static _Thread_local uint64_t thread_clock_ns __attribute__((tls_model("initial-exec")));

uint64_t *rocm_lttng_thread_clock(void)
{
    return &thread_clock_ns;
}

uint64_t rocm_lttng_read_clock(void)
{
    if (thread_clock_ns)
        return thread_clock_ns;
    if (is_daemon)
        measurement = measurement == ANSWERED ? IDLE : ASKED;
    return CMM_LOAD_SHARED(shared_clock->now_ns);
}

EXPORTED int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (!is_daemon || clock != CLOCK_REALTIME || measurement != ASKED ||
        strcmp(program_invocation_short_name, "lttng-consumerd") == 0)
        return NEXT(clock_gettime)(clock, time);
    uint64_t unix_ns = shared_clock->now_ns + (uint64_t)shared_clock->offset_ns;
    *time = (struct timespec){(time_t)(unix_ns / SECOND_NS), (long)(unix_ns % SECOND_NS)};
    measurement = ANSWERED;
    return 0;
}

/*
 * The session daemon seeds its hash tables with its first reading of the date, and numbers channels
 * in their order there. Babeltrace settles equal times by that number. In 2.13, this seed puts
 * `info` first.
 */
EXPORTED time_t time(time_t *result)
{
    static bool is_seeded;
    if (!is_daemon || is_seeded || result)
        return NEXT(time)(result);
    is_seeded = true;
    return HASH_SEED;
}

/* The trace names the profiled host. */
EXPORTED int gethostname(char *name, size_t size)
{
    if (!is_daemon)
        return NEXT(gethostname)(name, size);
    snprintf(name, size, "%s", shared_clock->hostname);
    return 0;
}

/*
 * A daemon that knows it is root uses the system's sockets, whatever LTTNG_HOME says. It keeps its
 * real rights, so it still writes to root's folders. Both ids must change: where they differ, LTTng
 * takes itself for a setuid program and ignores its environment.
 */
EXPORTED uid_t getuid(void)
{
    return hides_root ? NOT_ROOT : NEXT(getuid)();
}

EXPORTED uid_t geteuid(void)
{
    return hides_root ? NOT_ROOT : NEXT(geteuid)();
}

/* Credentials on its sockets are translated too: to NOT_ROOT coming in, and back going out. */
static void swap_credentials(const struct msghdr *message, uid_t from, uid_t to)
{
    for (struct cmsghdr *part = CMSG_FIRSTHDR(message); part;
         part = CMSG_NXTHDR((struct msghdr *)message, part)) {
        struct ucred *sender = (void *)CMSG_DATA(part);
        if (part->cmsg_level == SOL_SOCKET && part->cmsg_type == SCM_CREDENTIALS &&
            sender->uid == from)
            sender->uid = to;
    }
}

EXPORTED ssize_t recvmsg(int socket, struct msghdr *message, int flags)
{
    ssize_t size = NEXT(recvmsg)(socket, message, flags);
    if (hides_root && size > 0)
        swap_credentials(message, 0, NOT_ROOT);
    return size;
}

EXPORTED ssize_t sendmsg(int socket, const struct msghdr *message, int flags)
{
    if (hides_root)
        swap_credentials(message, NOT_ROOT, 0);
    return NEXT(sendmsg)(socket, message, flags);
}

/* The daemon would give its wait page to NOT_ROOT, who does not exist in a rootless container. */
EXPORTED int fchown(int file, uid_t owner, gid_t group)
{
    return hides_root && owner == NOT_ROOT ? 0 : NEXT(fchown)(file, owner, group);
}

/*
 * The replayer talks to the private daemon and to no other. liblttng-ctl prefers the root daemon
 * for root and the tracing group, and liblttng-ust registers with it too.
 */
EXPORTED int connect(int socket, __CONST_SOCKADDR_ARG address, socklen_t size)
{
    const struct sockaddr_un *wanted = address.__sockaddr_un__;
    const char *name =
        shared_clock && wanted->sun_family == AF_UNIX ? strrchr(wanted->sun_path, '/') : NULL;
    if (!name || strncmp(wanted->sun_path, rundir, strlen(rundir)) == 0)
        return NEXT(connect)(socket, address, size);
    if (strstr(name, "/lttng-ust-sock")) {
        errno = ENOENT;
        return -1;
    }
    if (strcmp(name, "/client-lttng-sessiond") != 0)
        return NEXT(connect)(socket, address, size);
    struct sockaddr_un ours = {.sun_family = AF_UNIX};
    strncat(strcpy(ours.sun_path, rundir), name + 1, sizeof ours.sun_path - 1 - strlen(rundir));
    return NEXT(connect)(socket, &ours, sizeof ours);
}

/* No Java or Python agent may find the private daemon, nor another daemon its port taken. */
EXPORTED int bind(int socket, __CONST_SOCKADDR_ARG address, socklen_t size)
{
    if (!is_daemon || address.__sockaddr__->sa_family != AF_INET)
        return NEXT(bind)(socket, address, size);
    errno = EADDRINUSE;
    return -1;
}

/*
 * Shared memory gets no name. The wait pages in /dev/shm belong to the user's and the root's
 * daemons, and buffers that are not there fit however small it is. An application that cannot open
 * the root daemon's page does not look for that daemon.
 */
EXPORTED int shm_open(const char *name, int flags, mode_t mode)
{
    if (!shared_clock)
        return NEXT(shm_open)(name, flags, mode);
    static const char wait_page[] = "lttng-ust-wait-";
    const char *version = strstr(name, wait_page);
    if (version && !strchr(version + strlen(wait_page), '-')) {
        errno = EACCES;
        return -1;
    }
    int file = memfd_create("rocm-lttng", MFD_CLOEXEC);
    if (file >= 0 && version && ftruncate(file, sysconf(_SC_PAGESIZE)) < 0) {
        close(file);
        return -1;
    }
    return file;
}

EXPORTED int shm_unlink(const char *name)
{
    return shared_clock ? 0 : NEXT(shm_unlink)(name);
}

#ifndef HAVE_CHANNEL_ALLOCATION_POLICY
/* One buffer for each channel, not one for each CPU that the machine could have. */
EXPORTED int open(const char *path, int flags, ...)
{
    if (shared_clock && strcmp(path, "/sys/devices/system/cpu/possible") == 0) {
        int file = memfd_create("possible", MFD_CLOEXEC);
        if (file < 0 || pwrite(file, "0\n", 2, 0) == 2)
            return file;
        close(file);
        return -1;
    }
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode =
        (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return NEXT(open)(path, flags, mode);
}

/*
 * Before 2.13.4, LTTng-UST counts the CPUs this way instead. Sanitizers call it before dlsym() can
 * be used, so it goes on to glibc's other name for the function.
 */
EXPORTED long sysconf(int name)
{
    return shared_clock && name == _SC_NPROCESSORS_CONF ? 1 : __sysconf(name);
}
#endif

/* A writer that finds its buffer full sleeps in poll(), hundreds of times longer than needed. */
EXPORTED int poll(struct pollfd *files, nfds_t count, int timeout_ms)
{
    if ((shared_clock || has_short_waits) && count == 0 && timeout_ms == BLOCKED_WRITER_MS)
        return usleep(SHORT_SLEEP_US);
    return NEXT(poll)(files, count, timeout_ms);
}

/* The consumer also sleeps too long while its threads start and while metadata drains. */
EXPORTED int usleep(useconds_t duration)
{
    return NEXT(usleep)(is_daemon && duration >= LONG_SLEEP_US ? SHORT_SLEEP_US : duration);
}

/*
 * To spare a traced system's page cache, the consumer waits for the disk after every packet and
 * then drops the pages. A replay has no system to spare, and its trace is about to be read.
 */
EXPORTED int sync_file_range(int file, off64_t offset, off64_t size, unsigned flags)
{
    return is_daemon ? 0 : NEXT(sync_file_range)(file, offset, size, flags);
}

EXPORTED int posix_fadvise(int file, off_t offset, off_t size, int advice)
{
    return is_daemon ? 0 : NEXT(posix_fadvise)(file, offset, size, advice);
}
