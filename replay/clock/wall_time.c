#include "replay/clock/wall_time.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "replay/base/units.h"

enum {
    FRACTION_DIGITS = 9
};

/* GLib stops at microseconds, so the fraction is taken out first. False if it is malformed. */
static bool take_fraction(char *text, int64_t *ns)
{
    *ns = 0;
    char *point = strpbrk(text, ".,");
    if (!point)
        return true;
    size_t digits = strspn(point + 1, G_CSET_DIGITS);
    for (size_t i = 0; i < FRACTION_DIGITS; i++)
        *ns = *ns * 10 + (i < digits ? point[1 + i] - '0' : 0);
    const char *zone = point + 1 + digits;
    bool is_sound = digits >= 1 && digits <= FRACTION_DIGITS && strchr("Z+-", *zone);
    memmove(point, zone, strlen(zone) + 1);
    return is_sound;
}

static bool parse_seconds(const char *text, gint64 *seconds)
{
    if (*text == '@')
        return g_ascii_string_to_signed(text + 1, 10, 0, G_MAXINT64, seconds, NULL);
    g_autoptr(GTimeZone) local = g_time_zone_new_local();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, local);
    if (time)
        *seconds = g_date_time_to_unix(time);
    return time != NULL;
}

/* Checks the text with its fraction still in it, to refuse a fraction of an hour or a minute. */
static bool has_sound_form(const char *text)
{
    gint64 seconds;
    return *text == '@' || parse_seconds(text, &seconds);
}

int wall_time_parse(const char *text, int64_t *unix_ns, struct error *error)
{
    g_autofree char *whole = g_strstrip(g_strdup(text));
    int64_t ns = 0;
    gint64 seconds = 0;
    if (!has_sound_form(whole) || !take_fraction(whole, &ns) || !parse_seconds(whole, &seconds)) {
        error_hint(error, "write it as 2026-03-01T14:30:00.25Z, or as @1772375400.25");
        return fail(error, "\"%s\" is not a time", text);
    }
    if (seconds < 0 || seconds >= INT64_MAX / SECOND_NS)
        return fail(error, "\"%s\" is not between the years 1970 and 2262", text);
    *unix_ns = seconds * SECOND_NS + ns;
    return 0;
}
