#include "replay/base/print.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

#include "replay/base/text.h"

static void put_line(FILE *stream, const char *prefix, const char *text)
{
    g_autofree char *safe = text_for_terminal(text);
    fprintf(stream, "%s%s\n", prefix, g_strchomp(safe));
}

void print_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    put_line(stdout, "", text);
}

void print_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fflush(stdout);
    put_line(stderr, "rocm-lttng: warning: ", text);
}

static bool is_quiet;

void print_be_quiet(void)
{
    is_quiet = true;
}

bool print_is_quiet(void)
{
    return is_quiet;
}

void print_error(const struct error *error)
{
    for (unsigned i = error->depth; i > 0; i--)
        put_line(stderr,
                 i == error->depth ? "rocm-lttng: error: " : "  because: ", error->causes[i - 1]);
    if (*error->hint)
        put_line(stderr, "  hint: ", error->hint);
}

char *print_shell_word(const char *path)
{
    g_autofree char *word = g_strconcat(*path == '-' ? "./" : "", path, NULL);
    if (strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+./,:@") == strlen(word))
        return g_steal_pointer(&word);
    return g_shell_quote(word);
}
