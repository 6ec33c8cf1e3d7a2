#include "replay/filter/time_expr.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "replay/base/units.h"

#define MARKER_PREFIX "marker:"

enum {
    BILLION = 1000000000,
    FRACTION_DIGITS_MAX = 18,
};

/* What follows the digits and the decimal point, or NULL if the text starts with no number. */
static const char *after_number(const char *text)
{
    size_t digits = strspn(text, G_CSET_DIGITS);
    size_t decimals = text[digits] == '.' ? strspn(text + digits + 1, G_CSET_DIGITS) : 0;
    return digits || decimals ? text + digits + (decimals ? decimals + 1 : 0) : NULL;
}

/*
 * Multiplies a decimal number by a unit, or returns false if the result is too large. It uses
 * integers, since a double cannot hold a timestamp to the nanosecond.
 */
static bool scale(const char *text, uint64_t unit, uint64_t *amount)
{
    unsigned __int128 whole = 0;
    for (; g_ascii_isdigit(*text) && whole <= INT64_MAX; text++)
        whole = whole * 10 + (unsigned)(*text - '0');
    uint64_t numerator = 0;
    uint64_t denominator = 1;
    for (unsigned i = 1; *text == '.' && i <= FRACTION_DIGITS_MAX && g_ascii_isdigit(text[i]);
         i++) {
        numerator = numerator * 10 + (unsigned)(text[i] - '0');
        denominator *= 10;
    }
    unsigned __int128 total = whole * unit + (unsigned __int128)numerator * unit / denominator;
    *amount = (uint64_t)total;
    return total <= INT64_MAX;
}

/* Nanoseconds in the unit that ends a duration, or 0 if the text is no duration. */
static uint64_t unit_of(const char *text)
{
    static const struct {
        const char *name;
        uint64_t ns;
    } units[] = {{"ns", 1},
                 {"us", 1000},
                 {"\u00b5s", 1000},
                 {"ms", 1000000},
                 {"s", SECOND_NS},
                 {"min", 60 * SECOND_NS},
                 {"h", 3600 * SECOND_NS}};
    const char *rest = after_number(text);
    if (rest && !*rest)
        return !strchr(text, '.');
    for (size_t i = 0; rest && i < G_N_ELEMENTS(units); i++) {
        if (strcmp(rest + (*rest == ' '), units[i].name) == 0)
            return units[i].ns;
    }
    return 0;
}

int duration_parse(const char *text, uint64_t *ns, struct error *error)
{
    uint64_t unit = unit_of(text);
    if (!unit) {
        error_hint(error, "write a number with ns, us, ms, s, min or h, such as 1.5ms");
        return fail(error, "\"%s\" is not a duration", text);
    }
    return scale(text, unit, ns) ? 0 : fail(error, "\"%s\" is more than 292 years", text);
}

int duration_parse_signed(const char *text, int64_t *ns, struct error *error)
{
    uint64_t length;
    if (duration_parse(text + (*text == '-' || *text == '+'), &length, error) < 0)
        return -1;
    *ns = *text == '-' ? -(int64_t)length : (int64_t)length;
    return 0;
}

int time_expr_parse(struct time_expr *expr, const char *text, struct error *error)
{
    time_expr_clear(expr);
    const char *number = text + (*text == '-' || *text == '+');
    const char *rest = after_number(number);
    if (rest && strcmp(rest, "%") == 0) {
        expr->kind = TIME_EXPR_SHARE;
        if (*text == '-' || !scale(number, BILLION / 100, &expr->amount) || expr->amount > BILLION)
            return fail(error, "\"%s\" is not between 0%% and 100%%", text);
        return 0;
    }
    if (rest && (!*rest || unit_of(number))) {
        expr->kind = *text == '-'              ? TIME_EXPR_BEFORE_END
                     : *rest || number != text ? TIME_EXPR_AFTER_START
                                               : TIME_EXPR_ABSOLUTE;
        return duration_parse(number, &expr->amount, error);
    }
    expr->kind = TIME_EXPR_MARKER;
    expr->marker =
        g_strdup(text + (g_str_has_prefix(text, MARKER_PREFIX) ? strlen(MARKER_PREFIX) : 0));
    return *expr->marker ? 0 : fail(error, "\"%s\" names no marker", text);
}

void time_expr_clear(struct time_expr *expr)
{
    g_free(expr->marker);
    *expr = (struct time_expr){0};
}

uint64_t time_expr_in(const struct time_expr *expr, uint64_t first_ns, uint64_t last_ns)
{
    switch (expr->kind) {
    case TIME_EXPR_AFTER_START:
        return first_ns + expr->amount;
    case TIME_EXPR_BEFORE_END:
        return last_ns - MIN(last_ns, expr->amount);
    case TIME_EXPR_SHARE:
        return first_ns +
               (uint64_t)((unsigned __int128)(last_ns - first_ns) * expr->amount / BILLION);
    default:
        return expr->amount;
    }
}
