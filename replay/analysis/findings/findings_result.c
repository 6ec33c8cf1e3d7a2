/* Writes the findings, and the sentences that open a summary. */
#include "replay/analysis/findings/findings_state.h"
#include "replay/base/numbers.h"
#include "replay/base/print.h"

bool findings_are_complete(const struct findings *findings)
{
    return !findings->is_partial;
}

const GArray *findings_list(const struct findings *findings)
{
    return findings->list;
}

char *findings_headline(const struct findings *findings)
{
    static const char *const words[WORK_KIND_COUNT] = {"compute", "exposed communication", "copies",
                                                       "nothing"};
    const struct step_profile *profile = steps_profile(findings->sources.steps);
    if (!findings->total_ns || gpu_time_splits(findings->sources.gpu_time)->len == 0)
        return g_strdup("");
    GString *text = g_string_new(NULL);
    if (findings->has_steps)
        g_string_printf(text, "In %s%s", label_many(profile->count - profile->warm_up, "step").text,
                        profile->warm_up ? " after the warm-up" : "");
    else
        g_string_assign(text, "From the first GPU work to the last");
    g_string_append_printf(text, " (%s), GPU time went to",
                           label_duration(findings->total_ns / findings->gpus).text);
    for (enum work_kind kind = 0; kind < WORK_KIND_COUNT; kind++) {
        if (percent_of(findings->ns[kind], findings->total_ns) >= 0.05 || kind == WORK_compute)
            g_string_append_printf(text, "%s %s %.1f%%", kind ? "," : ":", words[kind],
                                   percent_of(findings->ns[kind], findings->total_ns));
    }
    g_string_append_c(text, '.');
    if (findings->not_recorded_ns)
        g_string_append_printf(text, "\nThat leaves out %s that the profiler did not record.",
                               label_duration(findings->not_recorded_ns / findings->gpus).text);
    if (findings->outside_ns > findings->total_ns / findings->gpus / 10)
        g_string_append_printf(text, "\nAnother %s lie before or after %s, and are in no finding.",
                               label_duration(findings->outside_ns).text,
                               profile->count - profile->warm_up > 1 ? "those steps" : "that step");
    if (findings->is_partial)
        g_string_append_printf(text,
                               "\nWork that the filters drop counts as nothing for each GPU%s.",
                               findings->has_steps ? ", but not in the steps" : "");
    return g_string_free(text, FALSE);
}

/* Such as "rocm-lttng idle run.db". A long list of inputs is not repeated. */
static char *command_of(const struct findings *findings, const char *name)
{
    const char *const *paths = findings->sources.driver->paths;
    g_autofree char *input = paths[1] ? g_strdup("INPUT...") : print_shell_word(paths[0]);
    return g_strdup_printf("rocm-lttng %s %s", name, input);
}

static void write_for_people(struct result *result, const struct finding *finding, unsigned number,
                             const char *command)
{
    result_line(result, "%u. %s (%.0f%%): %s", number, label_duration(finding->cost_ns).text,
                finding->percent, finding->claim);
    if (*finding->evidence)
        result_line(result, "   %s", finding->evidence);
    result_line(result, "   %s", finding->advice);
    result_line(result, "   Next: %s", command);
}

void findings_write(struct result *result, const struct findings *findings)
{
    static const struct result_column columns[] = {
        {"kind", NULL, COLUMN_TEXT},       {"cost_ns", NULL, COLUMN_DURATION},
        {"percent", NULL, COLUMN_PERCENT}, {"finding", NULL, COLUMN_TEXT},
        {"evidence", NULL, COLUMN_TEXT},   {"advice", NULL, COLUMN_TEXT},
        {"command", NULL, COLUMN_TEXT},
    };
    const GArray *list = findings->list;
    RESULT_SECTION(result, "findings", columns);
    result_heading(result, "Findings%s",
                   findings->is_partial ? ": not looked for, since the filters drop some GPU work"
                   : !list->len         ? ": none"
                   : findings->gpus > 1 ? ", by the time that each cost a GPU on average"
                                        : ", by the time that each cost the GPU");
    for (unsigned i = 0; i < list->len; i++) {
        const struct finding *finding = &g_array_index(list, struct finding, i);
        g_autofree char *command = command_of(findings, finding->subcommand);
        if (result_is_text(result))
            write_for_people(result, finding, i + 1, command);
        else
            RESULT_ROW(result, finding->kind, finding->cost_ns, finding->percent, finding->claim,
                       finding->evidence, finding->advice, command);
    }
    result_end(result);
}
