#include "replay/plugin/tell.h"

#include <inttypes.h>
#include <stdio.h>

#include "replay/base/text.h"
#include "replay/plugin/request.h"

enum {
    LINES_MAX = 20
};

/* The reader's messages name the command line's options: "--shift" becomes "`shift`". */
static char *reword(const char *text)
{
    g_autofree char *safe = text_for_terminal(text);
    g_autofree char *names = g_strjoinv("|", (char **)parameter_names);
    g_autofree char *pattern = g_strdup_printf("(?<![^ ])--(%s)(?![-\\w])", names);
    g_autoptr(GRegex) option = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    return g_regex_replace(option, safe, -1, 0, "`\\1`", 0, NULL);
}

static void append_cause(struct teller teller, const char *lead, const char *text)
{
    g_autofree char *words = reword(text);
    if (teller.iterator)
        BT_CURRENT_THREAD_ERROR_APPEND_CAUSE_FROM_MESSAGE_ITERATOR(teller.iterator, "%s%s", lead,
                                                                   words);
    else if (teller.component)
        BT_CURRENT_THREAD_ERROR_APPEND_CAUSE_FROM_COMPONENT(teller.component, "%s%s", lead, words);
    else
        BT_CURRENT_THREAD_ERROR_APPEND_CAUSE_FROM_COMPONENT_CLASS(teller.class, "%s%s", lead,
                                                                  words);
}

void tell_error(struct teller teller, const struct error *error)
{
    /* Babeltrace prints the first cause last. */
    if (*error->hint)
        append_cause(teller, "hint: ", error->hint);
    for (unsigned i = 0; i < error->depth; i++)
        append_cause(teller, "", error->causes[i]);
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

/* True while there is room for the line at `index`. */
static bool shows(unsigned index, const GArray *list)
{
    unsigned count = list ? list->len : 0;
    if (index == LINES_MAX && count > index)
        warn("and %u more like these; rocm-lttng info --json lists them all", count - index);
    return index < MIN(count, LINES_MAX);
}

void tell_losses(bt_self_component *component, const struct inputs *inputs,
                 const struct census *census, const struct filter *filter)
{
    /* NONE is what Python gives a component unless told otherwise, so it is no wish for silence. */
    bt_logging_level level =
        bt_component_get_logging_level(bt_self_component_as_component(component));
    if (level == BT_LOGGING_LEVEL_ERROR || level == BT_LOGGING_LEVEL_FATAL)
        return;
    for (unsigned i = 0; shows(i, census->faults); i++) {
        const struct fault *fault = &g_array_index(census->faults, struct fault, i);
        warn("%s: %s", fault->input, fault->message);
    }
    for (unsigned i = 0; shows(i, inputs->duplicates); i++) {
        const struct duplicate *duplicate = &g_array_index(inputs->duplicates, struct duplicate, i);
        warn("%s repeats a run of %s, which counts once", duplicate->path, duplicate->original);
    }
    for (unsigned i = 0; shows(i, census->rejections); i++) {
        const struct rejection *rejection = &g_array_index(census->rejections, struct rejection, i);
        warn("rows rejected: %" PRIu64 " in %s of %s (such as id %" PRId64 "): %s", rejection->rows,
             rejection->table, rejection->input, rejection->lowest_id,
             rejection_wordings[rejection->reason].words);
    }
    g_autoptr(GPtrArray) misses = filter_misses(filter);
    for (unsigned i = 0; i < misses->len; i++)
        warn("%s", (char *)misses->pdata[i]);
}

void tell_no_memory(void)
{
    g_error("out of memory");
}
