#include "replay/ctf/trace_compare.h"

#include <inttypes.h>
#include <string.h>

#include "replay/base/text.h"
#include "replay/input/name_inference.h"

enum {
    SHOWN_TEXT_MAX = 120
};

static void difference_clear(void *object)
{
    g_free(((struct difference *)object)->detail);
}

void comparison_clear(struct comparison *comparison)
{
    g_clear_pointer(&comparison->shown, g_array_unref);
}

static void append_value(GString *out, enum field_type type, union field_value value)
{
    char text[SHOWN_TEXT_MAX + 1];
    if (type == FIELD_text) {
        text_clean(text, SHOWN_TEXT_MAX, value.text, strlen(value.text));
        g_string_append_printf(out, "\"%s\"", text);
    } else if (type == FIELD_real) {
        g_string_append_printf(out, "%.17g", value.real);
    } else if (type == FIELD_s32 || type == FIELD_s64) {
        g_string_append_printf(out, "%" PRId64, (int64_t)value.number);
    } else {
        g_string_append_printf(out, type == FIELD_hex ? "0x%" PRIx64 : "%" PRIu64, value.number);
    }
}

/* Counts a difference. Returns room for its detail, or NULL if enough have been shown. */
static GString *count(struct comparison *comparison, uint64_t *counter)
{
    ++*counter;
    return comparison->shown->len < comparison->shown_max ? g_string_new(NULL) : NULL;
}

static void show(struct comparison *comparison, const char *kind, uint64_t time,
                 enum event_type type, GString *detail)
{
    struct difference shown = {kind, time, event_classes[type].name, g_string_free(detail, FALSE)};
    g_array_append_val(comparison->shown, shown);
}

static bool names_row(const struct field *field)
{
    return field->offset == offsetof(struct event, id) ||
           field->offset == offsetof(struct event, run);
}

/* Takes the values from whichever of the two events is not NULL. */
static void describe(GString *out, const struct event *wanted, const struct ctf_event *found)
{
    const struct field *fields = event_classes[wanted ? wanted->type : found->type].fields;
    for (unsigned i = 0; fields[i].name; i++) {
        union field_value value = wanted ? field_read(&fields[i], wanted) : (union field_value){0};
        if ((names_row(&fields[i]) || fields[i].offset == offsetof(struct event, name)) &&
            (wanted || ctf_field(found, i, &value))) {
            g_string_append_printf(out, "%s%s = ", out->len ? ", " : "", fields[i].name);
            append_value(out, fields[i].type, value);
        }
    }
}

/*
 * The GPU of a copy to the host can be inferred, where the database has lost it. Traces exist that
 * say "unknown" there, as the database does.
 */
static bool may_be_unknown(const struct event *wanted, const struct field *field)
{
    return field->offset == offsetof(struct event, agent) &&
           event_classes[wanted->type].channel == CHANNEL_memory_copy &&
           infer_direction(wanted->name) == DEVICE_TO_HOST &&
           (!event_is_start(wanted->type) || strcmp(wanted->src_agent_type, "GPU") != 0);
}

static bool field_matches(const struct event *wanted, const struct ctf_event *found, unsigned index)
{
    const struct field *field = &event_classes[wanted->type].fields[index];
    union field_value expected = field_read(field, wanted);
    union field_value value;
    if (!ctf_field(found, index, &value))
        return false;
    if (field->type == FIELD_text)
        return strcmp(value.text, expected.text) == 0;
    return value.number == expected.number ||
           ((int64_t)value.number == EVENT_UNKNOWN && may_be_unknown(wanted, field));
}

static bool is_same_row(const struct ctf_event *found, const void *context)
{
    const struct event *wanted = context;
    const struct field *fields = event_classes[wanted->type].fields;
    bool is_same = wanted->time == found->time && wanted->type == found->type;
    for (unsigned i = 0; is_same && fields[i].name; i++)
        is_same = !names_row(&fields[i]) || field_matches(wanted, found, i);
    return is_same;
}

static void compare_fields(struct comparison *comparison, const struct event *wanted,
                           const struct ctf_event *found)
{
    const struct field *fields = event_classes[wanted->type].fields;
    unsigned i = 0;
    while (fields[i].name && field_matches(wanted, found, i))
        i++;
    if (!fields[i].name) {
        comparison->matched++;
        return;
    }
    GString *detail = count(comparison, &comparison->changed);
    if (!detail)
        return;
    describe(detail, wanted, NULL);
    g_string_append_printf(detail, ": %s is ", fields[i].name);
    append_value(detail, fields[i].type, field_read(&fields[i], wanted));
    g_string_append(detail, " in the database and ");
    union field_value value;
    if (ctf_field(found, i, &value))
        append_value(detail, fields[i].type, value);
    else
        g_string_append(detail, "absent");
    g_string_append(detail, " in the trace");
    show(comparison, "changed", wanted->time, wanted->type, detail);
}

/* Passes over a channel's events before `time`, which the database does not have. */
static int skip_extras(struct comparison *comparison, struct ctf *ctf, enum channel channel,
                       uint64_t time, const struct ctf_event **found, struct error *error)
{
    int status;
    while ((status = ctf_peek(ctf, channel, found, error)) > 0 && (*found)->time < time) {
        GString *detail = count(comparison, &comparison->extra);
        if (detail) {
            describe(detail, NULL, *found);
            show(comparison, "extra", (*found)->time, (*found)->type, detail);
        }
        ctf_advance(ctf, channel);
    }
    return status;
}

static int compare_event(struct comparison *comparison, struct ctf *ctf, const struct event *wanted,
                         struct error *error)
{
    enum channel channel = event_classes[wanted->type].channel;
    const struct ctf_event *found;
    int status = skip_extras(comparison, ctf, channel, wanted->time, &found, error);
    if (status > 0 && ctf_prefer(ctf, channel, is_same_row, wanted, &found)) {
        compare_fields(comparison, wanted, found);
        ctf_advance(ctf, channel);
    } else if (status >= 0) {
        GString *detail = count(comparison, &comparison->missing);
        if (detail) {
            describe(detail, wanted, NULL);
            show(comparison, "missing", wanted->time, wanted->type, detail);
        }
    }
    return status < 0 ? -1 : 0;
}

int compare_trace(struct comparison *comparison, struct reader *reader, struct ctf *ctf,
                  struct error *error)
{
    if (!comparison->shown)
        comparison->shown = g_array_new(FALSE, FALSE, sizeof(struct difference));
    g_array_set_clear_func(comparison->shown, difference_clear);

    const struct event *wanted;
    int status;
    while ((status = reader_next(reader, &wanted, error)) > 0) {
        struct event shifted = *wanted;
        shifted.time += (uint64_t)comparison->shift_ns;
        if (compare_event(comparison, ctf, &shifted, error) < 0)
            return -1;
    }
    for (enum channel channel = 0; status >= 0 && channel < CHANNEL_COUNT; channel++) {
        const struct ctf_event *found;
        status = skip_extras(comparison, ctf, channel, UINT64_MAX, &found, error);
    }
    comparison->losses += ctf_losses(ctf);
    return status < 0 ? -1 : 0;
}
