/*
 * A session's userspace event rules. They are read from a saved copy of the session, since listing
 * a rule that has an exclusion crashes the session daemon of LTTng 2.13.9, which Debian 12 has.
 */
#ifndef ROCM_LTTNG_LTTNG_EVENT_RULES_H
#define ROCM_LTTNG_LTTNG_EVENT_RULES_H

#include <glib.h>
#include <stdbool.h>

#include "replay/base/error.h"

struct event_rule {
    char *channel, *pattern; /* Owned. */
    GPtrArray *exclusions;   /* Owned. */
    bool is_enabled, has_log_level;
};

/* An array of `struct event_rule`, which the caller unrefs. NULL on failure. */
GPtrArray *event_rules_read(const char *session, struct error *error);

/* True if the rule is enabled and takes events of that name, ignoring filters and log levels. */
bool event_rule_matches(const struct event_rule *rule, const char *event);

#endif
