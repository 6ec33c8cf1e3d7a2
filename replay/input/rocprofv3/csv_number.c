#include "replay/input/rocprofv3/csv_number.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* Returns the size of a separator that exactly three digits follow, or 0. */
static size_t thousands_separator(const char *at)
{
    static const char *const separators[] = {",", ".", " ", "'", "\u00a0", "\u202f"};
    for (size_t i = 0; i < G_N_ELEMENTS(separators); i++) {
        size_t size = strlen(separators[i]);
        if (strncmp(at, separators[i], size) == 0 && strspn(at + size, G_CSET_DIGITS) == 3)
            return size;
    }
    return 0;
}

enum csv_number csv_parse_integer(const char *cell, int64_t *number)
{
    if (!cell || !*cell)
        return CSV_NUMBER_MISSING;
    const char *at = cell + strspn(cell, " +");
    int64_t value = 0;
    if (!g_ascii_isdigit(*at))
        return CSV_NUMBER_INVALID;
    bool is_grouped = strspn(at, G_CSET_DIGITS) <= 3;
    while (g_ascii_isdigit(*at)) {
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, *at++ - '0', &value))
            return CSV_NUMBER_INVALID;
        if (is_grouped && *at && !g_ascii_isdigit(*at))
            at += thousands_separator(at);
    }
    if (*at && strpbrk(at, "eE") &&
        g_regex_match_simple("^\\s*\\d+([.,]\\d+)?[eE]\\+?\\d+\\s*$", cell, G_REGEX_RAW, 0))
        return CSV_NUMBER_ROUNDED;
    if (*at == '.' || *at == ',')
        at += 1 + strspn(at + 1, "0");
    if (at[strspn(at, " ")])
        return CSV_NUMBER_INVALID;
    *number = value;
    return CSV_NUMBER_WHOLE;
}
