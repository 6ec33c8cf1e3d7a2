#include "replay/base/label.h"

#include <float.h>
#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "replay/base/units.h"

struct label label_count(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct label label = {""};
    char *at = label.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    return label;
}

struct label label_many(uint64_t count, const char *noun)
{
    const char *ending = g_str_has_suffix(noun, "s") ? "es" : "s";
    struct label label;
    g_snprintf(label.text, sizeof label.text, "%s %s%s", label_count(count).text, noun,
               count == 1 ? "" : ending);
    return label;
}

/* In the largest of `units` that fits. Each is `step` times the one before, and NULL ends them. */
static struct label scaled(double amount, double step, const char *const *units, bool is_whole)
{
    for (; amount >= step && units[1]; units++) {
        amount /= step;
        is_whole = false;
    }
    struct label label;
    snprintf(label.text, sizeof label.text, "%.*f %s", is_whole ? 0 : 2, amount, *units);
    return label;
}

struct label label_duration(uint64_t ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s", NULL};
    return scaled((double)ns, 1000, units, true);
}

struct label label_bytes(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB", NULL};
    return scaled((double)bytes, 1024, units, true);
}

struct label label_rate(double bytes_per_second)
{
    static const char *const units[] = {"B/s",  "kB/s", "MB/s", "GB/s",
                                        "TB/s", "PB/s", "EB/s", NULL};
    return scaled(bytes_per_second, 1000, units, false);
}

struct label label_exact(double real)
{
    struct label label;
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(label.text, sizeof label.text, "%.*g", digits, real);
        if (strtod(label.text, NULL) == real)
            break;
    }
    if (!strpbrk(label.text, ".en"))
        g_strlcat(label.text, ".0", sizeof label.text);
    return label;
}

struct label wall_time_label(int64_t unix_ns)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(unix_ns / SECOND_NS);
    g_autofree char *seconds = g_date_time_format(time, "%Y-%m-%dT%H:%M:%S");
    struct label label;
    g_snprintf(label.text, sizeof label.text, "%s.%09" PRId64 "Z", seconds, unix_ns % SECOND_NS);
    return label;
}
