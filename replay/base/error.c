#include "replay/base/error.h"

#include <errno.h>
#include <glib.h>
#include <stdarg.h>

/* A full chain keeps its root causes and its newest line. */
static char *next_line(struct error *error)
{
    if (error->depth < ERROR_DEPTH_MAX)
        error->depth++;
    return error->causes[error->depth - 1];
}

void error_add(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(next_line(error), ERROR_TEXT_MAX, format, arguments);
    va_end(arguments);
}

void error_add_errno(struct error *error, const char *format, ...)
{
    const char *reason = g_strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    error_add(error, "%s: %s", what, reason);
}

void error_hint(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(error->hint, sizeof error->hint, format, arguments);
    va_end(arguments);
}
