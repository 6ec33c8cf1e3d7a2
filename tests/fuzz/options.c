/* What users type: durations, moments, dates and filters. */
#include <string.h>

#include "replay/base/label.h"
#include "replay/clock/wall_time.h"
#include "replay/filter/filter.h"
#include "tests/fuzz/fuzz.h"

/* A double is an independent, if blunt, judge of the number. */
static void check_duration(const char *text)
{
    static const struct {
        const char *ending;
        double ns;
    } units[] = {{"ns", 1},  {"us", 1e3},   {"\u00b5s", 1e3}, {"ms", 1e6},
                 {"s", 1e9}, {"min", 60e9}, {"h", 3600e9},    {"", 1}};
    int64_t ns;
    struct error error = {0};
    if (duration_parse_signed(text, &ns, &error) < 0) {
        g_assert(error.depth > 0);
        return;
    }
    size_t unit = 0;
    while (!g_str_has_suffix(text, units[unit].ending))
        unit++;
    double wanted = g_ascii_strtod(text, NULL) * units[unit].ns;
    g_assert(ABS((double)ns - wanted) <= 1 + ABS(wanted) * 1e-12);
}

static void check_moment(const char *text)
{
    struct time_expr moment = {0};
    if (time_expr_parse(&moment, text, &(struct error){0}) == 0 &&
        moment.kind != TIME_EXPR_MARKER) {
        uint64_t ns = time_expr_in(&moment, 1000, INT64_MAX);
        g_assert(moment.amount <= INT64_MAX);
        g_assert(moment.kind != TIME_EXPR_SHARE || (ns >= 1000 && ns <= INT64_MAX));
    }
    time_expr_clear(&moment);
}

static void check_date(const char *text)
{
    int64_t ns;
    int64_t again_ns;
    struct error error = {0};
    if (wall_time_parse(text, &ns, &error) < 0)
        return;
    /* We take the fraction out before GLib looks, so see that GLib also takes the whole. */
    g_autofree char *whole = g_strstrip(g_strdup(text));
    g_autoptr(GTimeZone) local = g_time_zone_new_local();
    g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(whole, local);
    g_assert(date || *whole == '@');
    struct label label = wall_time_label(ns);
    g_assert(wall_time_parse(label.text, &again_ns, &error) == 0 && again_ns == ns);
}

void fuzz_times(const char *bytes, size_t size)
{
    g_autofree char *text = g_strndup(bytes, size);
    check_duration(text);
    check_moment(text);
    check_date(text);
}

/* Each line is a key's spelling, "=" and a value. Any other line is a name to test. */
void fuzz_filter(const char *bytes, size_t size)
{
    g_autofree char *text = g_strndup(bytes, size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    struct filter filter = {0};
    for (char **line = lines; *line; line++) {
        char *value = strchr(*line, '=');
        if (!value && g_utf8_validate(*line, -1, NULL))
            filter_keeps_name(&filter, *line);
        if (!value)
            continue;
        *value++ = '\0';
        for (enum filter_key key = 0; key < FILTER_KEY_COUNT; key++) {
            struct error error = {0};
            if (strcmp(*line, filter_spellings[key]) == 0 &&
                filter_set(&filter, key, value, &error) < 0)
                g_assert(error.depth > 0);
        }
    }
    struct event kernel = {.type = EVENT_rocm_gpu_kernel_dispatch_start, .duration = 1000};
    g_assert(filter_keeps_fields(&filter, &kernel) || filter.drops_rows);
    g_ptr_array_unref(filter_misses(&filter, (uint64_t[CHANNEL_COUNT]){0}));
    filter_clear(&filter);
}
