#include "replay/render/text_width.h"

#include <glib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "replay/base/text.h"

enum {
    NAME_WIDTH = 60,
    PIPE_WIDTH = 160
};

size_t text_line_width(void)
{
    struct winsize window;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col)
        return window.ws_col;
    const char *asked = g_getenv("COLUMNS");
    guint64 width;
    return asked && g_ascii_string_to_unsigned(asked, 10, 1, G_MAXINT, &width, NULL) ? width
                                                                                     : PIPE_WIDTH;
}

static size_t character_width(const char *at)
{
    if ((unsigned char)*at < 0x80)
        return 1;
    gunichar character = g_utf8_get_char(at);
    return g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (; *text > 0 && *text <= '~'; text++)
        width++;
    for (; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

char *text_shorten(const char *text, size_t width)
{
    static const char gap[] = "...";
    if (text_width(text) <= width)
        return g_strdup(text);
    size_t room = width - MIN(width, strlen(gap));
    size_t used = 0;
    const char *head_end = text;
    for (; used + character_width(head_end) <= room - room / 3;
         head_end = g_utf8_next_char(head_end))
        used += character_width(head_end);
    const char *tail = text + strlen(text);
    for (; used + character_width(g_utf8_prev_char(tail)) <= room; tail = g_utf8_prev_char(tail))
        used += character_width(g_utf8_prev_char(tail));
    return g_strdup_printf("%.*s%s%s", (int)(head_end - text), text, gap, tail);
}

char *text_shorten_name(const char *name)
{
    g_autofree char *safe = text_for_terminal(name);
    return text_shorten(safe, NAME_WIDTH);
}

bool text_is_plain(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    return !*text;
}
