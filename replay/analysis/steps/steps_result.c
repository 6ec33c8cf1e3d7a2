/* Writes the section `steps`, and the summary of the job's steps. */
#include <math.h>

#include "replay/analysis/steps/step_state.h"
#include "replay/base/label.h"
#include "replay/base/numbers.h"
#include "replay/model/kernel_names.h"
#include "replay/render/text_width.h"

enum {
    NUMBER_RANGES_SHOWN = 4,
    WARM_UP_SHOWN = 2,
};

const char *const step_part_kinds[WORK_KIND_COUNT] = {"kernel", "communication", "copy", "idle"};

char *step_series_title(const struct step_series *series)
{
    if (series->rank != EVENT_UNKNOWN)
        return g_strdup_printf("rank %d", series->rank);
    if (g_str_equal(series->node->name, "unknown"))
        return g_strdup_printf("process %d (GPU %d)", series->pid, series->agent);
    return g_strdup_printf("process %d (%s, GPU %d)", series->pid, series->node->name,
                           series->agent);
}

char *step_source_words(const struct step_series *series)
{
    g_autofree char *range = series->range ? text_shorten_name(series->range) : NULL;
    GString *words = g_string_new("from the repeating sequence of kernels");
    if (range)
        g_string_printf(words, "from the range \"%s\"", range);
    if (series->repeats > 1)
        g_string_append_printf(words, ", %u repetitions to a step", series->repeats);
    return g_string_free(words, FALSE);
}

char *step_part_name(const struct step_part *part)
{
    if (part->cause || !part->name)
        return g_strdup(part->cause);
    return part->kind == WORK_nothing ? g_strdup(part->name) : kernel_name_whole(part->name);
}

char *step_part_words(const struct step_part *part)
{
    const char *whole = part->name ? part->name : "";
    g_autofree char *brief =
        part->kind == WORK_nothing ? g_strdup(whole) : kernel_name_brief(whole);
    g_autofree char *name = text_shorten_name(brief);
    if (part->kind != WORK_nothing)
        return g_strdup_printf("%s %s", step_part_kinds[part->kind], name);
    if (!part->cause)
        return g_strdup_printf("idle within \"%s\"", name);
    if (part->cause == idle_kind_keys[IDLE_call])
        return g_strdup_printf("idle in the call %s", name);
    if (part->cause == idle_kind_keys[IDLE_unknown])
        return g_strdup("idle, for a cause that is unknown");
    enum idle_kind kind = 0;
    while (part->cause != idle_kind_keys[kind])
        kind++;
    return g_strdup_printf("idle: %s%s%s", idle_kind_words[kind], *name ? ", " : "", name);
}

/* Such as "1-2, 7, ...". */
static char *list_numbers(const GArray *list, unsigned most_ranges)
{
    const unsigned *numbers = (const void *)list->data;
    GString *text = g_string_new(NULL);
    for (unsigned i = 0, ranges = 0; i < list->len; i++, ranges++) {
        if (ranges == most_ranges)
            return g_string_free(g_string_append(text, ", ..."), FALSE);
        g_string_append_printf(text, "%s%u", i ? ", " : "", numbers[i]);
        unsigned first = i;
        while (i + 1 < list->len && numbers[i + 1] == numbers[i] + 1)
            i++;
        if (i > first)
            g_string_append_printf(text, "-%u", numbers[i]);
    }
    return g_string_free(text, FALSE);
}

static void write_kinds(struct result *result, const struct step_profile *profile)
{
    static const struct result_column columns[] = {
        {"numbers", "Steps", COLUMN_TEXT},
        {"count", "Count", COLUMN_COUNT},
        {"median_ns", "Median", COLUMN_DURATION},
        {"min_ns", "Min", COLUMN_DURATION},
        {"max_ns", "Max", COLUMN_DURATION},
        {"compute_percent", "Compute", COLUMN_PERCENT},
        {"communication_percent", "Communication", COLUMN_PERCENT},
        {"copy_percent", "Copy", COLUMN_PERCENT},
        {"nothing_percent", "Idle", COLUMN_PERCENT},
    };
    RESULT_SECTION(result, "step_kinds", columns);
    for (unsigned i = 0; i < profile->kinds->len; i++) {
        const struct step_kind *kind = profile->kinds->pdata[i];
        const uint64_t *ns = kind->ns;
        double percent_ns = ((double)ns[0] + (double)ns[1] + (double)ns[2] + (double)ns[3]) / 100;
        unsigned ranges = result_format(result) == OUTPUT_JSON ? UINT_MAX : NUMBER_RANGES_SHOWN;
        RESULT_ROW(result, result_take(result, list_numbers(kind->numbers, ranges)),
                   kind->numbers->len, kind->median_ns, kind->min_ns, kind->max_ns,
                   (double)ns[WORK_compute] / percent_ns,
                   (double)ns[WORK_communication] / percent_ns, (double)ns[WORK_copy] / percent_ns,
                   (double)ns[WORK_nothing] / percent_ns);
    }
    result_end(result);
}

static void describe_slow_step(struct result *result, const struct slow_step *slow)
{
    g_autofree char *title = step_series_title(slow->series);
    result_line(result, "%s %u took %s, %s over the median%s%s%s",
                slow->is_warm_up ? "Warm-up: step" : "Outlier: step", slow->number,
                label_duration(slow->duration_ns).text, label_duration(slow->excess_ns).text,
                slow->is_late_rank ? ". The others waited for " : "",
                slow->is_late_rank ? title : "", slow->more->len ? ":" : ".");
    for (unsigned i = 0; i < slow->more->len; i++) {
        const struct step_part *part = &g_array_index(slow->more, struct step_part, i);
        result_line(result, "%12s  %s",
                    result_printf(result, "+%s", label_duration((uint64_t)fmax(part->ns, 0)).text),
                    result_take(result, step_part_words(part)));
    }
}

static void write_slow_steps(struct result *result, const struct step_profile *profile,
                             unsigned top)
{
    static const struct result_column columns[] = {
        {"number", NULL, COLUMN_ID},
        {"is_warm_up", NULL, COLUMN_TEXT},
        {"duration_ns", NULL, COLUMN_DURATION},
        {"excess_ns", NULL, COLUMN_DURATION},
        {"node", NULL, COLUMN_TEXT},
        {"pid", NULL, COLUMN_ID},
        {"late_rank", NULL, COLUMN_ID},
    };
    static const struct result_column part_columns[] = {{"kind", NULL, COLUMN_TEXT},
                                                        {"name", NULL, COLUMN_TEXT},
                                                        {"excess_ns", NULL, COLUMN_DURATION}};
    unsigned outliers = 0;
    RESULT_SECTION(result, "slow_steps", columns);
    for (unsigned i = 0; i < profile->slow->len && (!top || outliers < top); i++) {
        const struct slow_step *slow = profile->slow->pdata[i];
        const struct step_series *series = slow->series;
        outliers += !slow->is_warm_up;
        if (!slow->is_warm_up || i < WARM_UP_SHOWN)
            describe_slow_step(result, slow);
        RESULT_ROW(result, slow->number, slow->is_warm_up, slow->duration_ns, slow->excess_ns,
                   series->node->name, series->pid,
                   CELL_IF(slow->is_late_rank && series->rank != EVENT_UNKNOWN, series->rank));
        RESULT_SECTION(result, "more_of", part_columns);
        for (unsigned at = 0; at < slow->more->len; at++) {
            const struct step_part *part = &g_array_index(slow->more, struct step_part, at);
            RESULT_ROW(result, step_part_kinds[part->kind],
                       result_take(result, step_part_name(part)), llround(part->ns));
        }
        result_end(result);
    }
    result_end(result);
    if (outliers < profile->outliers)
        result_line(result, "Further outliers: %s.",
                    label_count(profile->outliers - outliers).text);
}

static int compare_ranks(const void *left, const void *right)
{
    uint32_t a = (uint32_t)(*(const struct step_series *const *)left)->rank;
    uint32_t b = (uint32_t)(*(const struct step_series *const *)right)->rank;
    return ORDER(a, b);
}

static void write_rows(struct result *result, const struct steps *steps, bool lists_rows)
{
    static const struct result_column columns[] = {
        {"node", NULL, COLUMN_TEXT},
        {"run", NULL, COLUMN_ID},
        {"rank", "Rank", COLUMN_ID},
        {"pid", "PID", COLUMN_ID},
        {"agent", "GPU", COLUMN_ID},
        {"number", "Step", COLUMN_ID},
        {"kind", NULL, COLUMN_ID},
        {"is_warm_up", NULL, COLUMN_TEXT},
        {"begin_ns", "Begin (ns)", COLUMN_TIME},
        {"end_ns", NULL, COLUMN_TIME},
        {"duration_ns", "Took", COLUMN_DURATION},
        {"compute_ns", "Compute", COLUMN_DURATION},
        {"communication_ns", "Communication", COLUMN_DURATION},
        {"copy_ns", "Copy", COLUMN_DURATION},
        {"nothing_ns", "Idle", COLUMN_DURATION},
        {"kernels", "Kernels", COLUMN_COUNT},
    };
    if (!lists_rows && result_is_for_people(result))
        return;
    if (steps->profile.reference)
        result_blank_line(result);
    g_autoptr(GPtrArray) by_rank = g_ptr_array_new();
    g_ptr_array_extend(by_rank, steps->series, NULL, NULL);
    g_ptr_array_sort(by_rank, compare_ranks);
    RESULT_SECTION(result, "steps", columns);
    for (unsigned i = 0; i < by_rank->len; i++) {
        const struct step_series *series = by_rank->pdata[i];
        for (unsigned index = 0; index < series->steps->len; index++) {
            const struct step *step = step_at(series, index);
            if (step->is_selected)
                RESULT_ROW(result, series->node->name, series->run, cell_of_id(series->rank),
                           series->pid, series->agent, index + 1, step->kind + 1,
                           (bool)(index < steps->profile.warm_up), step->span.first_ns,
                           step->span.last_ns, step_length(step), step->ns[WORK_compute],
                           step->ns[WORK_communication], step->ns[WORK_copy],
                           step->ns[WORK_nothing], step->kernels);
        }
    }
    result_end(result);
}

char *steps_describe(const struct steps *steps)
{
    const struct step_profile *profile = &steps->profile;
    if (profile->reference && profile->reference->source) {
        g_autofree char *source = step_source_words(profile->reference);
        g_autofree char *gpus = g_strdup_printf(" on each of %u GPUs", profile->series_count);
        return g_strdup_printf("%s%s, %s", label_count(profile->count).text,
                               profile->series_count > 1 ? gpus : "", source);
    }
    for (unsigned i = 0; i < steps->series->len; i++) {
        if (((const struct step_series *)steps->series->pdata[i])->source)
            return g_strdup("none within the filters");
    }
    if (steps->series->len == 0)
        return g_strdup("none, with no kernel or copy");
    if (steps->settings.range)
        return g_strdup_printf("none, as no process with GPU work has a range \"%s\"",
                               steps->settings.range);
    return g_strdup("none, as no range and no sequence of kernels repeats; --step names a range");
}

void steps_write_summary(struct result *result, const struct steps *steps, unsigned top)
{
    static const char *const sources[] = {NULL, "range", "kernels"};
    const struct step_profile *profile = &steps->profile;
    const struct step_series *reference = profile->reference;
    result_heading(result, "Steps: %s", result_take(result, steps_describe(steps)));
    result_object(result, "step_summary");
    RESULT_FIELD(result, "source", sources[reference ? reference->source : STEPS_NONE]);
    RESULT_FIELD(result, "range", reference ? reference->range : NULL);
    RESULT_FIELD(result, "count", profile->count);
    RESULT_FIELD(result, "warm_up_count", profile->warm_up);
    RESULT_FIELD(result, "outlier_count", profile->outliers);
    result_end(result);
    if (result_format(result) != OUTPUT_CSV) {
        write_kinds(result, profile);
        write_slow_steps(result, profile, top);
    }
}

void steps_write(struct result *result, const struct steps *steps, unsigned top, bool lists_rows)
{
    steps_write_summary(result, steps, top);
    write_rows(result, steps, lists_rows);
}
