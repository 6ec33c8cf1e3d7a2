#include "replay/lttng/prime_marker.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "replay/clock/machine.h"
#include "replay/model/event_class.h"

#define UNUSED_MARKER ".rocm-lttng-ticket"
#define USED_MARKER ".rocm-lttng-ticket-spent"

/*
 * Describes the stream files that our events would go to. LTTng makes them with the buffers; a
 * flush gives them a size, and a rotation or `lttng clear` replaces them. NULL on failure.
 */
static char *describe_streams(const struct user_session *session, struct error *error)
{
    g_autoptr(GString) text = g_string_new(clock_facts_measure().boot_id);
    for (unsigned type = 0; type < EVENT_TYPE_COUNT; type++) {
        const char *channel = channel_names[event_classes[type].channel];
        g_autofree char *path = g_strdup_printf("%s/ust/uid/%u/%zu-bit/%s_0", session->session.path,
                                                getuid(), 8 * sizeof(long), channel);
        struct stat status = {0};
        bool exists = stat(path, &status) == 0;
        if (session->takes[type] && !exists) {
            error_add(error,
                      "its channel %s has no buffers of this user's yet, or has been rotated",
                      channel);
            return NULL;
        }
        if (session->takes[type] && status.st_size > 0) {
            error_add(error, "its channel %s has been flushed, as by lttng stop or clear", channel);
            return NULL;
        }
        g_string_append_printf(text, " %ju:%jd.%ld", (uintmax_t)status.st_ino,
                               (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
}

/* A marker holds the time and the description of the streams. NULL if that has changed since. */
static char *read_marker(const struct user_session *session, const char *name, const char *streams)
{
    g_autofree char *path = g_build_filename(session->session.path, name, NULL);
    g_autofree char *text = machine_read(path);
    return g_str_has_suffix(text, streams) ? g_steal_pointer(&text) : NULL;
}

/* As describe_streams(). A used marker for other streams was left by an earlier session. */
static char *describe_unused_streams(const struct user_session *session, struct error *error)
{
    g_autofree char *streams = describe_streams(session, error);
    g_autofree char *used = streams ? read_marker(session, USED_MARKER, streams) : NULL;
    if (used)
        error_add(error, "it has had a replay already");
    return used ? NULL : g_steal_pointer(&streams);
}

int prime_marker_write(const struct user_session *session, struct error *error)
{
    g_autofree char *streams = describe_unused_streams(session, error);
    if (!streams)
        return -1;
    g_autofree char *path = g_build_filename(session->session.path, UNUSED_MARKER, NULL);
    g_autofree char *text =
        g_strdup_printf("%" PRId64 " %s\n", machine_now_ns(CLOCK_MONOTONIC), streams);
    g_autofree char *earlier = read_marker(session, UNUSED_MARKER, streams);
    g_autoptr(GError) fault = NULL;
    return earlier || g_file_set_contents(path, text, -1, &fault)
               ? 0
               : fail(error, "%s", fault->message);
}

int prime_marker_check(const struct user_session *session, int64_t first_ns, struct error *error)
{
    g_autofree char *streams = describe_unused_streams(session, error);
    if (!streams)
        return -1;
    g_autofree char *text = read_marker(session, UNUSED_MARKER, streams);
    if (!text)
        return fail(error, "it was not made by create-session.sh, or its files have been replaced");
    int64_t late_ns = g_ascii_strtoll(text, NULL, 10) - first_ns;
    if (late_ns > 0)
        return fail(error, "its buffers are younger than the run, by %.3f s",
                    (double)late_ns / 1e9);
    return 0;
}

int prime_marker_claim(const char *folder, struct error *error)
{
    g_autofree char *unused = g_build_filename(folder, UNUSED_MARKER, NULL);
    g_autofree char *used = g_build_filename(folder, USED_MARKER, NULL);
    return rename(unused, used) < 0 ? fail_errno(error, "cannot claim %s", unused) : 0;
}
