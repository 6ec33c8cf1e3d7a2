#include "replay/clock/machine.h"

#include <glib.h>
#include <inttypes.h>
#include <json.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Below this, a difference between two clocks is the error of measuring it. */
    SAME_CLOCK_NS = 20000,
    FACTS_FORMAT = 1,
};

#define OWN_TIME_OFFSETS "/proc/self/timens_offsets"

/* Fifty years. A sum of such values cannot overflow. */
#define FACT_MAX_NS (INT64_C(3155760000) * SECOND_NS / 2)

int64_t machine_now_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND_NS + now.tv_nsec;
}

/* Reads `clock` between two readings of CLOCK_BOOTTIME, and keeps the closest of many tries. */
int64_t machine_at_boot_ns(clockid_t clock)
{
    int64_t offset = 0;
    int64_t narrowest = INT64_MAX;
    for (unsigned i = 0; i < 32; i++) {
        int64_t before = machine_now_ns(CLOCK_BOOTTIME);
        int64_t reading = machine_now_ns(clock);
        int64_t width = machine_now_ns(CLOCK_BOOTTIME) - before;
        if (width < narrowest) {
            narrowest = width;
            offset = reading - before - width / 2;
        }
    }
    return offset;
}

char *machine_read(const char *path)
{
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : g_strdup("");
}

/* A line of the file has a clock's name, seconds and nanoseconds. */
bool machine_read_namespace_offset(const char *path, const char *clock, int64_t *offset_ns)
{
    g_autofree char *table = machine_read(path);
    char *at = strstr(table, clock);
    if (!at)
        return false;
    int64_t seconds = g_ascii_strtoll(at + strlen(clock), &at, 10);
    *offset_ns = seconds * SECOND_NS + g_ascii_strtoll(at, NULL, 10);
    return true;
}

struct clock_facts clock_facts_measure(void)
{
    g_autofree char *boot_id = machine_read("/proc/sys/kernel/random/boot_id");
    struct clock_facts facts = {0};
    machine_read_namespace_offset(OWN_TIME_OFFSETS, "boottime", &facts.boottime_offset_ns);
    machine_read_namespace_offset(OWN_TIME_OFFSETS, "monotonic", &facts.monotonic_offset_ns);
    g_strlcpy(facts.boot_id, boot_id, sizeof facts.boot_id);
    int64_t rest_ns = -machine_at_boot_ns(CLOCK_MONOTONIC) - clock_facts_lead_ns(&facts, false);
    facts.suspended_ns = rest_ns < SAME_CLOCK_NS ? 0 : rest_ns;
    return facts;
}

int clock_facts_save(const struct clock_facts *facts, const char *folder, struct error *error)
{
    g_autofree char *path = g_build_filename(folder, CLOCK_FACTS_FILE, NULL);
    g_autofree char *text = g_strdup_printf(
        "{\n  \"format\": %d,\n  \"boot_id\": \"%s\",\n  \"suspended_ns\": %" PRId64
        ",\n  \"boottime_offset_ns\": %" PRId64 ",\n  \"monotonic_offset_ns\": %" PRId64 "\n}\n",
        FACTS_FORMAT, facts->boot_id, facts->suspended_ns, facts->boottime_offset_ns,
        facts->monotonic_offset_ns);
    g_autoptr(GError) fault = NULL;
    return g_file_set_contents(path, text, -1, &fault) ? 0 : fail(error, "%s", fault->message);
}

static bool take_number(json_object *object, const char *key, int64_t *number)
{
    json_object *value = json_object_object_get(object, key);
    *number = json_object_get_int64(value);
    return json_object_is_type(value, json_type_int) && *number > -FACT_MAX_NS &&
           *number < FACT_MAX_NS;
}

static int load(struct clock_facts *facts, const char *path, struct error *error)
{
    g_autofree char *text = machine_read(path);
    json_object *object = json_tokener_parse(text);
    const char *boot_id = json_object_get_string(json_object_object_get(object, "boot_id"));
    int64_t format;
    bool is_sound = boot_id && take_number(object, "format", &format) && format == FACTS_FORMAT &&
                    take_number(object, "suspended_ns", &facts->suspended_ns) &&
                    take_number(object, "boottime_offset_ns", &facts->boottime_offset_ns) &&
                    take_number(object, "monotonic_offset_ns", &facts->monotonic_offset_ns);
    if (is_sound)
        g_strlcpy(facts->boot_id, boot_id, sizeof facts->boot_id);
    json_object_put(object);
    if (is_sound)
        return 1;
    error_hint(error, "give the difference between the clocks with --shift");
    return fail(error, "%s is damaged, or from a later rocm-lttng", path);
}

int clock_facts_find(struct clock_facts *facts, const char *file, struct error *error)
{
    g_autofree char *folder = realpath(file, NULL);
    for (char *slash; folder && (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        g_autofree char *path = g_strconcat(folder, "/" CLOCK_FACTS_FILE, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return load(facts, path, error);
    }
    return 0;
}
