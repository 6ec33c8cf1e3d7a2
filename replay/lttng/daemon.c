#include "replay/lttng/daemon.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "replay/base/files.h"
#include "replay/lttng/control.h"
#include "replay/lttng/modules.h"

enum {
    /* A socket's path has 107 bytes, and LTTng's longest takes 45 of them below this folder. */
    FOLDER_LENGTH_MAX = 60,
    DAEMON_FILES_MAX = 1024,
};

/* The folder holds only sockets and a few bytes. LD_PRELOAD splits paths at spaces and colons. */
char *daemon_make_socket_folder(struct error *error)
{
    const char *parents[] = {g_getenv("TMPDIR"), g_getenv("XDG_RUNTIME_DIR"), "/tmp", "/dev/shm"};
    for (size_t i = 0; i < G_N_ELEMENTS(parents); i++) {
        if (!parents[i] || !g_path_is_absolute(parents[i]) || strpbrk(parents[i], " :$"))
            continue;
        char *folder = g_build_filename(parents[i], "rocm-lttng-XXXXXX", NULL);
        if (strlen(folder) <= FOLDER_LENGTH_MAX && mkdtemp(folder))
            return folder;
        g_free(folder);
    }
    error_add_errno(error, "cannot make a folder for sockets in $TMPDIR, /tmp or /dev/shm");
    return NULL;
}

/* The metadata quotes the name without escaping it. rocm_info:node has the name as recorded. */
static void set_hostname(struct shared_clock *shared_clock, const char *hostname)
{
    g_strlcpy(shared_clock->hostname, *hostname ? hostname : "unknown",
              sizeof shared_clock->hostname);
    g_strcanon(shared_clock->hostname, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-_", '_');
}

/* Makes the shared clock, and a link to the preload library by a path that LD_PRELOAD can hold. */
static int fill_private_folder(struct daemon *daemon, const char *folder, struct error *error)
{
    g_autofree char *preload = g_build_filename(folder, MODULE_PRELOAD, NULL);
    g_autofree char *library = module_find(MODULE_PRELOAD, error);
    g_autofree char *shared_clock = g_build_filename(folder, PRELOAD_SHARED_CLOCK, NULL);
    if (!library)
        return -1;
    if (!g_file_set_contents_full(shared_clock, (const char *)&(struct shared_clock){0},
                                  sizeof(struct shared_clock), G_FILE_SET_CONTENTS_NONE, 0600,
                                  NULL) ||
        symlink(library, preload) < 0)
        return fail_errno(error, "cannot write in %s", folder);
    daemon->shared_clock = rocm_lttng_isolate(folder);
    return daemon->shared_clock ? 0 : fail_errno(error, "cannot map %s", shared_clock);
}

/* The user's settings are meant for other daemons. Only those that locate LTTng's parts stay. */
static int set_variables(const char *folder, struct error *error)
{
    g_autofree char *plugin = module_find(MODULE_CLOCK, error);
    if (!plugin)
        return -1;
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++) {
        if (g_str_has_prefix(*name, "LTTNG_") && !g_str_has_prefix(*name, "LTTNG_CONSUMERD") &&
            strcmp(*name, "LTTNG_SESSION_CONFIG_XSD_PATH") != 0)
            g_unsetenv(*name);
    }
    g_setenv("LTTNG_HOME", folder, TRUE);
    g_setenv("LTTNG_UST_CLOCK_PLUGIN", plugin, TRUE);
    module_set_variables();

    /* LTTng 2.14's own settings for a private daemon. */
    g_autofree char *rundir = g_build_filename(folder, PRELOAD_RUNDIR, NULL);
    g_setenv("LTTNG_RUNDIR", rundir, TRUE);
    g_setenv("LTTNG_UST_CTL_PATH", rundir, TRUE);
    g_setenv("LTTNG_UST_APP_PATH", rundir, TRUE);
    return mkdir(rundir, 0700) < 0 ? fail_errno(error, "cannot create %s", rundir) : 0;
}

/* What the daemon's supervisor knows. */
struct private_daemon {
    char *program, *folder;
    int log;
    pid_t *pid;
};

static void confine_daemon(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* LTTng's helpers close every possible descriptor in turn, and a container may allow 2^30. */
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max = MIN(files.rlim_max, DAEMON_FILES_MAX);
    setrlimit(RLIMIT_NOFILE, &files);
}

static int spawn_daemon(void *context, struct error *error G_GNUC_UNUSED)
{
    struct private_daemon *daemon = context;
    g_autofree char *preload = g_build_filename(daemon->folder, MODULE_PRELOAD, NULL);
    g_autofree char *preloads = g_strjoin(":", preload, g_getenv("LD_PRELOAD"), NULL);
    g_setenv("LD_PRELOAD", preloads, TRUE);
    g_setenv(PRELOAD_VARIABLE, daemon->folder, TRUE);
    /* From 2.14 on, a daemon can trace itself, and refuses to start with this. */
    g_unsetenv("LTTNG_UST_ALLOW_BLOCKING");
    /* Adopting the daemon's orphans lets us notice their end, and wait for all of them. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    char *argv[] = {daemon->program, "--no-kernel", "--sig-parent", NULL};
    return supervisor_spawn(argv, daemon->log, confine_daemon, daemon->pid) ? 0 : -1;
}

static int kill_daemon(void *context, struct error *error G_GNUC_UNUSED)
{
    const struct private_daemon *daemon = context;
    if (*daemon->pid > 0)
        kill(-*daemon->pid, SIGKILL);
    *daemon->pid = 0;
    while (wait(NULL) > 0)
        continue;
    files_remove_tree(daemon->folder);
    return 0;
}

int daemon_start(struct daemon *daemon, const char *hostname, struct error *error)
{
    static const struct service service = {.start = spawn_daemon, .stop = kill_daemon};
    struct watchdog *watchdog = &daemon->watchdog;
    *watchdog = (struct watchdog){.is_ours = true, watchdog_open_log(error), .heeds_log = true};
    g_autofree char *program = watchdog->log < 0 ? NULL : control_find_sessiond(true, error);
    g_autofree char *folder = program ? daemon_make_socket_folder(error) : NULL;
    if (!folder)
        return -1;
    if (fill_private_folder(daemon, folder, error) == 0 && set_variables(folder, error) == 0) {
        set_hostname(daemon->shared_clock, hostname);
        pid_t *pid = &daemon->shared_clock->daemon_pid;
        watchdog->pid = pid;
        daemon->supervisor = supervisor_start(
            &service, &(struct private_daemon){program, folder, watchdog->log, pid}, error);
    }
    if (daemon->supervisor)
        return 0;
    files_remove_tree(folder);
    return -1;
}

void daemon_stop(struct daemon *daemon)
{
    process_finish(g_steal_pointer(&daemon->supervisor), NULL);
}
