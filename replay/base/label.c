#include "replay/base/label.h"

#include <float.h>
#include <glib.h>
#include <inttypes.h>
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

struct label label_duration(uint64_t ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double amount = (double)ns;
    unsigned unit = 0;
    for (; amount >= 1000 && unit + 1 < G_N_ELEMENTS(units); unit++)
        amount /= 1000;
    struct label label;
    snprintf(label.text, sizeof label.text, "%.*f %s", unit ? 2 : 0, amount, units[unit]);
    return label;
}

struct label label_bytes(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    unsigned unit = 0;
    for (; amount >= 1024 && unit + 1 < G_N_ELEMENTS(units); unit++)
        amount /= 1024;
    struct label label;
    snprintf(label.text, sizeof label.text, "%.*f %s", unit ? 2 : 0, amount, units[unit]);
    return label;
}

struct label label_rate(double bytes_per_second)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    unsigned unit = 0;
    for (; bytes_per_second >= 1000 && unit + 1 < G_N_ELEMENTS(units); unit++)
        bytes_per_second /= 1000;
    struct label label;
    snprintf(label.text, sizeof label.text, "%.2f %s/s", bytes_per_second, units[unit]);
    return label;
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
