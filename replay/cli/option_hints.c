#include "replay/cli/option_hints.h"

#include "replay/base/suggest.h"

/* What our other commands, and other tools, call the same option. */
static const struct {
    const char *typed, *meant, *value;
} synonyms[] = {
    {"align-with", "system", ""}, {"system", "align-with", ""}, {"top", "show", ""},
    {"show", "top", ""},          {"limit", "top", ""},         {"csv", "format", " csv"},
    {"from", "begin", ""},        {"start", "begin", ""},       {"to", "end", ""},
    {"until", "end", ""},         {"gpu", "agent", ""},         {"device", "agent", ""},
    {"kernel", "name", ""},       {"channel", "category", ""},  {"thread", "tid", ""},
    {"process", "pid", ""},       {"threads", "jobs", ""},      {"overwrite", "force", ""},
    {"silent", "quiet", ""},      {"tmpdir", "temp-dir", ""},
};

/* Options that users expect and that a command may lack, with what to do instead. */
static const struct {
    const char *typed[4];
    const char *hint;
} unavailable[] = {
    {{"o", "output"}, "the result goes to standard output: add > FILE"},
    {{"i", "input"}, "inputs need no option: just name them"},
    {{"color", "colour", "no-color"}, "leave it out: nothing is ever in colour"},
    {{"V", "version"}, "run rocm-lttng --version"},
};

static bool hint_at_ambiguity(const char *typed, const char *const *names, struct error *error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    unsigned count = 0;
    for (; *typed && *names; names++) {
        if (g_str_has_prefix(*names, typed))
            g_string_append_printf(list, "%s--%s", count++ ? " or " : "", *names);
    }
    if (count > 1)
        error_hint(error, "did you mean %s?", list->str);
    return count > 1;
}

void hint_about_option(const char *typed, const char *const *names, struct error *error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++) {
        if (g_str_equal(typed, synonyms[i].typed) && g_strv_contains(names, synonyms[i].meant)) {
            error_hint(error, "did you mean --%s%s?", synonyms[i].meant, synonyms[i].value);
            return;
        }
    }
    /* A command without --format has no inputs, or no result to redirect. */
    for (size_t i = 0; i < G_N_ELEMENTS(unavailable); i++) {
        if (g_strv_contains(unavailable[i].typed, typed) && g_strv_contains(names, "format")) {
            error_hint(error, "%s", unavailable[i].hint);
            return;
        }
    }
    if (g_strv_contains(names, typed)) {
        error_hint(error, "did you mean --%s?", typed);
        return;
    }
    if (hint_at_ambiguity(typed, names, error))
        return;
    const char *near = suggest_word(typed, names, g_strv_length((char **)names));
    if (near)
        error_hint(error, "did you mean --%s?", near);
}
