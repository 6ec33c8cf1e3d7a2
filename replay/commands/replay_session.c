/* `replay --session`: into a session that the user runs. */
#include "replay/cli/watch.h"
#include "replay/commands/commands.h"
#include "replay/commands/replay.h"
#include "replay/session/machine.h"
#include "replay/session/pacer.h"
#include "replay/session/ticket.h"

struct destination {
    struct replay *replay;
    struct guest guest;
    const struct guest_providers *providers;
    struct pacer pacer;
};

static int refuse_times(const struct destination *to, struct error *error)
{
    error_hint(error, "stop the session, and replay with --align-with and the session's folder");
    return fail(error, "the session %s cannot take events at their original times",
                to->guest.session.name);
}

/* Back-dated events ruin any buffer that was not made for them, whoever owns it. */
static int check_listeners(const struct destination *to, enum event_type type, struct error *error)
{
    if (to->providers->listeners(type) <= to->guest.takes[type])
        return 0;
    error_add(error, "another session, or a trigger, would catch %s", event_classes[type].name);
    return refuse_times(to, error);
}

static int check_times(struct destination *to, struct error *error)
{
    struct replay *replay = to->replay;
    struct replay_report *report = &replay->report;
    struct clock_facts facts = clock_facts_measure();
    if (facts.monotonic_offset_ns)
        return fail(error,
                    "a time namespace moves CLOCK_MONOTONIC here, and maybe not for the daemon");
    if (report->shift.basis != SHIFT_given) {
        if (!anchor_is_this_boot(reader_origin(replay->reader), reader_last_ns(replay->reader)))
            return fail(error, "the run does not seem to be of this host and boot");
        report->shift = (struct shift){SHIFT_this_boot, -clock_facts_lead_ns(&facts, false)};
    }
    if (replay_apply_shift(replay, error) < 0)
        return -1;
    if ((int64_t)report->last_ns > machine_now_ns(CLOCK_MONOTONIC))
        return fail(error, "the run would end in the future");
    return ticket_check(&to->guest, (int64_t)report->first_ns, error);
}

static int claim_for_original_times(struct destination *to, struct error *error)
{
    if (check_times(to, error) < 0)
        return refuse_times(to, error);
    for (enum event_type type = 0; type < EVENT_TYPE_COUNT; type++) {
        if (check_listeners(to, type, error) < 0)
            return -1;
    }
    return ticket_spend(to->guest.session.path, error) < 0 ? refuse_times(to, error) : 0;
}

static int fire_events(void *context, struct error *error)
{
    struct destination *to = context;
    struct replay *replay = to->replay;
    const struct event *event;
    unsigned long steps = 0;
    int status;
    while ((status = reader_next(replay->reader, &event, error)) > 0) {
        enum channel channel = event_classes[event->type].channel;
        if (replay->keeps_times) {
            /* A session may have started since. */
            if (check_listeners(to, event->type, error) < 0)
                return -1;
            to->providers->set_time(event->time + (uint64_t)replay->report.shift.ns);
        } else if (replay->speed > 0 && channel != CHANNEL_info) {
            pacer_await(&to->pacer, event->time);
        }
        if (to->guest.takes[event->type] && to->providers->fire(event))
            replay->report.events[channel]++;
        else
            replay->report.not_enabled++;
        if (progress_step(replay->progress, &steps, error) < 0)
            return -1;
    }
    return status;
}

static int check_session(void *context, struct error *error)
{
    return guest_check(context, error);
}

static int check_registration(const struct destination *to, struct error *error)
{
    for (enum event_type type = 0; type < EVENT_TYPE_COUNT; type++) {
        if (to->guest.takes[type] && to->providers->listeners(type))
            return 0;
    }
    error_hint(error, "see its log levels and tracked processes in lttng list");
    return fail(error, "the session %s takes no event from this process", to->guest.session.name);
}

static int play(struct destination *to, struct error *error)
{
    struct replay *replay = to->replay;
    struct replay_report *report = &replay->report;
    progress_begin(replay->progress, "replaying", census_total_events(report->census));
    struct job *firing = job_start(fire_events, to, error);
    if (!firing || watch_job(firing, check_session, &to->guest, error) < 0 ||
        guest_check(&to->guest, error) < 0)
        return -1;
    report->discarded = to->providers->discarded();
    report->is_paced = to->pacer.count > 0;
    report->median_late_ns = pacer_quantile_ns(&to->pacer, 0.5);
    report->p99_late_ns = pacer_quantile_ns(&to->pacer, 0.99);
    report->worst_late_ns = to->pacer.worst_ns;
    return 0;
}

int replay_into_session(struct replay *replay, struct error *error)
{
    g_autofree struct destination *to = g_new0(struct destination, 1);
    to->replay = replay;
    to->pacer.speed = replay->speed;
    replay->temp_dir = choose_temp_dir(replay->temp_dir, NULL, error);
    if (!replay->temp_dir || guest_inspect(&to->guest, replay->report.session, error) < 0)
        return -1;
    if (replay->keeps_times && to->guest.obstacle.depth) {
        *error = to->guest.obstacle;
        return refuse_times(to, error);
    }
    to->providers = guest_enter(error);
    if (!to->providers || check_registration(to, error) < 0 ||
        watch_run(replay_load, replay, error) < 0)
        return -1;
    if (replay->keeps_times)
        return claim_for_original_times(to, error) < 0 ? -1 : play(to, error);
    guest_spend_all_tickets();
    return replay_apply_shift(replay, error) < 0 ? -1 : play(to, error);
}
