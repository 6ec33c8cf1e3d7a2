/* `replay -o`: through a private session. */
#include "replay/cli/watch.h"
#include "replay/commands/commands.h"
#include "replay/commands/replay.h"
#include "replay/session/output.h"
#include "replay/session/session.h"
#include "replay/trace/reference.h"

struct destination {
    struct replay *replay;
    struct reference reference;
    struct output output;
    struct session *session; /* Owned. */
    struct emitter emitter;
};

/* The daemons start while the input is read. */
static int load_and_prepare(struct destination *to, struct error *error)
{
    struct job *loading = job_start(replay_load, to->replay, error);
    if (!loading)
        return -1;
    if (session_prepare(to->session, error) == 0)
        return watch_job(loading, NULL, NULL, error);
    progress_cancel(to->replay->progress);
    job_finish(loading, NULL);
    return -1;
}

static int read_reference(struct destination *to, struct error *error)
{
    const struct replay *replay = to->replay;
    const char *ours = reader_origin(replay->reader)->hostname;
    const char *theirs = to->reference.hostname;
    if (reference_read(&to->reference, replay->align_with, ours, error) < 0)
        return -1;
    if (replay->allow_mismatch || !*ours || !*theirs || g_str_equal(ours, theirs))
        return 0;
    error_hint(error,
               "if they are one machine, as a container and its host are, add --allow-mismatch");
    return fail(error, "it is from the host %s, but %s is from %s", ours, replay->align_with,
                theirs);
}

static int check_overlap(const struct destination *to, struct error *error)
{
    const struct replay_report *report = &to->replay->report;
    const struct reference *reference = &to->reference;
    if (to->replay->allow_mismatch || ((int64_t)report->first_ns <= reference->last_ns &&
                                       (int64_t)report->last_ns >= reference->first_ns))
        return 0;
    error_hint(error,
               "if the machine had been suspended, or the program ran in a time namespace, give "
               "--shift; to go on as it is, add --allow-mismatch");
    return fail(error,
                "their times do not overlap: the run is from %.6f s to %.6f s, and %s from %.6f s "
                "to %.6f s",
                (double)report->first_ns / 1e9, (double)report->last_ns / 1e9,
                to->replay->align_with, (double)reference->first_ns / 1e9,
                (double)reference->last_ns / 1e9);
}

static int choose_clock(struct destination *to, struct error *error)
{
    struct replay *replay = to->replay;
    struct replay_report *report = &replay->report;
    if ((replay->align_with && report->shift.basis != SHIFT_given &&
         shift_infer(&report->shift, &to->reference, report->input, reader_origin(replay->reader),
                     reader_last_ns(replay->reader), error) < 0) ||
        replay_apply_shift(replay, error) < 0)
        return -1;

    const struct origin *origin = reader_origin(replay->reader);
    if (replay->align_with) {
        report->anchor = anchor_of_reference(&to->reference, origin);
        return check_overlap(to, error);
    }
    if (replay->has_start_time)
        return anchor_at(&report->anchor, replay->start_unix_ns, origin, report->first_ns,
                         report->last_ns, error);
    report->anchor = anchor_infer(origin, report->first_ns, report->last_ns);
    return 0;
}

static int fire_events(void *context, struct error *error)
{
    struct destination *to = context;
    const struct event *event;
    unsigned long steps = 0;
    int status;
    while ((status = reader_next(to->replay->reader, &event, error)) > 0) {
        if (!emitter_fire(&to->emitter, event))
            return fail(error, "lttng-sessiond has died or is not recording %s",
                        event_classes[event->type].name);
        if (progress_step(to->replay->progress, &steps, error) < 0)
            return -1;
    }
    return status;
}

static int check_session(void *context, struct error *error)
{
    return session_check(context, error);
}

static int play(struct destination *to, struct error *error)
{
    struct replay_report *report = &to->replay->report;
    if (session_start(to->session, &report->anchor, report->first_ns, report->census->events,
                      &to->emitter, error) < 0)
        return -1;
    to->emitter.shift_ns = report->shift.ns;
    memcpy(report->events, report->census->events, sizeof report->events);
    progress_begin(to->replay->progress, "replaying", census_total_events(report->census));
    struct job *firing = job_start(fire_events, to, error);
    return firing ? watch_job(firing, check_session, to->session, error) : -1;
}

static int make_trace(struct destination *to, struct error *error)
{
    struct replay *replay = to->replay;
    if ((replay->align_with && read_reference(to, error) < 0) ||
        output_open(&to->output, replay->report.output, replay->force, error) < 0)
        return -1;
    replay->temp_dir = choose_temp_dir(replay->temp_dir, to->output.staging, error);
    if (!replay->temp_dir)
        return -1;
    to->session = session_open(to->output.staging, reader_origin(replay->reader)->hostname, error);
    if (!to->session || load_and_prepare(to, error) < 0 || choose_clock(to, error) < 0 ||
        play(to, error) < 0 || session_finish(to->session, &replay->report.discarded, error) < 0 ||
        progress_advance(replay->progress, 0, error) < 0)
        return -1;
    replay->report.hostname = session_hostname(to->session);
    return output_publish(&to->output, error);
}

int replay_into_folder(struct replay *replay, struct error *error)
{
    struct destination to = {.replay = replay};
    int status = make_trace(&to, error);
    session_close(to.session);
    output_close(&to.output);
    return status;
}
