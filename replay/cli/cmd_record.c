#include "replay/base/print.h"
#include "replay/cli/commands.h"
#include "replay/lttng/foreground.h"
#include "replay/lttng/record.h"

enum {
    OUTPUT,
    LINUX_SOURCE,
    KERNEL,
    USERSPACE,
    PROFILER,
    PROFILER_ARG,
    NO_REPLAY,
};

static const struct option_spec options[] = {
    [OUTPUT] = {"output", 'o', "DIR", "The folder for everything, new or empty."},
    [LINUX_SOURCE] =
        {"linux", 0, "SOURCE",
         "How to record what Linux does with the program's\nthreads: tracepoints, switches, "
         "proc or off.\nDefault: the first that you are allowed."},
    [KERNEL] = {"kernel", 'k', NULL,
                "Record the kernel with lttng-modules, in place of\nthe default source."},
    [USERSPACE] = {"userspace", 'u', "EVENTS",
                   "Record the LTTng-UST events that match, such as\n'my_app:*'. May be repeated."},
    [PROFILER] = {"profiler", 0, "COMMAND",
                  "Run this in place of rocprofv3: rocprof-sys-run, or\na wrapper that takes "
                  "rocprofv3's options. \"none\"\nis for a program that profiles itself."},
    [PROFILER_ARG] = {"profiler-arg", 0, "ARG", "Pass this to the profiler. May be repeated."},
    [NO_REPLAY] = {"no-replay", 0, NULL,
                   "Make no GPU traces. The analyses need none, and\nreplay can make them later."},
};

static int open_driver(struct driver *driver, const char **paths, const void *context,
                       struct error *error)
{
    struct arguments arguments = *(const struct arguments *)context;
    arguments.inputs = paths;
    return input_options_parse(driver, &arguments, error) < 0 ? -1 : open_inputs(driver, error);
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    const char *const *given = arguments->options;
    if (!given[OUTPUT]) {
        error_hint(error, "add -o DIR before the program");
        error_add(error, "record needs --output");
        return EXIT_USAGE;
    }
    if (given[PROFILER_ARG] && g_strcmp0(given[PROFILER], "none") == 0) {
        error_add(error, "--profiler-arg does not go with --profiler none");
        return EXIT_USAGE;
    }
    const char *linux_text = given[LINUX_SOURCE];
    enum source_kind source = linux_text ? source_kind_parse(linux_text) : SOURCE_none;
    if (linux_text && !source_kind_is_collected(source) && !g_str_equal(linux_text, "off")) {
        error_add(error, "--linux is tracepoints, switches, proc or off, not \"%s\"", linux_text);
        return EXIT_USAGE;
    }
    SCOPED_DRIVER(checked);
    if (input_options_parse(&checked, arguments, error) < 0)
        return EXIT_USAGE;
    struct record_options record = {
        .output = given[OUTPUT],
        .program = arguments->rest,
        .profiler = given[PROFILER] ? given[PROFILER] : "rocprofv3",
        .profiler_arguments = arguments_all(arguments, PROFILER_ARG),
        .has_kernel = given[KERNEL],
        .userspace_patterns = arguments_all(arguments, USERSPACE),
        .collects_linux = linux_text ? source != SOURCE_none : !given[KERNEL],
        .linux_source = source,
        .temp_dir = checked.settings.temp_dir,
        .skips_replay = given[NO_REPLAY],
        .open_driver = open_driver,
        .context = arguments,
    };
    struct record_outcome outcome = {0};
    int status = record_run(&record, &outcome, error);
    if (outcome.program_status == 0)
        return status < 0 ? EXIT_FAILED : outcome.is_incomplete ? EXIT_PARTIAL : EXIT_COMPLETE;
    fflush(stdout);
    print_error(error);
    /* The program's status may equal one of ours, so our caller must not interpret it. */
    foreground_exit_like(outcome.program_status);
}

const struct command record_command = {
    .name = "record",
    .summary = "Run a program, and trace its GPU work with the system around it.",
    .rest = "PROGRAM",
    .description =
        "Run a program under rocprofv3 and record what Linux does with its threads, then\n"
        "replay each database on the same clock. DIR/system, DIR/gpu and DIR/profile get\n"
        "the system's traces, the GPU's traces and the databases. Under srun, mpirun or\n"
        "torchrun, give every rank the same DIR.",
    .options = options,
    .option_count = G_N_ELEMENTS(options),
    .shared = &input_options,
    .exit_statuses = "  the program's; if that is 0, or it never ran:\n"
                     "  0  complete\n"
                     "  1  failed\n"
                     "  2  wrong usage\n"
                     "  3  partial: tracing that you asked for is incomplete\n",
    .epilogue = "Example:\n"
                "  srun rocm-lttng record -o run -- python train.py --epochs 1\n"
                "  rocm-lttng idle run",
    .run = run,
};
