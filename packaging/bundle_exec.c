/*
 * Starts a program of the self-contained archive with the archive's own C library.
 *
 * An executable names its dynamic loader by an absolute path, so it cannot name one in a folder
 * that may be moved. Each program in bin/ and libexec/ is therefore a hard link to this one,
 * which is linked statically and runs the real program of the same name through the bundled loader.
 * The loader gets its library path as an option, so no other program inherits it.
 */
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    /* What a shell returns for a command that it cannot start. */
    EXIT_CANNOT_START = 127
};

/* Where LTTng's programs find their other parts. A value that the user has set stays. */
static const struct {
    const char *program, *variable, *path;
} locations[] = {
    {"lttng", "LTTNG_SESSIOND_PATH", "bin/lttng-sessiond"},
    {"lttng", "LTTNG_SESSION_CONFIG_XSD_PATH", "share/xml/lttng"},
    {"lttng-sessiond", "LTTNG_CONSUMERD64_BIN", "libexec/lttng-consumerd"},
    {"lttng-sessiond", "LTTNG_SESSION_CONFIG_XSD_PATH", "share/xml/lttng"},
    /* This folder has no provider, which keeps the host's Python out of the process. */
    {"babeltrace2", "LIBBABELTRACE2_PLUGIN_PROVIDER_DIR", "lib/programs"},
};

static _Noreturn void give_up(const char *subject)
{
    fprintf(stderr, "%s: error: cannot use %s: %s\n", program_invocation_short_name, subject,
            strerror(errno));
    exit(EXIT_CANNOT_START);
}

/* The result is never freed, since this process is about to become another program. */
static char *join(const char *first, const char *between, const char *last)
{
    char *joined;
    if (asprintf(&joined, "%s%s%s", first, between, last) < 0)
        give_up("memory");
    return joined;
}

int main(int argc, char **argv)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        give_up("/proc/self/exe");
    const char *name = strrchr(self, '/') + 1;
    const char *top = dirname(dirname(self));

    for (size_t i = 0; i < sizeof locations / sizeof *locations; i++) {
        if (strcmp(name, locations[i].program) == 0)
            setenv(locations[i].variable, join(top, "/", locations[i].path), 0);
    }

    /* Linux names a process after the file that was run, so each program has a link of its own. */
    char *loader = join(top, "/lib/loaders/", name);
    char *arguments[argc + 8];
    char **next = arguments;
    *next++ = loader;
    *next++ = "--inhibit-cache";
    *next++ = "--library-path";
    *next++ = "$ORIGIN/../runtime:$ORIGIN/../rocm-lttng";
    *next++ = "--argv0";
    *next++ = argv[0];
    *next++ = join(top, "/lib/programs/", name);
    if (strcmp(name, "babeltrace2") == 0) {
        char *ours = join(top, "/", "lib/rocm-lttng/babeltrace-plugins");
        const char *users = getenv("BABELTRACE_PLUGIN_PATH");
        setenv("BABELTRACE_PLUGIN_PATH", users ? join(users, ":", ours) : ours, 1);
        *next++ = "--omit-system-plugin-path";
    }
    memcpy(next, argv + 1, (size_t)argc * sizeof *argv);
    execv(loader, arguments);
    give_up(loader);
}
