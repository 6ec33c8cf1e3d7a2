#include "replay/cli/print.h"

#include <float.h>
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "replay/base/text.h"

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
