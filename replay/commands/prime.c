#include "replay/commands/commands.h"
#include "replay/session/ticket.h"

static int prime(struct guest *guest, const char *name, struct error *error)
{
    if (guest_inspect(guest, name, error) < 0)
        return -1;
    if (guest->obstacle.depth) {
        *error = guest->obstacle;
        return -1;
    }
    return guest_enter(guest, error) ? ticket_issue(guest, error) : -1;
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    g_autofree struct guest *guest = g_new0(struct guest, 1);
    if (prime(guest, arguments->operands[0], error) == 0)
        return EXIT_COMPLETE;
    error_add(error, "cannot prime %s", arguments->operands[0]);
    return EXIT_FAILED;
}

const struct command prime_command = {
    .name = "prime",
    .summary = "Ready a new session for replay --clock original.",
    .operands = {"SESSION"},
    .description =
        "Make the buffers of a session that has just been started, and note the time in\n"
        "its folder. Run it before the profiler, and before any replay into the session.",
    .epilogue = "create-session.sh does this for you.",
    .run = run,
};
