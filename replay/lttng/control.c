#include "replay/lttng/control.h"

#include <glib.h>

#include "replay/ctf/bundled.h"

/* The first on the PATH, passing over `bundled`, whose folder may be on the PATH too. */
static char *find_hosts_sessiond(const char *bundled)
{
    g_auto(GStrv) folders = g_strsplit(g_getenv("PATH") ? g_getenv("PATH") : "/usr/bin", ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *path = g_build_filename(**folder ? *folder : ".", "lttng-sessiond", NULL);
        g_autofree char *program = g_find_program_in_path(path);
        g_autofree char *real = program ? realpath(program, NULL) : NULL;
        if (real && g_strcmp0(real, bundled) != 0)
            return g_steal_pointer(&program);
    }
    return NULL;
}

char *control_find_sessiond(bool is_private, struct error *error)
{
    const char *chosen = g_getenv("LTTNG_SESSIOND_PATH");
    if (chosen && *chosen) {
        char *path = g_find_program_in_path(chosen);
        if (!path)
            error_add(error, "LTTNG_SESSIOND_PATH is %s, which is not a program", chosen);
        return path;
    }
    g_autofree char *bundled = bundled_find("lttng-sessiond");
    char *path = bundled && is_private ? NULL : find_hosts_sessiond(bundled);
    if (path || bundled)
        return path ? path : g_steal_pointer(&bundled);
    error_add(error, "lttng-sessiond is not on the PATH");
    error_hint(error, "install lttng-tools, or set LTTNG_SESSIOND_PATH");
    return NULL;
}

void control_silence_library(void)
{
    int *is_quiet = dlsym(RTLD_DEFAULT, "lttng_opt_quiet");
    if (is_quiet)
        *is_quiet = 1;
}

int control_check_release(struct error *error)
{
    g_autofree char *program = control_find_sessiond(false, &(struct error){0});
    g_autofree char *printed = NULL;
    if (!program ||
        !g_spawn_sync(NULL, (char *[]){program, "--version", NULL}, NULL,
                      G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &printed, NULL, NULL, NULL))
        return 0;
    g_auto(GStrv) theirs = g_strsplit(g_strstrip(printed), ".", 3);
    g_auto(GStrv) ours = g_strsplit(LTTNG_CTL_RELEASE, ".", 3);
    if (!g_regex_match_simple("^[0-9]+\\.[0-9]+\\.", printed, 0, 0) ||
        (g_str_equal(theirs[0], ours[0]) && g_str_equal(theirs[1], ours[1])))
        return 0;
    error_hint(error, "build rocm-lttng from source on this host, against its LTTng");
    return fail(error, "this host has LTTng %s (%s), but rocm-lttng was built for LTTng %s",
                printed, program, LTTNG_CTL_RELEASE);
}

int control_create(const char *name, const char *folder)
{
    struct lttng_session_descriptor *descriptor =
        lttng_session_descriptor_local_create(name, folder);
    if (!descriptor)
        return -LTTNG_ERR_INVALID;
#ifdef HAVE_TRACE_FORMAT
    /* Trace Compass does not read a clock's identity from CTF 2, nor Babeltrace 2.0 any of it. */
    lttng_session_descriptor_set_trace_format(descriptor, LTTNG_TRACE_FORMAT_CTF_1_8);
#endif
    enum lttng_error_code code = lttng_create_session_ext(descriptor);
    lttng_session_descriptor_destroy(descriptor);
    return code == LTTNG_OK ? 0 : -(int)code;
}

int control_enable(struct lttng_handle *handle, const char *channel, enum lttng_event_type type,
                   const char *pattern)
{
    struct lttng_event *event = lttng_event_create();
    if (!event)
        return -LTTNG_ERR_NOMEM;
    g_strlcpy(event->name, pattern, sizeof event->name);
    event->type = type;
    event->loglevel_type = LTTNG_EVENT_LOGLEVEL_ALL;
    event->loglevel = -1;
    int code = lttng_enable_event(handle, event, channel);
    lttng_event_destroy(event);
    return code;
}

int control_count_discarded(struct lttng_handle *handle, uint64_t *discarded)
{
    struct lttng_channel *channels = NULL;
    int count = lttng_list_channels(handle, &channels);
    *discarded = 0;
    for (int i = 0; i < count; i++) {
        uint64_t events = 0;
        if (lttng_channel_get_discarded_event_count(&channels[i], &events) < 0)
            count = -LTTNG_ERR_INVALID;
        *discarded += events;
    }
    free(channels);
    return count;
}
