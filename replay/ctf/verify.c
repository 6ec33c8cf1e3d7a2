#include "replay/ctf/verify.h"

#include <inttypes.h>

#include "replay/analysis/explain.h"
#include "replay/analysis/ranks/sync.h"
#include "replay/base/print.h"
#include "replay/base/text.h"
#include "replay/ctf/ctf_graph.h"
#include "replay/ctf/ctf_reader.h"
#include "replay/ctf/recorded_traces.h"
#include "replay/input/name_inference.h"
#include "replay/render/read_report.h"

enum {
    SHOWN_TEXT_MAX = 120
};

struct difference {
    const char *kind; /* "missing", "extra" or "changed". */
    uint64_t time;
    enum event_type type;
    GString *detail; /* Owned. */
};

static void difference_clear(void *difference)
{
    g_string_free(((struct difference *)difference)->detail, TRUE);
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

static bool names_row(const struct field *field)
{
    return field->offset == offsetof(struct event, id) ||
           field->offset == offsetof(struct event, run);
}

/*
 * Counts a difference and, unless enough are shown, describes whichever of the two events is not
 * NULL. Returns the description, or NULL.
 */
static GString *add_difference(struct verify *verify, const char *kind, uint64_t *count,
                               const struct event *wanted, const struct ctf_event *found)
{
    ++*count;
    if (verify->shown->len >= verify->shown_max)
        return NULL;
    GString *out = g_string_new(NULL);
    struct difference shown = {kind, wanted ? wanted->time : found->time,
                               wanted ? wanted->type : found->type, out};
    g_array_append_val(verify->shown, shown);
    const struct field *fields = event_classes[shown.type].fields;
    for (unsigned i = 0; fields[i].name; i++) {
        union field_value value = wanted ? field_read(&fields[i], wanted) : (union field_value){0};
        if ((names_row(&fields[i]) || fields[i].offset == offsetof(struct event, name)) &&
            (wanted || ctf_field(found, i, &value))) {
            g_string_append_printf(out, "%s%s = ", out->len ? ", " : "", fields[i].name);
            append_value(out, fields[i].type, value);
        }
    }
    return out;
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
    /* Traces of earlier releases lack the fields that were added since. */
    if (!ctf_field(found, index, &value))
        return found->members[index] < 0 && field_is_optional(field);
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

/*
 * The first release put GPU-side waits and the driver's events on a thread, which moved the lanes
 * of that thread's calls too, and it did not name a counter's pass.
 */
static bool was_corrected(const struct event *wanted, const struct field *field)
{
    enum channel channel = event_classes[wanted->type].channel;
    if (field->offset == offsetof(struct event, lane))
        return channel != CHANNEL_kernel_dispatch && channel != CHANNEL_memory_copy;
    if (field->offset == offsetof(struct event, args) && channel == CHANNEL_counter)
        return true;
    return (field->offset == offsetof(struct event, tid) ||
            field->offset == offsetof(struct event, args)) &&
           wanted->tid == EVENT_UNKNOWN;
}

static void compare_fields(struct verify *verify, const struct event *wanted,
                           const struct ctf_event *found)
{
    const struct field *fields = event_classes[wanted->type].fields;
    unsigned i = 0;
    for (unsigned j = 0; wanted->type == EVENT_rocm_info_run && fields[j].name; j++) {
        if (g_str_equal(fields[j].name, "rank"))
            verify->is_from_first_release = found->members[j] < 0;
    }
    while (fields[i].name && (field_matches(wanted, found, i) ||
                              (verify->is_from_first_release && was_corrected(wanted, &fields[i]))))
        i++;
    if (!fields[i].name) {
        verify->counts.matched++;
        return;
    }
    GString *detail = add_difference(verify, "changed", &verify->counts.changed, wanted, NULL);
    if (!detail)
        return;
    g_string_append_printf(detail, ": %s is ", fields[i].name);
    append_value(detail, fields[i].type, field_read(&fields[i], wanted));
    g_string_append(detail, " in the database and ");
    union field_value value;
    if (ctf_field(found, i, &value))
        append_value(detail, fields[i].type, value);
    else
        g_string_append(detail, "absent");
    g_string_append(detail, " in the trace");
}

/* Counts the channel's events before `time` as extra, and peeks at the next. */
static int skip_extras(struct verify *verify, struct ctf *ctf, enum channel channel, uint64_t time,
                       const struct ctf_event **found, struct error *error)
{
    int status;
    while ((status = ctf_peek(ctf, channel, found, error)) > 0 && (*found)->time < time) {
        add_difference(verify, "extra", &verify->counts.extra, NULL, *found);
        ctf_advance(ctf, channel);
    }
    return status;
}

static int compare_trace(struct ctf *ctf, void *context, struct error *error)
{
    struct verify *verify = context;
    const struct event *event;
    const struct ctf_event *found;
    int status;
    while ((status = reader_next(verify->reader, &event, error)) > 0) {
        struct event wanted = clock_plan_event(&verify->clock, event);
        enum channel channel = event_classes[wanted.type].channel;
        /* With --explain, info events come 1 ns early, even if there is nothing to explain. */
        if (channel == CHANNEL_info && ctf_peek(ctf, channel, &found, &(struct error){0}) > 0 &&
            found->time + 1 == wanted.time)
            wanted.time--;
        status = skip_extras(verify, ctf, channel, wanted.time, &found, error);
        if (status < 0)
            return -1;
        if (status > 0 && ctf_prefer(ctf, channel, is_same_row, &wanted, &found)) {
            compare_fields(verify, &wanted, found);
            ctf_advance(ctf, channel);
        } else {
            add_difference(verify, "missing", &verify->counts.missing, &wanted, NULL);
        }
    }
    for (enum channel channel = 0; status >= 0 && channel < CHANNEL_COUNT; channel++) {
        if (channel != CHANNEL_analysis || !verify->skips_diagnoses)
            status = skip_extras(verify, ctf, channel, UINT64_MAX, &found, error);
    }
    verify->counts.losses += ctf_losses(ctf);
    return MIN(status, 0);
}

uint64_t verify_differences(const struct verify *verify)
{
    return verify->counts.missing + verify->counts.extra + verify->counts.changed +
           verify->counts.losses;
}

static int compare_node(void *context, const struct node_view *view, struct error *error)
{
    struct verify *verify = context;
    g_autofree char *trace = g_build_filename(
        verify->trace, verify->driver.inputs->nodes->len > 1 ? view->node->name : NULL, NULL);
    verify->reader = view->reader;
    struct clock_plan *clock = &verify->clock;
    *clock = verify->synced ? verify->synced[view->index] : (struct clock_plan){0};
    if (!verify->synced)
        clock_option_get(&verify->clock_options, CLOCK_OPTION_shift, view->node, &clock->shift.ns);
    struct verify_counts before = verify->counts;
    uint64_t differences = verify_differences(verify);
    unsigned shown = verify->shown->len;
    if (ctf_visit(trace, compare_trace, verify, error) < 0)
        return -1;
    if (verify_differences(verify) == differences || !clock->shift.ns ||
        !view->node->origin.has_two_clocks)
        return 0;

    /* If the replay inferred the shift, it moved only the rows of one clock. Try again that way. */
    g_array_set_size(verify->shown, shown);
    verify->counts = before;
    struct clock_plan inferred = {.shift = {SHIFT_recorded, clock->shift.ns}};
    clock_plan_configure_reader(&inferred, view->reader);
    return reader_load(view->reader, error) < 0 ? -1
                                                : ctf_visit(trace, compare_trace, verify, error);
}

static int find_clocks(struct verify *verify, struct error *error)
{
    verify->synced = g_new0(struct clock_plan, verify->driver.inputs->nodes->len);
    struct ranks *ranks = ranks_create(&verify->driver, NULL, 1);
    int status = sync_plans(verify->synced, ranks, &verify->clock_options,
                            (const char *const[]){NULL}, error);
    ranks_destroy(ranks);
    return status;
}

struct diagnoses_found {
    bool any, thread_states;
};

static int look_for_diagnoses(struct ctf *ctf, void *context, struct error *error)
{
    struct diagnoses_found *found = context;
    const struct ctf_event *event;
    int status = 0;
    while (!found->thread_states && (status = ctf_peek(ctf, CHANNEL_analysis, &event, error)) > 0) {
        found->any = true;
        found->thread_states = event->type == EVENT_rocm_analysis_thread_state_start;
        ctf_advance(ctf, CHANNEL_analysis);
    }
    return MIN(status, 0);
}

static int find_diagnoses(struct verify *verify, struct error *error)
{
    struct driver *driver = &verify->driver;
    struct diagnoses_found found = {0};
    g_autoptr(GPtrArray) traces = graph_find_traces(verify->trace, error);
    for (unsigned i = 0; traces && i < traces->len && !found.thread_states; i++) {
        if (ctf_visit(traces->pdata[i], look_for_diagnoses, &found, error) < 0)
            return -1;
    }
    if (!found.any)
        return 0;
    driver->clock_options.given[CLOCK_OPTION_shift] =
        verify->clock_options.given[CLOCK_OPTION_shift];
    driver->clock_options.allows_mismatch = *verify->systems;
    if (!found.thread_states)
        driver->sched_sources = g_ptr_array_new();
    else if ((*verify->systems || !recorded_traces_use(driver)) &&
             driver_find_sources(driver, verify->systems, error) < 0)
        return -1;
    verify->skips_diagnoses = found.thread_states && driver->sched_sources->len == 0;
    if (verify->skips_diagnoses) {
        print_warning("the events of rocm_analysis are not compared, since they rest on a system "
                      "trace; name it with --system");
        return 0;
    }
    verify->explanation = explanation_create(driver, error);
    return verify->explanation ? 0 : -1;
}

int verify_prepare(void *context, struct error *error)
{
    struct verify *verify = context;
    return verify->syncs && find_clocks(verify, error) < 0 ? -1 : find_diagnoses(verify, error);
}

struct analysis verify_analysis(struct verify *verify)
{
    verify->shown = g_array_new(FALSE, FALSE, sizeof(struct difference));
    g_array_set_clear_func(verify->shown, difference_clear);
    return (struct analysis){CHANNELS_ALL, .needs_args = true, .context = verify,
                             .end_node = compare_node};
}

void verify_write_result(const struct verify *verify, struct result *result)
{
    static const struct result_column columns[] = {
        {"kind", NULL, COLUMN_TEXT},
        {"time_ns", NULL, COLUMN_TIME},
        {"event", NULL, COLUMN_TEXT},
        {"detail", NULL, COLUMN_TEXT},
    };
    bool differs = verify_differences(verify);
    g_autofree char *title = driver_title(&verify->driver);
    read_report_begin(result, &verify->driver, differs ? "different" : "same");
    result_line(result, "%s %s %s: %s events are the same in time and in every field",
                verify->trace, differs ? "differs from" : "matches", title,
                label_count(verify->counts.matched).text);
    if (differs)
        result_line(
            result, "Missing from the trace: %s. Extra: %s. Changed: %s. Losses of the tracer: %s.",
            label_count(verify->counts.missing).text, label_count(verify->counts.extra).text,
            label_count(verify->counts.changed).text, label_count(verify->counts.losses).text);
    RESULT_FIELD(result, "trace", verify->trace);
    RESULT_FIELD(result, "matched", verify->counts.matched);
    RESULT_FIELD(result, "missing", verify->counts.missing);
    RESULT_FIELD(result, "extra", verify->counts.extra);
    RESULT_FIELD(result, "changed", verify->counts.changed);
    RESULT_FIELD(result, "tracer_losses", verify->counts.losses);
    RESULT_SECTION(result, "differences", columns);
    for (unsigned i = 0; i < verify->shown->len; i++) {
        const struct difference *shown = &g_array_index(verify->shown, struct difference, i);
        const char *event = event_classes[shown->type].name;
        RESULT_ROW(result, shown->kind, shown->time, event, shown->detail->str);
        result_line(result, "  %-7s %" PRIu64 " %s %s", shown->kind, shown->time, event,
                    shown->detail->str);
    }
    result_end(result);
    read_report_end(result, &verify->driver, !print_is_quiet());
}

void verify_clear(struct verify *verify)
{
    g_clear_pointer(&verify->shown, g_array_unref);
    g_free(verify->synced);
    g_clear_pointer(&verify->explanation, explanation_destroy);
    driver_clear(&verify->driver);
}
