#include "replay/base/print.h"
#include "replay/cli/commands.h"
#include "replay/lttng/foreground.h"
#include "replay/lttng/record.h"

enum {
    OUTPUT,
    KERNEL,
    USERSPACE,
    PROFILER,
    PROFILER_ARG,
};

static const struct option_spec options[] = {
    [OUTPUT] = {"output", 'o', "DIR", "The folder for everything, new or empty."},
    [KERNEL] = {"kernel", 'k', NULL,
                "Record scheduling, system calls, interrupts and the\nGPU driver."},
    [USERSPACE] = {"userspace", 'u', "EVENTS",
                   "Record the LTTng-UST events that match, such as\n'my_app:*'. May be repeated."},
    [PROFILER] = {"profiler", 0, "COMMAND",
                  "Run this in place of rocprofv3: rocprof-sys-run, or\na wrapper that takes "
                  "rocprofv3's options."},
    [PROFILER_ARG] = {"profiler-arg", 0, "ARG", "Pass this to the profiler. May be repeated."},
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
        .open_driver = open_driver,
        .context = arguments,
    };
    int program_status = 0;
    int status = record_run(&record, &program_status, error);
    if (program_status == 0)
        return status < 0 ? EXIT_FAILED : EXIT_COMPLETE;
    fflush(stdout);
    print_error(error);
    /* The program's status may equal one of ours, so our caller must not interpret it. */
    foreground_exit_like(program_status);
}

const struct command record_command = {
    .name = "record",
    .summary = "Run a program, and trace its GPU work with the system around it.",
    .rest = "PROGRAM",
    .description =
        "Run a program under rocprofv3 while LTTng records the kernel and applications, then\n"
        "replay each database on the same clock. DIR/system, DIR/gpu and DIR/profile get\n"
        "the system's traces, the GPU's traces and the databases.",
    .options = options,
    .option_count = G_N_ELEMENTS(options),
    .shared = &input_options,
    .epilogue =
        "Exit status:\n  the program's; if that is 0, or it never ran:\n  0  complete\n  1  "
        "failed\n  2  wrong usage\n"
        "\nExample:\n  rocm-lttng record -o run --kernel -- ./train --epochs 1 && babeltrace2 run",
    .run = run,
};
