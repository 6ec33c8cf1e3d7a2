#include "replay/plugin/plugin_log.h"

#include <stdio.h>

#include "replay/base/text.h"
#include "replay/input/diagnostics.h"
#include "replay/plugin/parameters.h"

/* The reader's messages name the command line's options: "--shift" becomes "`shift`". */
static char *reword(const char *text)
{
    g_autofree char *safe = text_for_terminal(text);
    g_autofree char *names = g_strjoinv("|", (char **)parameter_names);
    g_autofree char *pattern = g_strdup_printf("(?<![^ ])--(%s)(?![-\\w])", names);
    g_autoptr(GRegex) option = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    return g_regex_replace(option, safe, -1, 0, "`\\1`", 0, NULL);
}

static void append_cause(struct error_reporter reporter, const char *lead, const char *text)
{
    g_autofree char *words = reword(text);
    if (reporter.iterator)
        BT_CURRENT_THREAD_ERROR_APPEND_CAUSE_FROM_MESSAGE_ITERATOR(reporter.iterator, "%s%s", lead,
                                                                   words);
    else if (reporter.component)
        BT_CURRENT_THREAD_ERROR_APPEND_CAUSE_FROM_COMPONENT(reporter.component, "%s%s", lead,
                                                            words);
    else
        BT_CURRENT_THREAD_ERROR_APPEND_CAUSE_FROM_COMPONENT_CLASS(reporter.class, "%s%s", lead,
                                                                  words);
}

void report_error(struct error_reporter reporter, const struct error *error)
{
    /* Babeltrace prints the first cause last. */
    if (*error->hint)
        append_cause(reporter, "hint: ", error->hint);
    for (unsigned i = 0; i < error->depth; i++)
        append_cause(reporter, "", error->causes[i]);
}

PRINTF_LIKE(1) static void warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *words = reword(text);
    fprintf(stderr, "source.rocm.RocmSource: warning: %s\n", words);
}

void warn_of_losses(bt_self_component *component, const struct inputs *inputs,
                    const struct read_stats *stats, const struct filter *filter)
{
    /* NONE is the default level in Python, so it does not count as a request for silence. */
    bt_logging_level level =
        bt_component_get_logging_level(bt_self_component_as_component(component));
    if (level == BT_LOGGING_LEVEL_ERROR || level == BT_LOGGING_LEVEL_FATAL)
        return;
    diagnostics_list_warnings(inputs, stats, filter, warn);
    diagnostics_list_rejections(stats, "rows rejected: ", warn);
}

void abort_out_of_memory(void)
{
    g_error("out of memory");
}
