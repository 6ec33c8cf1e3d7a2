#include "replay/lttng/daemon.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "replay/base/files.h"
#include "replay/lttng/control.h"
#include "replay/lttng/modules.h"

enum {
    /* A socket's path has 107 bytes, and LTTng's longest takes 45 of them below this folder. */
    FOLDER_LENGTH_MAX = 60
};

/* It holds only sockets and a few bytes. LD_PRELOAD splits paths at spaces and colons. */
static char *make_private_folder(struct error *error)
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
static void post_hostname(struct shared_clock *shared_clock, const char *hostname)
{
    g_strlcpy(shared_clock->hostname, *hostname ? hostname : "unknown",
              sizeof shared_clock->hostname);
    g_strcanon(shared_clock->hostname, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-_", '_');
}

static int furnish(struct daemon *daemon, const char *folder, const char *preload,
                   struct error *error)
{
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

int daemon_start(struct daemon *daemon, const char *hostname, const char *scratch_folder,
                 struct error *error)
{
    g_autofree char *program = control_find_sessiond(error);
    g_autofree char *folder = program ? make_private_folder(error) : NULL;
    if (!folder)
        return -1;

    g_autofree char *preload = g_build_filename(folder, MODULE_PRELOAD, NULL);
    if (furnish(daemon, folder, preload, error) == 0 && set_variables(folder, error) == 0) {
        post_hostname(daemon->shared_clock, hostname);
        g_autofree char *preloads = g_strjoin(":", preload, g_getenv("LD_PRELOAD"), NULL);
        g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LD_PRELOAD", preloads, TRUE);
        environment = g_environ_setenv(environment, PRELOAD_VARIABLE, folder, TRUE);
        /* From 2.14 on, a daemon can trace itself, and refuses to start with this. */
        environment = g_environ_unsetenv(environment, "LTTNG_UST_ALLOW_BLOCKING");
        struct keeper_orders orders = {
            .argv = (char *const[]){program, "--no-kernel", "--sig-parent", NULL},
            .environment = environment,
            .folders = (const char *const[]){folder, scratch_folder, NULL},
        };
        daemon->keeper = keeper_start(&orders, error);
    }
    if (daemon->keeper)
        return 0;
    files_remove_tree(folder);
    return -1;
}

bool daemon_explain(const struct daemon *daemon, struct error *error)
{
    g_autofree char *log = keeper_log(daemon->keeper);
    g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (!g_regex_match_simple("^(Error|ERR|PERROR)", *line, 0, 0))
            continue;
        /* The words stand between a prefix with times and ids, and the place in LTTng's source. */
        char *place = g_strrstr(*line, " (in ");
        if (place)
            *place = '\0';
        const char *words = strstr(*line, ": ");
        error_add(error, "LTTng says: %s", words ? words + 2 : *line);
        return true;
    }
    return false;
}
