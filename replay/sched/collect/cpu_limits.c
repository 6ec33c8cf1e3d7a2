#include "replay/sched/collect/cpu_limits.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "replay/clock/machine.h"
#include "replay/sched/collect/procfs.h"

enum {
    /* The most CPUs that Linux can be built for. */
    AFFINITY_CPUS_MAX = 8192,
};

/* The kernel adds to its counter when a time of throttling ends. */
struct cpu_quota {
    GArray *counters; /* Of int: the open cpu.stat of the cgroup and each ancestor with a quota. */
    uint64_t total_ns, polled_ns;
    struct window rise; /* The two polls between which the counter last rose, */
    uint64_t rise_ns;   /* and by how much. That is a sum over CPUs. */
};

static void binding_free(void *item)
{
    struct cpu_binding *binding = item;
    g_free(binding->cpus);
    g_free(binding->numa_nodes);
    g_free(binding);
}

static void quota_free(void *item)
{
    struct cpu_quota *quota = item;
    for (unsigned i = 0; i < quota->counters->len; i++)
        close(g_array_index(quota->counters, int, i));
    g_array_unref(quota->counters);
    g_free(quota);
}

void cpu_limits_init(struct cpu_limits *limits)
{
    limits->bindings = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                             (GDestroyNotify)g_bytes_unref, binding_free);
    limits->quotas = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, quota_free);
}

void cpu_limits_clear(struct cpu_limits *limits)
{
    g_hash_table_destroy(limits->bindings);
    g_hash_table_destroy(limits->quotas);
}

static char *format_set(const cpu_set_t *set, size_t size)
{
    GString *text = g_string_new(NULL);
    for (size_t first = 0, last = 0; first < 8 * size; first = ++last) {
        if (!CPU_ISSET_S(first, size, set))
            continue;
        while (CPU_ISSET_S(last + 1, size, set))
            last++;
        g_string_append_printf(text, "%s%zu", text->len ? "," : "", first);
        if (last > first)
            g_string_append_printf(text, "-%zu", last);
    }
    return g_string_free(text, FALSE);
}

static char *format_numa_nodes(const cpu_set_t *cpus, size_t size)
{
    cpu_set_t nodes;
    CPU_ZERO(&nodes);
    g_autoptr(GArray) online = procfs_cpu_list("/sys/devices/system/node/online");
    for (unsigned i = 0; i < online->len; i++) {
        int node = g_array_index(online, int, i);
        g_autofree char *path = g_strdup_printf("/sys/devices/system/node/node%d/cpulist", node);
        g_autoptr(GArray) members = procfs_cpu_list(path);
        for (unsigned each = 0; each < members->len; each++) {
            if (CPU_ISSET_S(g_array_index(members, int, each), size, cpus))
                CPU_SET(node, &nodes);
        }
    }
    return format_set(&nodes, sizeof nodes);
}

const struct cpu_binding *cpu_limits_binding(struct cpu_limits *limits, int32_t tid)
{
    cpu_set_t cpus[AFFINITY_CPUS_MAX / CPU_SETSIZE];
    if (sched_getaffinity(tid, sizeof cpus, cpus) < 0)
        return NULL;
    size_t size = sizeof cpus;
    while (size > sizeof(long) &&
           CPU_COUNT_S(sizeof(long), (cpu_set_t *)((char *)cpus + size - sizeof(long))) == 0)
        size -= sizeof(long);
    g_autoptr(GBytes) key = g_bytes_new(cpus, size);
    struct cpu_binding *binding = g_hash_table_lookup(limits->bindings, key);
    if (!binding) {
        binding = g_new(struct cpu_binding, 1);
        *binding = (struct cpu_binding){format_set(cpus, size), format_numa_nodes(cpus, size),
                                        CPU_COUNT_S(size, cpus)};
        g_hash_table_insert(limits->bindings, g_bytes_ref(key), binding);
    }
    return binding;
}

/* In a container the mount point may be the cgroup itself, which the walk upwards reaches too. */
static void open_counters(struct cpu_quota *quota, const char *mount, const char *cgroup,
                          const char *limit_file)
{
    g_autofree char *folder = g_strconcat(mount, cgroup, NULL);
    for (char *end = strchr(folder, '\0'); end >= folder + strlen(mount);
         end = strrchr(folder, '/')) {
        *end = '\0';
        g_autofree char *limit_path = g_build_filename(folder, limit_file, NULL);
        g_autofree char *stat_path = g_build_filename(folder, "cpu.stat", NULL);
        g_autofree char *limit = machine_read(limit_path);
        int counter = g_ascii_isdigit(*limit) ? open(stat_path, O_RDONLY | O_CLOEXEC) : -1;
        if (counter >= 0)
            g_array_append_val(quota->counters, counter);
    }
}

const struct cpu_quota *cpu_limits_quota(struct cpu_limits *limits, int32_t id)
{
    char text[8192];
    if (!procfs_read(id, "cgroup", text, sizeof text))
        return NULL;
    struct cpu_quota *quota = g_hash_table_lookup(limits->quotas, text);
    if (quota)
        return quota;
    quota = g_new0(struct cpu_quota, 1);
    quota->counters = g_array_new(FALSE, FALSE, sizeof(int));
    g_hash_table_insert(limits->quotas, g_strdup(text), quota);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, ":", 3);
        g_auto(GStrv) controllers = g_strv_length(parts) == 3 ? g_strsplit(parts[1], ",", 0) : NULL;
        if (controllers && !*controllers)
            open_counters(quota, "/sys/fs/cgroup", parts[2], "cpu.max");
        else if (controllers && g_strv_contains((const char *const *)controllers, "cpu"))
            open_counters(quota, "/sys/fs/cgroup/cpu", parts[2], "cpu.cfs_quota_us");
    }
    return quota;
}

/* Version 2 of cgroups counts microseconds, and version 1 nanoseconds. */
static uint64_t read_throttled_ns(int counter)
{
    char text[1024];
    procfs_reread(counter, text, sizeof text);
    const char *microseconds = strstr(text, "\nthrottled_usec ");
    const char *line = microseconds ? microseconds : strstr(text, "\nthrottled_time ");
    return line ? strtoull(strchr(line, ' '), NULL, 10) * (microseconds ? 1000 : 1) : 0;
}

static void poll_quota(void *key G_GNUC_UNUSED, void *item, void *now)
{
    struct cpu_quota *quota = item;
    uint64_t now_ns = *(uint64_t *)now;
    uint64_t total_ns = 0;
    for (unsigned i = 0; i < quota->counters->len; i++)
        total_ns += read_throttled_ns(g_array_index(quota->counters, int, i));
    if (quota->polled_ns && total_ns > quota->total_ns) {
        quota->rise = (struct window){quota->polled_ns, now_ns};
        quota->rise_ns = total_ns - quota->total_ns;
    }
    quota->total_ns = total_ns;
    quota->polled_ns = now_ns;
}

void cpu_limits_poll(struct cpu_limits *limits, uint64_t now_ns)
{
    g_hash_table_foreach(limits->quotas, poll_quota, &now_ns);
}

bool cpu_quota_explains(const struct cpu_quota *quota, struct window *wait)
{
    if (!quota || !quota->rise_ns || !window_meets(&quota->rise, wait->first_ns, wait->last_ns))
        return false;
    /* A wait that is far shorter than the throttling only happened to be near it. */
    uint64_t least_ns = MIN(quota->rise_ns, quota->rise.last_ns - quota->rise.first_ns) / 2;
    wait->last_ns = MIN(wait->last_ns, quota->rise.last_ns);
    if (wait->last_ns - wait->first_ns > quota->rise_ns)
        wait->first_ns = wait->last_ns - quota->rise_ns;
    return wait->last_ns - wait->first_ns > least_ns;
}
