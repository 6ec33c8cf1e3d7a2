#include "replay/render/report/html.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "replay/base/text.h"

char *html_escape(const char *text, size_t limit)
{
    g_autofree char *safe = text_for_terminal(text);
    if ((size_t)g_utf8_strlen(safe, -1) <= limit)
        return g_markup_escape_text(safe, -1);
    long tail = (long)limit / 4;
    const char *head_end = g_utf8_offset_to_pointer(safe, (long)limit - tail - 1);
    g_autofree char *cut = g_strdup_printf("%.*s…%s", (int)(head_end - safe), safe,
                                           g_utf8_offset_to_pointer(safe + strlen(safe), -tail));
    return g_markup_escape_text(cut, -1);
}

void html_text(FILE *out, const char *text, size_t limit)
{
    g_autofree char *escaped = html_escape(text, limit);
    fputs(escaped, out);
}

struct label html_percent(double percent)
{
    struct label label = {"–"};
    if (percent > 0 && percent < 0.05)
        strcpy(label.text, "&lt;0.1%");
    else if (percent > 99.95 && percent < 100)
        strcpy(label.text, "&gt;99.9%");
    else if (isfinite(percent))
        snprintf(label.text, sizeof label.text, "%.1f%%", percent);
    return label;
}
