#include "replay/sched/collect/procfs.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "replay/clock/machine.h"

int procfs_open(int32_t id, const char *name)
{
    char path[96];
    if (id)
        g_snprintf(path, sizeof path, "/proc/%d/task/%d/%s", id, id, name);
    else
        g_snprintf(path, sizeof path, "/proc/self/%s", name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

bool procfs_reread(int file, char *text, size_t size)
{
    ssize_t length = file < 0 ? 0 : pread(file, text, size - 1, 0);
    text[MAX(length, 0)] = '\0';
    return length > 0;
}

bool procfs_read(int32_t id, const char *name, char *text, size_t size)
{
    int file = procfs_open(id, name);
    bool has_text = procfs_reread(file, text, size);
    if (file >= 0)
        close(file);
    return has_text;
}

/* Parses a line with an id for each namespace. Returns the number of namespaces. */
static unsigned parse_ids(const char *text, const char *key, unsigned level, int32_t *at_level,
                          int32_t *innermost)
{
    char *at = strstr(text, key);
    unsigned count = 0;
    for (at = at ? at + strlen(key) : NULL; at && *at == '\t'; count++) {
        *innermost = (int32_t)strtol(at, &at, 10);
        *at_level = count <= level ? *innermost : *at_level;
    }
    return count;
}

bool procfs_status(int32_t id, unsigned level, struct task_status *status)
{
    /* The list of groups, which may be long, comes before the ids. */
    char text[16384];
    const char *state =
        procfs_read(id, "status", text, sizeof text) ? strstr(text, "\nState:\t") : NULL;
    if (!state)
        return false;
    *status = (struct task_status){.state = state[strlen("\nState:\t")]};
    const char *name = text + strlen("Name:\t");
    g_strlcpy(status->name, name, MIN(sizeof status->name, strcspn(name, "\n") + 1));
    parse_ids(text, "\nPid:", 0, &status->tid, &status->vtid);
    parse_ids(text, "\nTgid:", 0, &status->pid, &status->vpid);
    status->id = status->tid;
    /* There is a line for the voluntary ones, and one for the others. */
    for (const char *at = state; (at = strstr(at, "ctxt_switches:")) && (at = strchr(at, ':'));)
        status->switches += strtoull(at + 1, NULL, 10);
    parse_ids(text, "\nNStgid:", level, &status->pid, &status->vpid);
    unsigned levels = parse_ids(text, "\nNSpid:", level, &status->tid, &status->vtid);
    status->level = levels - (levels > 0);
    return status->tid > 0;
}

char procfs_stat(int32_t id, uint64_t *major_faults)
{
    char text[1024];
    /* The task's name is in parentheses, and may hold any character. */
    const char *at = procfs_read(id, "stat", text, sizeof text) ? strrchr(text, ')') : NULL;
    if (!at || !at[1])
        return 0;
    char state = at[2];
    for (unsigned field = 2; at && field < 12; field++)
        at = strchr(at + 1, ' ');
    *major_faults = at ? strtoull(at, NULL, 10) : 0;
    return state;
}

void procfs_children(int32_t id, GArray *ids)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/children", id, id);
    g_autofree char *text = machine_read(path);
    char *at = text;
    for (int32_t child; (child = (int32_t)strtol(at, &at, 10)) > 0;)
        g_array_append_val(ids, child);
}

GArray *procfs_cpu_list(const char *path)
{
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(int));
    g_autofree char *text = machine_read(path);
    for (char *at = text; g_ascii_isdigit(*at); at += *at == ',') {
        int first = (int)strtol(at, &at, 10);
        int last = *at == '-' ? (int)strtol(at + 1, &at, 10) : first;
        for (; first <= last; first++)
            g_array_append_val(numbers, first);
    }
    return numbers;
}
