/* Writes the comparison of two runs, for a terminal, for scripts, or as a web page. */
#include "replay/analysis/diff/diff.h"
#include "replay/base/label.h"
#include "replay/model/kernel_names.h"
#include "replay/render/read_report.h"

static const char *const side_keys[SIDE_COUNT] = {"base", "new"};
const char *const diff_side_titles[SIDE_COUNT] = {"Base", "New"};

static const char *compared_thing(const struct diff *diff)
{
    return diff_side_has_steps(diff->sides) ? "median step" : "whole run";
}

static struct cell noise_cell(const struct time_change *change)
{
    return CELL_IF(!isnan(change->noise_ns), llround(change->noise_ns));
}

/* Such as "8.1% slower (+/- 0.4%)". */
static const char *verdict(struct result *result, const struct diff *diff)
{
    double percent = diff_percent(diff, (double)change_ns(&diff->total));
    double noise = diff_percent(diff, diff->total.noise_ns);
    if (!change_ns(&diff->total))
        return "exactly as long";
    if (!change_is_beyond_noise(&diff->total))
        return result_printf(result, "the same within noise (%+.1f%% +/- %.1f%%)", percent, noise);
    return result_printf(result, "%.1f%% %s%s", fabs(percent), percent > 0 ? "slower" : "faster",
                         isnan(noise) ? " (noise unknown)"
                                      : result_printf(result, " (+/- %.1f%%)", noise));
}

void diff_write_verdict(struct result *result, const struct diff *diff, double limit_percent)
{
    const struct time_change *total = &diff->total;
    result_line(result, "The %s is %s: %s, then %s.", compared_thing(diff), verdict(result, diff),
                label_duration((uint64_t)total->ns[SIDE_BASE]).text,
                label_duration((uint64_t)total->ns[SIDE_NEW]).text);
    const struct time_change *first = diff->changes->len ? diff->changes->pdata[0] : NULL;
    if (first && fabs(diff_percent(diff, (double)change_ns(first))) >= 0.05 &&
        change_is_beyond_noise(first))
        result_line(result, "The largest change is %s %s of %s.",
                    label_duration((uint64_t)ABS(change_ns(first))).text,
                    change_ns(first) > 0 ? "more" : "less",
                    result_take(result, step_part_words(&first->part)));
    bool fails = diff_exceeds(diff, limit_percent);
    if (!isnan(limit_percent))
        result_line(result, "That %s the limit of %g%%.", fails ? "fails" : "passes",
                    limit_percent);
    RESULT_FIELD(result, "compared",
                 diff_side_has_steps(diff->sides) ? "median_step" : "whole_run");
    RESULT_FIELD(result, "change_percent", diff_percent(diff, (double)change_ns(total)));
    RESULT_FIELD(result, "noise_percent", diff_percent(diff, total->noise_ns));
    RESULT_FIELD(result, "base_ns", total->ns[SIDE_BASE]);
    RESULT_FIELD(result, "new_ns", total->ns[SIDE_NEW]);
    RESULT_FIELD(result, "change_ns", change_ns(total));
    RESULT_FIELD(result, "noise_ns", noise_cell(total));
    RESULT_FIELD(result, "fail_above_percent", limit_percent);
    RESULT_FIELD(result, "exceeds_limit", CELL_IF(!isnan(limit_percent), fails));
}

static void write_changes(struct result *result, const struct diff *diff, unsigned top)
{
    static const struct result_column columns[] = {
        {"kind", NULL, COLUMN_TEXT},
        {"name", NULL, COLUMN_TEXT},
        {"change_ns", "Change", COLUMN_DURATION | COLUMN_SIGNED},
        {"noise_ns", "Noise", COLUMN_DURATION},
        {"change_percent", "Of total", COLUMN_PERCENT | COLUMN_SIGNED},
        {"base_ns", "Base", COLUMN_DURATION | COLUMN_MINOR},
        {"new_ns", "New", COLUMN_DURATION | COLUMN_MINOR},
        {"detail", NULL, COLUMN_TEXT},
        {NULL, "What", COLUMN_NAME},
    };
    bool is_for_people = result_is_for_people(result);
    struct time_change rest = {0};
    unsigned shown = 0;
    unsigned left_out = 0;
    RESULT_SECTION(result, "changes", columns);
    for (unsigned i = 0; i < diff->changes->len; i++) {
        const struct time_change *change = diff->changes->pdata[i];
        if (!change_ns(change))
            break;
        /* People are spared what is too small to show, and what is small and may be noise. */
        double percent = fabs(diff_percent(diff, (double)change_ns(change)));
        bool is_negligible =
            is_for_people && top && percent < (change_is_beyond_noise(change) ? 0.05 : 0.5);
        if (is_negligible || (top && shown == top)) {
            rest.ns[SIDE_NEW] += change_ns(change);
            left_out++;
            continue;
        }
        if (shown++ == 0)
            result_heading(result, "Changes in the %s", compared_thing(diff));
        RESULT_ROW(result, step_part_kinds[change->part.kind], change->name, change_ns(change),
                   noise_cell(change), diff_percent(diff, (double)change_ns(change)),
                   change->ns[SIDE_BASE], change->ns[SIDE_NEW],
                   CELL_IF(change->part.cause, change->part.name),
                   CELL_IF(is_for_people,
                           result_printf(result, "%s%s",
                                         result_take(result, step_part_words(&change->part)),
                                         change_is_beyond_noise(change) ? "" : " (within noise)")));
    }
    if (left_out && shown)
        RESULT_ROW(result, NO_CELL, NO_CELL, change_ns(&rest), NO_CELL,
                   diff_percent(diff, (double)change_ns(&rest)), NO_CELL, NO_CELL, NO_CELL,
                   result_printf(result, "(%s more)", label_count(left_out).text));
    result_end(result);
}

static void write_kernels(struct result *result, const struct diff *diff, unsigned top)
{
    static const struct result_column columns[] = {
        {"change", "Change", COLUMN_TEXT},
        {"base", "Base", COLUMN_TEXT},
        {"new", "New", COLUMN_TEXT},
        {"total_ns", "Time in run", COLUMN_DURATION | COLUMN_MINOR},
        {"name", "Kernel", COLUMN_NAME},
    };
    unsigned count = top ? MIN(top, diff->kernels->len) : diff->kernels->len;
    if (count > 0)
        result_heading(result, "Kernels that appeared, vanished or are launched differently");
    RESULT_SECTION(result, "kernels", columns);
    for (unsigned i = 0; i < count; i++) {
        const struct kernel_change *change = &g_array_index(diff->kernels, struct kernel_change, i);
        const char *name = change->kernel->name;
        RESULT_ROW(result, change->change, change->values[SIDE_BASE], change->values[SIDE_NEW],
                   change->kernel->total_ns,
                   result_format(result) == OUTPUT_JSON
                       ? name
                       : result_take(result, kernel_name_brief(name)));
    }
    result_end(result);
    if (count < diff->kernels->len)
        result_line(result, "(%s more)", label_count(diff->kernels->len - count).text);
}

/* Only the most frequent kind is compared, so the others are shown: a prefill may have changed. */
static void describe_side(struct result *result, const struct diff *diff, unsigned index)
{
    const struct diff_side *side = &diff->sides[index];
    const struct step_profile *profile = steps_profile(side->steps);
    if (!diff_side_has_steps(side)) {
        result_line(result, "%s: %s, from its first GPU work to its last.", diff_side_titles[index],
                    side->driver.paths[0]);
        return;
    }
    g_autoptr(GString) others = g_string_new(NULL);
    if (profile->warm_up)
        g_string_append_printf(others, "; %u of warm-up", profile->warm_up);
    for (unsigned i = 0; i < profile->kinds->len; i++) {
        const struct step_kind *kind = profile->kinds->pdata[i];
        if (kind == diff->kinds[index])
            continue;
        g_string_append_printf(others, "; %u of another kind, with a median of %s",
                               kind->numbers->len, label_duration(kind->median_ns).text);
    }
    result_line(result, "%s: %s. Steps: %s.", diff_side_titles[index], side->driver.paths[0],
                result_take(result, steps_describe(side->steps)));
    if (others->len)
        result_line(result, "  Not compared:%s.", others->str + 1);
}

void diff_write_details(struct result *result, const struct diff *diff, unsigned top)
{
    static const struct result_column warning_columns[] = {{"kind", NULL, COLUMN_TEXT},
                                                           {"message", NULL, COLUMN_TEXT}};
    result_choose_csv(result, "changes");
    write_changes(result, diff, top);
    write_kernels(result, diff, top);
    RESULT_SECTION(result, "warnings", warning_columns);
    for (unsigned i = 0; i < diff->warning_count; i++)
        RESULT_ROW(result, diff->warnings[i].kind, diff->warnings[i].message);
    result_end(result);
    result_heading(result, "Runs");
    for (unsigned index = 0; index < SIDE_COUNT; index++) {
        const struct diff_side *side = &diff->sides[index];
        describe_side(result, diff, index);
        if (result_format(result) != OUTPUT_JSON)
            continue;
        result_object(result, side_keys[index]);
        read_report_begin(result, &side->driver, NULL);
        if (diff_side_has_steps(side))
            steps_write_summary(result, side->steps, 0);
        result_end(result);
    }
}
