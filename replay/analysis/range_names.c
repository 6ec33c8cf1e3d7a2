#include "replay/analysis/range_names.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define DIGITS "0123456789"

/* "layer3" ends in a number, but in an operator's name, such as "aten::log2", that is no count. */
static bool is_number(const char *name, const char *digits, const char *end)
{
    if (digits == name || !g_ascii_isalpha(digits[-1]))
        return !g_ascii_isalpha(*end);
    return !g_ascii_isalpha(*end) && !strstr(name, "::");
}

const char *range_name_fold(const char *name, char folded[static EVENT_NAME_MAX + 1])
{
    const char *copied = name;
    char *out = folded;
    for (const char *at = name, *digits; (digits = strpbrk(at, DIGITS));) {
        at = digits + strspn(digits, DIGITS);
        if (at - name > EVENT_NAME_MAX || !is_number(name, digits, at))
            continue;
        out = mempcpy(out, copied, (size_t)(digits - copied));
        *out++ = 'N';
        copied = at;
    }
    if (copied == name)
        return name;
    g_strlcpy(out, copied, (size_t)(folded + EVENT_NAME_MAX + 1 - out));
    return folded;
}
