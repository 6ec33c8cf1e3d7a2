#include "replay/clock/per_node.h"

#include <string.h>

#include "replay/base/suggest.h"
#include "replay/clock/wall_time.h"

static const char *value_of(const char *given)
{
    const char *sign = strrchr(given, '=');
    return sign ? sign + 1 : given;
}

/* Returns the HOST of HOST=VALUE, to free with g_free(). */
static char *host_of(const char *given)
{
    return g_strndup(given, (size_t)(value_of(given) - given) - 1);
}

static bool is_for(const char *given, const struct node *node)
{
    g_autofree char *host = host_of(given);
    return g_str_equal(host, node->name) || g_str_equal(host, node->origin.hostname);
}

static int check_host(const char *given, const GPtrArray *nodes, struct error *error)
{
    g_autofree const char **names = g_new(const char *, nodes->len);
    for (unsigned i = 0; i < nodes->len; i++) {
        if (is_for(given, nodes->pdata[i]))
            return 0;
        names[i] = ((const struct node *)nodes->pdata[i])->name;
    }
    g_autofree char *host = host_of(given);
    if (!suggest_in_hint(error, host, names, nodes->len))
        error_hint(error, "rocm-lttng info shows the nodes");
    return fail(error, "no input is from a host \"%s\"", host);
}

static int parse_shift(const char *text, int64_t *shift_ns, struct error *error)
{
    if (duration_parse_signed(text, shift_ns, &(struct error){0}) == 0)
        return 0;
    return fail(error, "it needs a whole number of nanoseconds, or a duration, not \"%s\"", text);
}

static const struct {
    const char *name;
    int (*parse)(const char *text, int64_t *value_ns, struct error *error);
} types[CLOCK_OPTION_COUNT] = {
    {"start-time", wall_time_parse}, {"shift", parse_shift}, {"offset", duration_parse_signed}};

int clock_options_check(const struct clock_options *options, const GPtrArray *nodes,
                        struct error *error)
{
    for (enum clock_option i = 0; i < CLOCK_OPTION_COUNT; i++) {
        for (const char *const *given = options->given[i]; given && *given; given++) {
            int64_t value_ns;
            if (types[i].parse(value_of(*given), &value_ns, error) < 0 ||
                (nodes && value_of(*given) != *given && check_host(*given, nodes, error) < 0))
                return fail(error, "cannot use --%s", types[i].name);
        }
    }
    return 0;
}

bool clock_option_get(const struct clock_options *options, enum clock_option option,
                      const struct node *node, int64_t *value_ns)
{
    const char *common = NULL;
    const char *own = NULL;
    for (const char *const *given = options->given[option]; given && *given; given++) {
        if (value_of(*given) == *given)
            common = *given;
        else if (is_for(*given, node))
            own = value_of(*given);
    }
    return (own || common) &&
           types[option].parse(own ? own : common, value_ns, &(struct error){0}) == 0;
}
