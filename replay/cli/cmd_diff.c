#include "replay/analysis/diff/diff.h"
#include "replay/base/print.h"
#include "replay/cli/commands.h"
#include "replay/cli/output_option.h"

enum {
    FAIL_ABOVE,
    OUTPUT,
    FORCE,
};

static const struct option_spec options[] = {
    [FAIL_ABOVE] =
        {"fail-above", 0, "PERCENT",
         "Exit with 4 if NEW is slower by more than this,\nsuch as 5%, and beyond noise."},
    [OUTPUT] = {"output", 'o', "FILE", "Also write the comparison as a web page."},
    [FORCE] = FORCE_FILE_OPTION,
};

struct comparison {
    const struct arguments *arguments;
    const char *paths[SIDE_COUNT][2]; /* Each ends with a NULL. */
    struct diff_side sides[SIDE_COUNT];
    struct diff diff;
    struct output_file *page;
};

static void comparison_clear(struct comparison *comparison)
{
    output_file_close(comparison->page);
    diff_clear(&comparison->diff);
    for (unsigned side = 0; side < SIDE_COUNT; side++)
        diff_side_clear(&comparison->sides[side]);
}

static int parse_limit(const char *text, double *percent, struct error *error)
{
    *percent = text ? g_ascii_strtod(text, NULL) : NAN;
    if (!text ||
        g_regex_match_simple("^([0-9]{1,9}(\\.[0-9]*)?|\\.[0-9]+)%?$", text, G_REGEX_RAW, 0))
        return 0;
    return fail(error, "--fail-above needs a percentage such as 5%%, not \"%s\"", text);
}

static int parse_side(struct comparison *comparison, unsigned side, struct error *error)
{
    struct arguments own = *comparison->arguments;
    own.inputs = comparison->paths[side];
    own.inputs[0] = own.operands[side];
    return input_options_parse(&comparison->sides[side].driver, &own, error);
}

static int read_side(struct comparison *comparison, unsigned index, bool is_whole,
                     struct error *error)
{
    struct diff_side *side = &comparison->sides[index];
    if (open_inputs(&side->driver, error) < 0 ||
        (comparison->page && output_spare_inputs(comparison->page, &side->driver, error) < 0))
        return -1;
    struct analysis analyses[DIFF_ANALYSES];
    unsigned count = diff_side_prepare(side, is_whole, analyses);
    if (run_analyses(&side->driver, analyses, count, error) < 0)
        return -1;
    if (!side->driver.filter.step_name || is_whole || diff_side_has_steps(side))
        return 0;
    error_add(error, "%s has no step from the range \"%s\"", side->driver.paths[0],
              side->driver.filter.step_name);
    return fail(error, "there is nothing to compare");
}

static int compare(struct comparison *comparison, struct error *error)
{
    struct diff_side *sides = comparison->sides;
    if (read_side(comparison, SIDE_BASE, false, error) < 0 ||
        read_side(comparison, SIDE_NEW, false, error) < 0)
        return -1;
    /* A step cannot be compared with a whole run, so the run that has steps is read again. */
    unsigned stepped = diff_side_has_steps(&sides[SIDE_NEW]);
    if (diff_side_has_steps(&sides[SIDE_BASE]) != stepped &&
        steps_profile(sides[!stepped].steps)->reference) {
        print_warning("only %s has steps, so the whole runs are compared",
                      comparison->paths[stepped][0]);
        diff_side_clear(&sides[stepped]);
        if (parse_side(comparison, stepped, error) < 0 ||
            read_side(comparison, stepped, true, error) < 0)
            return -1;
    }
    return diff_compare(&comparison->diff, sides, error);
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    const char *const *given = arguments->options;
    struct result *result = arguments->result;
    struct comparison comparison
        __attribute__((cleanup(comparison_clear))) = {.arguments = arguments};
    double limit_percent;
    if (parse_limit(given[FAIL_ABOVE], &limit_percent, error) < 0 ||
        parse_side(&comparison, SIDE_BASE, error) < 0 ||
        parse_side(&comparison, SIDE_NEW, error) < 0 ||
        (given[OUTPUT] && one_file_check(&(struct one_file){"diff", "HTML page", ".html"},
                                         given[OUTPUT], result_format(result), NULL, error) < 0))
        return EXIT_USAGE;
    if ((given[OUTPUT] &&
         !(comparison.page = output_file_open(given[OUTPUT], given[FORCE], NULL, error))) ||
        compare(&comparison, error) < 0)
        return EXIT_FAILED;
    if (comparison.page) {
        diff_write_page(output_file_stream(comparison.page), &comparison.diff, limit_percent);
        if (output_file_commit(comparison.page, error) < 0)
            return EXIT_FAILED;
        if (output_file_is_stdout(comparison.page))
            result_mute_text(result);
    }
    const struct driver *base = &comparison.sides[SIDE_BASE].driver;
    const struct driver *new = &comparison.sides[SIDE_NEW].driver;
    bool is_partial = input_exit_status(base) || input_exit_status(new);
    result_status(result, is_partial ? "partial" : "complete");
    diff_write_verdict(result, &comparison.diff, limit_percent);
    diff_write_details(result, &comparison.diff, arguments->top);
    for (unsigned i = 0; i < comparison.diff.warning_count; i++)
        print_warning("%s", comparison.diff.warnings[i].message);
    read_report_end(result, base, false);
    read_report_end(result, new, false);
    return diff_exceeds(&comparison.diff, limit_percent) ? EXIT_SLOWER
           : is_partial                                  ? EXIT_PARTIAL
                                                         : EXIT_COMPLETE;
}

#define SLOWER_HELP "  4  NEW is slower than --fail-above allows\n"

const struct command diff_command = {
    .name = "diff",
    .summary = "Say whether a change helped, and where.",
    .operands = {"BASE", "NEW"},
    .description =
        "Compare the median steps of two runs, each a file or a folder of any format, or\n"
        "the whole runs if they have no steps. Divide the change among kernels, exposed\n"
        "communication, copies and causes of idle time.",
    .options = options,
    .option_count = G_N_ELEMENTS(options),
    .output = PRINTS_RESULT,
    .top = {"How many changes to show, or 0 for all. Default:\n10, or all in JSON and CSV.", 10, 0},
    .shared = &input_options,
    .exit_statuses = EXIT_STATUS_HELP("failed, or there is nothing to compare") SLOWER_HELP,
    .epilogue = "Example:\n"
                "  rocm-lttng diff before/ after/ --fail-above 5%",
    .run = run,
};
