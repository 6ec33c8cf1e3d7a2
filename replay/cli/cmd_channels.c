#include <stdio.h>

#include "replay/cli/commands.h"
#include "replay/lttng/system_session.h"

enum {
    KERNEL
};

static const struct option_spec options[] = {
    [KERNEL] = {"kernel", 'k', NULL, "Print the kernel events that `record` enables instead."},
};

static enum exit_status run(const struct arguments *arguments, struct error *error G_GNUC_UNUSED)
{
    if (arguments->options[KERNEL]) {
        g_autofree char *events = g_strjoinv(",", (char **)system_kernel_events);
        puts(events);
        return EXIT_COMPLETE;
    }
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
        const char *before = " ";
        fputs(channel_names[channel], stdout);
        for (unsigned type = 0; type < EVENT_TYPE_COUNT; type++) {
            if (event_classes[type].channel == channel) {
                printf("%s%s", before, event_classes[type].name);
                before = ",";
            }
        }
        putchar('\n');
    }
    return EXIT_COMPLETE;
}

const struct command channels_command = {
    .name = "channels",
    .summary = "List the channels and their events, for scripts.",
    .description = "Print a line for each channel: its name, a space, and its events with commas\n"
                   "between them, as `lttng enable-event` takes them.",
    .options = options,
    .option_count = G_N_ELEMENTS(options),
    .epilogue = "The scripts that make sessions use this.",
    .run = run,
};
