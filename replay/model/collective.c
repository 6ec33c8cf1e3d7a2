#include "replay/model/collective.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>

#include "replay/model/args.h"

/* `margin` is how many characters to drop at each end. */
static void parse_text(const char *text, const char *name, size_t margin, char *out, size_t room)
{
    size_t size = 0;
    const char *value = args_find(text, name, &size);
    *out = '\0';
    if (value && size > 2 * margin)
        snprintf(out, room, "%.*s", (int)(size - 2 * margin), value + margin);
}

static int64_t parse_number(const char *text, const char *name)
{
    const char *value = args_find(text, name, &(size_t){0});
    return value ? g_ascii_strtoll(value, NULL, 10) : EVENT_UNKNOWN;
}

bool collective_args_parse(const char *text, struct collective_args *args)
{
    parse_text(text, "operation", 0, args->operation, sizeof args->operation);
    parse_text(text, "group", 0, args->group, sizeof args->group);
    parse_text(text, "members", 1, args->members, sizeof args->members);
    args->group_size = parse_number(text, "group_size");
    args->sequence = parse_number(text, "sequence");
    args->bytes = parse_number(text, "bytes");
    args->peer = parse_number(text, "peer");
    return *args->operation != '\0';
}

static char *add_number(char *at, const char *name, int64_t number)
{
    return number < 0 ? at : at + sprintf(at, ", %s=%" PRId64, name, number);
}

void collective_args_format(char text[EVENT_NAME_MAX + 1], const struct collective_args *args)
{
    G_STATIC_ASSERT(sizeof *args + 256 <= EVENT_NAME_MAX);
    char *at = text + sprintf(text, "operation=%s", args->operation);
    if (*args->group)
        at += sprintf(at, ", group=%s", args->group);
    at = add_number(at, "group_size", args->group_size);
    at = add_number(at, "sequence", args->sequence);
    at = add_number(at, "bytes", args->bytes);
    at = add_number(at, "peer", args->peer);
    if (*args->members)
        sprintf(at, ", members=[%s]", args->members);
}
