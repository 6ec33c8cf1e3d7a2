#include "replay/sched/collect/tracefs.h"

#include <fcntl.h>
#include <glib.h>
#include <linux/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Many containers do not mount tracefs. This mount has no path, and ends with this process. */
static int mount_privately(void)
{
    int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    if (context < 0)
        return -1;
    int folder = syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0
                     ? (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY)
                     : -1;
    close(context);
    return folder;
}

int tracefs_open(struct tracefs *tracefs, bool may_mount, struct error *error)
{
    static const char *const paths[] = {"/sys/kernel/tracing/events/..",
                                        "/sys/kernel/debug/tracing/events/.."};
    int folder = -1;
    for (size_t i = 0; folder < 0 && i < G_N_ELEMENTS(paths); i++)
        folder = open(paths[i], O_PATH | O_CLOEXEC);
    if (folder < 0 && (!may_mount || (folder = mount_privately()) < 0))
        return fail(error, "tracefs, at /sys/kernel/tracing, is not mounted or not readable");
    *tracefs = (struct tracefs){folder, tep_alloc()};
    return 0;
}

void tracefs_close(struct tracefs *tracefs)
{
    if (tracefs->formats)
        close(tracefs->folder);
    g_clear_pointer(&tracefs->formats, tep_free);
}

struct tep_event *tracefs_find(struct tracefs *tracefs, const char *system, const char *name)
{
    g_autofree char *path =
        g_strdup_printf("/proc/self/fd/%d/events/%s/%s/format", tracefs->folder, system, name);
    g_autofree char *format = NULL;
    size_t size;
    struct tep_event *tracepoint = NULL;
    /* A tracepoint whose print format the library cannot parse still has its fields. */
    if (g_file_get_contents(path, &format, &size, NULL))
        tep_parse_format(tracefs->formats, &tracepoint, format, size, system);
    return tracepoint;
}

struct perf_event_attr tracepoint_settings(const struct tep_event *tracepoint)
{
    return (struct perf_event_attr){PERF_TYPE_TRACEPOINT, .config = (uint64_t)tracepoint->id,
                                    .sample_period = 1, .sample_type = PERF_SAMPLE_RAW};
}

/* The raw data follows its size. */
static const char *raw_data(const struct perf_record *sample)
{
    return (const char *)sample->body + sizeof(uint32_t);
}

int64_t tracepoint_number(const struct perf_record *sample, const struct tep_format_field *field)
{
    int32_t narrow = 0;
    int64_t wide = 0;
    bool is_wide = field && field->size >= (int)sizeof wide;
    if (field)
        memcpy(is_wide ? (void *)&wide : &narrow, raw_data(sample) + field->offset,
               is_wide ? sizeof wide : sizeof narrow);
    return is_wide ? wide : narrow;
}

const char *tracepoint_text(const struct perf_record *sample, const struct tep_format_field *field)
{
    if (!field)
        return "";
    /* A string of varying length is elsewhere, and the field's low half says where. */
    bool is_elsewhere = field->flags & TEP_FIELD_IS_DYNAMIC;
    return raw_data(sample) +
           (is_elsewhere ? tracepoint_number(sample, field) & UINT16_MAX : field->offset);
}
