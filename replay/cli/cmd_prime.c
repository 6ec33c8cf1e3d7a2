#include "replay/cli/commands.h"
#include "replay/lttng/prime_marker.h"

static int prime(struct user_session *session, const char *name, struct error *error)
{
    if (user_session_inspect(session, name, error) < 0)
        return -1;
    if (session->obstacle.depth) {
        *error = session->obstacle;
        return -1;
    }
    return user_session_enter(session, error) ? prime_marker_write(session, error) : -1;
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    g_autofree struct user_session *session = g_new0(struct user_session, 1);
    if (prime(session, arguments->operands[0], error) == 0)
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
