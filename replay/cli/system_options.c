#include "replay/cli/system_options.h"

#include "replay/base/print.h"
#include "replay/cli/path_hints.h"

/* The places of the options, counted from the first. */
enum {
    SYSTEM,
    SHIFT,
    ALLOW_MISMATCH,
};

int system_options_parse(struct driver *driver, const struct arguments *arguments, unsigned first,
                         struct error *error)
{
    driver->clock_options.given[CLOCK_OPTION_shift] = arguments_all(arguments, first + SHIFT);
    driver->clock_options.allows_mismatch = arguments->options[first + ALLOW_MISMATCH];
    return clock_options_check(&driver->clock_options, NULL, error);
}

int open_system_traces(struct driver *driver, const struct arguments *arguments, unsigned first,
                       struct error *error)
{
    const char *const *given = arguments_all(arguments, first + SYSTEM);
    for (const char *const *input = driver->paths; !*given && *input; input++) {
        if (path_is_trace(*input))
            print_warning("%s is an LTTng trace, which counts only after --system", *input);
    }
    if (driver_find_sources(driver, given, error) == 0)
        return 0;
    for (const char *const *path = given; *path; path++)
        hint_about_missing_path(*path, error);
    if (*given)
        hint_unless_given(error, "it takes the folder that an LTTng session wrote");
    return -1;
}

void warn_of_system_traces(const struct driver *driver)
{
    bool has_sources = driver->sched_sources->len > 0;
    if (!has_sources && *driver->clock_options.given[CLOCK_OPTION_shift])
        print_warning("--shift does nothing without a kernel trace");
    for (unsigned i = 0; has_sources && i < driver->inputs->nodes->len; i++) {
        const struct node *node = driver->inputs->nodes->pdata[i];
        const struct node_clock *clock = &driver->clocks[i];
        if (clock->is_settled && !clock->source)
            print_warning("no kernel trace is from %s", node->name);
        else if (clock->is_settled && clock->unused_sources)
            print_warning("%u kernel traces overlap the run of %s, and only %s is used",
                          clock->unused_sources + 1, node->name, clock->source->clock.path);
    }
}
