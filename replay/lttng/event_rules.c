#include "replay/lttng/event_rules.h"

#include <lttng/lttng.h>

#include "replay/base/files.h"

struct rule_parser {
    GPtrArray *rules;
    bool is_userspace;
    char *channel; /* Owned. */
    struct event_rule *rule;
};

static void rule_free(void *object)
{
    struct event_rule *rule = object;
    g_ptr_array_unref(rule->exclusions);
    g_free(rule->channel);
    g_free(rule->pattern);
    g_free(rule);
}

static void open_element(GMarkupParseContext *context G_GNUC_UNUSED, const char *element,
                         const char **names G_GNUC_UNUSED, const char **values G_GNUC_UNUSED,
                         void *data, GError **fault G_GNUC_UNUSED)
{
    struct rule_parser *parser = data;
    if (g_str_equal(element, "domain"))
        parser->rule = NULL;
    if (!parser->is_userspace || !g_str_equal(element, "event"))
        return;
    parser->rule = g_new0(struct event_rule, 1);
    parser->rule->channel = g_strdup(parser->channel);
    parser->rule->exclusions = g_ptr_array_new_with_free_func(g_free);
    parser->rule->pattern = g_strdup("*");
    g_ptr_array_add(parser->rules, parser->rule);
}

static bool is_in(GMarkupParseContext *context, const char *parent, const char *element)
{
    const GSList *stack = g_markup_parse_context_get_element_stack(context);
    return stack && stack->next && g_str_equal(stack->data, element) &&
           g_str_equal(stack->next->data, parent);
}

static void replace(char **member, char *text)
{
    g_free(*member);
    *member = text;
}

static void take_text(GMarkupParseContext *context, const char *bytes, gsize size, void *data,
                      GError **fault G_GNUC_UNUSED)
{
    struct rule_parser *parser = data;
    struct event_rule *rule = parser->rule;
    g_autofree char *text = g_strndup(bytes, size);
    if (is_in(context, "domain", "type"))
        parser->is_userspace = g_str_equal(text, "UST");
    else if (is_in(context, "channel", "name"))
        replace(&parser->channel, g_steal_pointer(&text));
    else if (rule && is_in(context, "event", "name"))
        replace(&rule->pattern, g_steal_pointer(&text));
    else if (rule && is_in(context, "event", "enabled"))
        rule->is_enabled = g_str_equal(text, "true");
    else if (rule && is_in(context, "event", "loglevel_type"))
        rule->has_log_level = !g_str_equal(text, "ALL");
    else if (rule && is_in(context, "exclusions", "exclusion"))
        g_ptr_array_add(rule->exclusions, g_steal_pointer(&text));
}

static int save(const char *session, const char *folder)
{
    struct lttng_save_session_attr *request = lttng_save_session_attr_create();
    int code = -LTTNG_ERR_NOMEM;
    if (request && (code = lttng_save_session_attr_set_session_name(request, session)) >= 0 &&
        (code = lttng_save_session_attr_set_output_url(request, folder)) >= 0)
        code = lttng_save_session(request);
    lttng_save_session_attr_destroy(request);
    return code;
}

static int parse(const char *path, GPtrArray *rules, struct error *error)
{
    static const GMarkupParser handlers = {.start_element = open_element, .text = take_text};
    struct rule_parser parser = {.rules = rules};
    g_autoptr(GMarkupParseContext) context =
        g_markup_parse_context_new(&handlers, 0, &parser, NULL);
    g_autoptr(GError) fault = NULL;
    g_autofree char *text = NULL;
    bool is_read = g_file_get_contents(path, &text, NULL, &fault) &&
                   g_markup_parse_context_parse(context, text, -1, &fault) &&
                   g_markup_parse_context_end_parse(context, &fault);
    g_free(parser.channel);
    return is_read ? 0 : fail(error, "%s", fault->message);
}

GPtrArray *event_rules_read(const char *session, struct error *error)
{
    g_autoptr(GPtrArray) rules = g_ptr_array_new_with_free_func(rule_free);
    g_autofree char *folder = g_build_filename(g_get_tmp_dir(), "rocm-lttng-XXXXXX", NULL);
    if (!g_mkdtemp(folder)) {
        error_add_errno(error, "cannot make a folder in %s", g_get_tmp_dir());
        return NULL;
    }
    g_autofree char *path = g_strconcat(folder, "/", session, ".lttng", NULL);
    int code = save(session, folder);
    int status = code < 0 ? fail(error, "%s", lttng_strerror(code)) : parse(path, rules, error);
    files_remove_tree(folder);
    return status < 0 ? NULL : g_steal_pointer(&rules);
}

bool event_rule_matches(const struct event_rule *rule, const char *event)
{
    for (unsigned i = 0; i < rule->exclusions->len; i++) {
        if (g_pattern_match_simple(rule->exclusions->pdata[i], event))
            return false;
    }
    return rule->is_enabled && g_pattern_match_simple(rule->pattern, event);
}
