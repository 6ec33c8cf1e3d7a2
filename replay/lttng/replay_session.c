/* Replays into a session that the user runs, at the present time or at the original times. */
#include "replay/base/progress_display.h"
#include "replay/clock/machine.h"
#include "replay/lttng/prime_marker.h"
#include "replay/lttng/replay.h"

struct session_replay {
    struct replay *replay;
    struct reader *reader; /* Owned. */
    struct clock_plan clock;
    struct replayed_trace *trace;
    struct user_session session;
    const struct user_hooks *hooks;
};

static int refuse_times(const struct session_replay *to, struct error *error)
{
    error_hint(error, "stop the session, and replay with --align-with and the session's folder; or "
                      "make the next session with create-session.sh, before the profiler runs");
    return fail(error, "the session %s cannot take events at their original times",
                to->session.session.name);
}

/* Back-dated events ruin any buffer that was not made for them, whoever owns it. */
static int check_listeners(const struct session_replay *to, enum event_type type,
                           struct error *error)
{
    if (to->hooks->listeners(type) <= to->session.takes[type])
        return 0;
    error_add(error, "another session, or a trigger, would catch %s", event_classes[type].name);
    return refuse_times(to, error);
}

/* Decides the shift that takes the run's times to LTTng's clock. Call it before the load. */
static void choose_shift(struct session_replay *to)
{
    const struct node *node = reader_node(to->reader);
    struct clock_facts facts = clock_facts_measure();
    struct shift *shift = &to->clock.shift;
    if (clock_option_get(&to->replay->clock_options, CLOCK_OPTION_shift, node, &shift->ns))
        shift->basis = SHIFT_given;
    else if (node->origin.is_wall_clock)
        *shift = (struct shift){SHIFT_wall_clock, machine_at_boot_ns(CLOCK_MONOTONIC) -
                                                      machine_at_boot_ns(CLOCK_REALTIME)};
    else if (node->origin.is_monotonic)
        *shift = (struct shift){SHIFT_same_clock, 0};
    else
        *shift = (struct shift){SHIFT_this_boot, -clock_facts_lead_ns(&facts, false)};
    clock_plan_configure_reader(&to->clock, to->reader);
}

static int check_times(struct session_replay *to, struct error *error)
{
    if (clock_facts_measure().monotonic_offset_ns)
        return fail(error,
                    "a time namespace moves CLOCK_MONOTONIC here, and maybe not for the daemon");
    if (to->clock.shift.basis != SHIFT_given && to->clock.shift.basis != SHIFT_wall_clock &&
        !anchor_is_this_boot(&reader_node(to->reader)->origin, reader_extent(to->reader).last_ns))
        return fail(error, "the run does not seem to be of this host and boot");
    if (clock_plan_check_shift(&to->clock, to->reader, error) < 0)
        return -1;
    struct window span = clock_plan_shifted(&to->clock, reader_span(to->reader));
    if ((int64_t)span.last_ns > machine_now_ns(CLOCK_MONOTONIC))
        return fail(error, "the run would end in the future");
    return prime_marker_check(&to->session, (int64_t)span.first_ns, error);
}

static int claim_for_original_times(struct session_replay *to, struct error *error)
{
    if (check_times(to, error) < 0)
        return refuse_times(to, error);
    for (enum event_type type = 0; type < EVENT_TYPE_COUNT; type++) {
        if (check_listeners(to, type, error) < 0)
            return -1;
    }
    return prime_marker_claim(to->session.session.path, error) < 0 ? refuse_times(to, error) : 0;
}

static int fire_events(void *context, struct error *error)
{
    struct session_replay *to = context;
    struct replay *replay = to->replay;
    const struct event *event;
    int status;
    while ((status = reader_next(to->reader, &event, error)) > 0) {
        enum channel channel = event_classes[event->type].channel;
        if (replay->keeps_times) {
            /* A session may have started since. */
            if (check_listeners(to, event->type, error) < 0)
                return -1;
            to->hooks->set_time(event->time + (uint64_t)to->clock.shift.ns);
        } else if (replay->pacer.speed > 0 && channel != CHANNEL_info) {
            pacer_await(&replay->pacer, event->time);
        }
        if (to->session.takes[event->type] && to->hooks->fire(event))
            to->trace->events[channel]++;
        else
            replay->not_enabled++;
    }
    return status;
}

static int check_session(void *context, struct error *error)
{
    return user_session_check(context, error);
}

static int check_registration(const struct session_replay *to, struct error *error)
{
    for (enum event_type type = 0; type < EVENT_TYPE_COUNT; type++) {
        if (to->session.takes[type] && to->hooks->listeners(type))
            return 0;
    }
    error_hint(error, "see its log levels and tracked processes in lttng list");
    return fail(error, "the session %s takes no event from this process", to->session.session.name);
}

static int fire_all(struct session_replay *to, struct error *error)
{
    struct replay *replay = to->replay;
    driver_count(&replay->driver, to->reader);
    to->trace = replay_add_trace(replay, to->reader, &to->clock);
    progress_begin(replay->driver.settings.progress, "replaying",
                   read_stats_total_events(reader_stats(to->reader)));
    struct worker_thread *firing = worker_thread_start(fire_events, to, error);
    if (!firing || watch_job(firing, check_session, &to->session, error) < 0 ||
        user_session_check(&to->session, error) < 0)
        return -1;
    replay->discarded = to->hooks->discarded();
    return 0;
}

static int load(void *context, struct error *error)
{
    struct session_replay *to = context;
    struct driver *driver = &to->replay->driver;
    int status = driver_load(driver, to->reader, error);
    return status == 0 ? driver_check_filter(driver, error) : MIN(status, 0);
}

static int enter_and_fire(struct session_replay *to, struct error *error)
{
    struct replay *replay = to->replay;
    if (user_session_inspect(&to->session, replay->session, error) < 0)
        return -1;
    if (replay->keeps_times && to->session.obstacle.depth) {
        *error = to->session.obstacle;
        return refuse_times(to, error);
    }
    if (replay->keeps_times)
        choose_shift(to);
    replay->is_snapshot = to->session.session.snapshot_mode;
    to->hooks = user_session_enter(&to->session, error);
    if (!to->hooks || check_registration(to, error) < 0 || replay_explain(replay, error) < 0 ||
        watch_run(load, to, error) < 0)
        return -1;
    if (!replay->keeps_times)
        user_session_claim_all_markers();
    else if (claim_for_original_times(to, error) < 0)
        return -1;
    return fire_all(to, error);
}

int replay_into_session(struct replay *replay, struct error *error)
{
    const GPtrArray *nodes = replay->driver.inputs->nodes;
    if (nodes->len > 1) {
        error_hint(error, "give the inputs of one node, or write a trace for each with -o");
        return fail(error, "a session has one clock, and the inputs are from %u nodes", nodes->len);
    }
    g_autofree struct session_replay *to = g_new0(struct session_replay, 1);
    to->replay = replay;
    to->reader = reader_open(nodes->pdata[0], &replay->driver.settings);
    int status = enter_and_fire(to, error);
    reader_close(to->reader);
    return status;
}
