#include "replay/lttng/process_pool.h"

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "replay/base/print.h"
#include "replay/cli/progress_display.h"

enum {
    POLL_US = 2000
};

struct crew {
    unsigned size, busy;
    unsigned most_busy; /* What crew_wait() waits for. */
    struct progress *progress;
    pid_t *pids;          /* Owned; 0 for a free place. */
    struct error *errors; /* Shared memory: one for each place. */
};

struct crew *crew_create(unsigned size, struct progress *progress, struct error *error)
{
    void *errors = mmap(NULL, size * sizeof(struct error), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (errors == MAP_FAILED) {
        error_add_errno(error, "cannot map memory");
        return NULL;
    }
    signal(SIGCHLD, SIG_DFL);
    struct crew crew = {size, .progress = progress, .pids = g_new0(pid_t, size), .errors = errors};
    return g_memdup2(&crew, sizeof crew);
}

void crew_destroy(struct crew *crew)
{
    if (!crew)
        return;
    for (unsigned i = 0; i < crew->size; i++) {
        if (!crew->pids[i])
            continue;
        kill(crew->pids[i], SIGKILL);
        while (waitpid(crew->pids[i], NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    munmap(crew->errors, crew->size * sizeof(struct error));
    g_free(crew->pids);
    g_free(crew);
}

static int collect(struct crew *crew, struct error *error)
{
    for (unsigned i = 0; i < crew->size; i++) {
        int status;
        if (!crew->pids[i] || waitpid(crew->pids[i], &status, WNOHANG) <= 0)
            continue;
        crew->pids[i] = 0;
        crew->busy--;
        if (crew->errors[i].depth) {
            *error = crew->errors[i];
            return -1;
        }
        if (status != 0)
            return fail(error, "a process of ours has died: %s",
                        WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status)) : "it gave no reason");
        progress_advance(crew->progress, 1, &(struct error){0});
    }
    return progress_advance(crew->progress, 0, error);
}

static int await(void *context, struct error *error)
{
    struct crew *crew = context;
    int status;
    while ((status = collect(crew, error)) == 0 && crew->busy > crew->most_busy)
        g_usleep(POLL_US);
    return status;
}

int crew_wait(struct crew *crew, unsigned busy, struct error *error)
{
    crew->most_busy = busy;
    return watch_run(await, crew, error);
}

int crew_start(struct crew *crew, thread_function *function, void *context, struct error *error)
{
    if (crew_wait(crew, crew->size - 1, error) < 0)
        return -1;
    unsigned place = 0;
    while (crew->pids[place])
        place++;
    pid_t parent = getpid();
    fflush(NULL);
    pid_t pid = fork();
    if (pid < 0)
        return fail_errno(error, "cannot start a process");
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        print_be_quiet();
        _exit(getppid() != parent || function(context, &crew->errors[place]) < 0);
    }
    crew->pids[place] = pid;
    crew->busy++;
    return 0;
}
