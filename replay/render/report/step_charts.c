/* The chart of each step's time, and timelines of the median step and the worst. */
#include "replay/render/report/charts.h"
#include "replay/render/report/html.h"
#include "replay/render/report/strip.h"

enum {
    BARS_MAX = 120,
    RANGE_LANES = 4,
    /* An interval gets a box if it takes at least one part in this many of the width. */
    BOXES_MAX = 200,
};

static const struct step *step_of(const struct step_series *series, unsigned number)
{
    return &g_array_index(series->steps, struct step, number - 1);
}

/* A straggler's steps show why it was late, while the others' only show that they waited. */
static const struct step_series *choose_series(const struct report *report)
{
    const struct step_series *reference = steps_profile(report->suite.steps)->reference;
    const struct rank *late = ranks_result(report->suite.ranks)->straggler;
    const GPtrArray *all = steps_series(report->suite.steps);
    for (unsigned i = 0; late && i < all->len; i++) {
        const struct step_series *series = all->pdata[i];
        if (series->run == late->run && series->pid == late->pid &&
            series->steps->len == reference->steps->len)
            return series;
    }
    return reference;
}

static void write_bar(const struct step *step, unsigned number, uint64_t scale_ns, FILE *out)
{
    static const char *const classes[WORK_KIND_COUNT] = {"compute", "communication", "copy",
                                                         "nothing"};
    uint64_t ns = window_length_ns(&step->span);
    fprintf(out, "<div style=\"height:%.1f%%\" title=\"Step %u: %s\">",
            percent_of(MIN(ns, scale_ns), scale_ns), number, label_duration(ns).text);
    for (enum work_kind kind = 0; kind < WORK_KIND_COUNT; kind++) {
        if (step->ns[kind])
            fprintf(out, "<i class=\"%s\" style=\"height:%.1f%%\"></i>", classes[kind],
                    percent_of(step->ns[kind], ns));
    }
    fputs("</div>", out);
}

static void write_bars(const struct step_series *series, unsigned warm_up, FILE *out)
{
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(unsigned));
    uint64_t scale_ns = 1;
    uint64_t warm_up_ns = 0;
    for (unsigned number = 1; number <= series->steps->len; number++) {
        const struct step *step = step_of(series, number);
        uint64_t *most_ns = numbers->len < warm_up ? &warm_up_ns : &scale_ns;
        if (!step->is_selected)
            continue;
        *most_ns = MAX(*most_ns, window_length_ns(&step->span));
        g_array_append_val(numbers, number);
    }
    if (numbers->len < 2)
        return;
    const unsigned *all = (const void *)numbers->data;
    unsigned per_bar = (numbers->len + BARS_MAX - 1) / BARS_MAX;
    bool is_cut = warm_up_ns / 2 > scale_ns;
    scale_ns = is_cut ? scale_ns + scale_ns / 4 : MAX(scale_ns, warm_up_ns);
    fputs("<div class=\"strips\"><span>Step time</span><div class=\"bars\" id=\"step-times\">",
          out);
    for (unsigned first = 0; first < numbers->len; first += per_bar) {
        unsigned longest = all[first];
        for (unsigned i = first; i < MIN(first + per_bar, numbers->len); i++) {
            if (window_length_ns(&step_of(series, all[i])->span) >
                window_length_ns(&step_of(series, longest)->span))
                longest = all[i];
        }
        write_bar(step_of(series, longest), longest, scale_ns, out);
    }
    fprintf(out,
            "</div><b>%s<small>full height</small></b>\n<div class=\"ends\"><span>step %u</span>"
            "<span>step %u</span></div></div>\n",
            label_duration(scale_ns).text, all[0], all[numbers->len - 1]);
    if (per_bar > 1)
        fprintf(out, "<p class=\"note\">Each bar is the longest of %u steps.</p>\n", per_bar);
    if (is_cut)
        fprintf(out, "<p class=\"note\">The warm-up, of up to %s a step, is cut off.</p>\n",
                label_duration(warm_up_ns).text);
}

/* One step, while it is read from the log. */
struct step_timeline {
    const struct step_series *series;
    struct window window;
    int64_t tid; /* The thread whose ranges and states are shown. */
    struct occupancy occupancy;
    uint64_t slices[GPU_TIME_SLICES][WORK_KIND_COUNT], waits[GPU_TIME_SLICES];
    uint64_t states[GPU_TIME_SLICES][SCHED_STATE_COUNT];
    GString *lanes[RANGE_LANES + 1];   /* Owned. The last is for Linux's states. */
    uint64_t free_ns[RANGE_LANES + 1]; /* When each lane has room again. */
};

static void advance(struct step_timeline *timeline, uint64_t until_ns)
{
    struct occupancy_span span;
    while (occupancy_next(&timeline->occupancy, until_ns, &span))
        gpu_time_spread(&timeline->slices[0][span.kind], WORK_KIND_COUNT, &timeline->window,
                        span.begin_ns, span.end_ns);
}

static void add_box(struct step_timeline *timeline, unsigned lane, const char *class,
                    const struct logged_interval *interval)
{
    const struct window *window = &timeline->window;
    uint64_t begin_ns = MAX(interval->begin_ns, window->first_ns);
    uint64_t ns = MIN(interval->end_ns, window->last_ns) - begin_ns;
    if (ns <= window_length_ns(window) / BOXES_MAX)
        return;
    g_autofree char *text = html_escape(interval->text, HTML_NAME);
    double width = percent_of(ns, window_length_ns(window));
    g_string_append_printf(
        timeline->lanes[lane],
        "<i class=\"%s\" style=\"left:%.2f%%;width:%.2f%%\" title=\"%s: %s\">%s</i>", class,
        percent_of(begin_ns - window->first_ns, window_length_ns(window)), width, text,
        label_duration(interval->end_ns - interval->begin_ns).text, width >= 4 ? text : "");
    timeline->free_ns[lane] = interval->end_ns;
}

static void take_range(struct step_timeline *timeline, const struct logged_interval *range)
{
    /* A range around the whole step says nothing about it. */
    if (range->tid != timeline->tid ||
        (range->begin_ns < timeline->window.first_ns && range->end_ns > timeline->window.last_ns))
        return;
    unsigned lane = RANGE_LANES;
    while (lane > 0 && timeline->free_ns[lane - 1] <= range->begin_ns)
        lane--;
    if (lane < RANGE_LANES)
        add_box(timeline, lane, "range", range);
}

static void take_state(struct step_timeline *timeline, const struct logged_interval *state)
{
    gpu_time_spread(&timeline->states[0][state->value], SCHED_STATE_COUNT, &timeline->window,
                    state->begin_ns, state->end_ns);
    add_box(timeline, RANGE_LANES, sched_state_keys[state->value], state);
}

static void take_interval(void *context, const struct logged_interval *interval)
{
    struct step_timeline *timeline = context;
    if (interval->type == LOGGED_RANGE) {
        take_range(timeline, interval);
    } else if (interval->type == LOGGED_STATE) {
        if (interval->tid == timeline->tid)
            take_state(timeline, interval);
    } else if (interval->agent != timeline->series->agent && interval->agent != EVENT_UNKNOWN) {
        return;
    } else if (interval->type == LOGGED_WORK) {
        timeline->tid = timeline->tid == EVENT_UNKNOWN ? interval->tid : timeline->tid;
        advance(timeline, interval->begin_ns);
        occupancy_add(&timeline->occupancy, interval->value, interval->begin_ns, interval->end_ns,
                      0);
    } else {
        gpu_time_spread(timeline->waits, 1, &timeline->window, interval->begin_ns,
                        interval->end_ns);
    }
}

/* Colours each slice by the state that had most of it, beneath the boxes of the long states. */
static void underlay_states(struct step_timeline *timeline)
{
    double width = percent_of(gpu_time_slice_ns(&timeline->window),
                              MAX(window_length_ns(&timeline->window), 1));
    for (unsigned slice = 0; slice < GPU_TIME_SLICES; slice++) {
        enum sched_state most = SCHED_none;
        for (enum sched_state state = 0; state < SCHED_STATE_COUNT; state++)
            most = timeline->states[slice][state] > timeline->states[slice][most] ? state : most;
        g_autofree char *box =
            g_strdup_printf("<i class=\"%s\" style=\"left:%.2f%%;width:%.2f%%\"></i>",
                            sched_state_keys[most], slice * width, width + 0.1);
        if (most != SCHED_none)
            g_string_prepend(timeline->lanes[RANGE_LANES], box);
    }
}

static void draw_timeline(const struct step_timeline *timeline, const char *id, uint64_t step_ns,
                          FILE *out)
{
    fprintf(out, "<div class=\"strips\" id=\"%s\">\n", id);
    for (unsigned lane = 0; lane <= RANGE_LANES; lane++) {
        const char *label = lane == RANGE_LANES ? "Linux" : lane ? "" : "Ranges";
        if (timeline->lanes[lane]->len > 0)
            fprintf(out, "<span>%s</span><div class=\"lane\">%s</div><b></b>\n", label,
                    timeline->lanes[lane]->str);
    }
    struct strip strip = {.span = timeline->window};
    strip_add(&strip, timeline->slices, timeline->waits);
    fputs("<span>GPU</span>", out);
    strip_write(&strip, window_length_ns(&timeline->window), out);
    fprintf(out, "<b>%s</b>\n", label_duration(step_ns).text);
    strip_write_axis(window_length_ns(&timeline->window), out);
    fputs("</div>\n", out);
}

static int write_timeline(const struct report *report, const struct step_series *series,
                          unsigned number, const char *id, const char *title, FILE *out,
                          struct error *error)
{
    static const enum logged_type types[] = {LOGGED_WORK, LOGGED_WAIT, LOGGED_RANGE, LOGGED_STATE};
    const struct step *step = step_of(series, number);
    g_autofree struct step_timeline *timeline = g_new0(struct step_timeline, 1);
    timeline->series = series;
    timeline->tid = series->source == STEPS_FROM_RANGE ? series->tid : EVENT_UNKNOWN;
    /* A host that runs far ahead of its GPU would squeeze the step's work into a corner. */
    timeline->window = step->span;
    if (step->span.first_ns <= step->host.first_ns + window_length_ns(&step->span))
        timeline->window.first_ns = MIN(step->span.first_ns, step->host.first_ns);
    for (unsigned lane = 0; lane <= RANGE_LANES; lane++)
        timeline->lanes[lane] = g_string_new(NULL);
    int status = 0;
    for (unsigned i = 0; i < G_N_ELEMENTS(types) && status == 0; i++)
        status = activity_log_read(report->log, series, types[i], timeline->window, take_interval,
                                   timeline, error);
    advance(timeline, timeline->occupancy.work.last_ns);
    underlay_states(timeline);

    g_autofree char *owner = step_series_title(series);
    g_autofree char *safe = html_escape(owner, HTML_NAME);
    fprintf(out, "<h3>%s: step %u of %s</h3>\n", title, number, safe);
    draw_timeline(timeline, id, window_length_ns(&step->span), out);
    occupancy_clear(&timeline->occupancy);
    for (unsigned lane = 0; lane <= RANGE_LANES; lane++)
        g_string_free(timeline->lanes[lane], TRUE);
    return status;
}

/* The outlier that is furthest above its kind's median, or NULL if there is none. */
static const struct slow_step *worst_outlier(const struct step_profile *profile)
{
    for (unsigned i = 0; i < profile->slow->len; i++) {
        const struct slow_step *slow = profile->slow->pdata[i];
        if (!slow->is_warm_up)
            return slow;
    }
    return NULL;
}

int step_charts_write(const struct report *report, FILE *out, struct error *error)
{
    const struct step_profile *profile = steps_profile(report->suite.steps);
    if (!profile->reference || profile->kinds->len == 0)
        return 0;
    const struct step_series *series = choose_series(report);
    g_autofree char *source = steps_describe(report->suite.steps);
    g_autofree char *owner = step_series_title(series);
    g_autofree char *note = g_strdup_printf(
        "Steps found: %s. These are those of %s, in the colours above, with idle time in grey.",
        source, owner);
    fputs("<h2>Steps</h2>\n<p class=\"note\">", out);
    html_text(out, note, HTML_TOOLTIP);
    fputs("</p>\n", out);
    write_bars(series, profile->warm_up, out);

    const struct step_kind *usual = profile->kinds->pdata[0];
    const struct slow_step *slow = worst_outlier(profile);
    const struct step_series *slow_series = slow && slow->series ? slow->series : series;
    unsigned worst = slow ? slow->number : usual->worst_number;
    bool has_kinds = profile->kinds->len > 1;
    if (usual->median_number > series->steps->len || worst > slow_series->steps->len)
        return 0;
    if (write_timeline(report, series, usual->median_number, "median-step",
                       has_kinds ? "The median of the most frequent kind" : "The median", out,
                       error) < 0)
        return -1;
    if (worst == usual->median_number && slow_series == series)
        return 0;
    return write_timeline(report, slow_series, worst, "worst-step",
                          has_kinds && !slow ? "The worst of that kind" : "The worst", out, error);
}
