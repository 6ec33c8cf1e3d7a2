#include "replay/lttng/private_session.h"

#include <glib.h>
#include <inttypes.h>
#include <unistd.h>

#include "replay/base/progress_display.h"
#include "replay/lttng/audit.h"
#include "replay/lttng/control.h"
#include "replay/lttng/daemon.h"
#include "replay/lttng/modules.h"
#include "replay/model/event_class.h"

enum {
    /* A busy channel has 2 MiB of buffers and any other 256 KiB, whatever the number of CPUs. */
    BUSY_EVENTS = 20000,
    BUSY_SUBBUFFERS = 8,
    BUSY_SUBBUFFER_SIZE = 256 << 10,
    QUIET_SUBBUFFERS = 2,
    QUIET_SUBBUFFER_SIZE = 128 << 10,
    FLUSH_POLL_US = 1000,
};

/* LTTng drops an event that does not fit a sub-buffer, even on a blocking channel. */
G_STATIC_ASSERT(EVENT_SIZE_MAX + 4096 <= QUIET_SUBBUFFER_SIZE);

static const struct single_provider replay_providers = {
    REPLAY_TRACE_NAME, .module = MODULE_PROVIDERS, .symbol = FIRE_SYMBOL};

struct session {
    const struct single_provider *provider;
    char *folder; /* Owned. */
    struct daemon daemon;
    struct lttng_handle *handle; /* Owned. */
    void *fire;                  /* The provider module's entry point. */
    uint64_t first_ns;
    uint64_t events[CHANNEL_COUNT];
};

struct session *session_open(const char *folder, const char *hostname, struct error *error)
{
    struct session *session = g_new0(struct session, 1);
    session->folder = g_strdup(folder);
    session->provider = &replay_providers;
    control_silence_library();
    if (daemon_start(&session->daemon, hostname, error) < 0)
        g_clear_pointer(&session, session_close);
    return session;
}

void session_close(struct session *session)
{
    if (!session)
        return;
    daemon_stop(&session->daemon);
    close(session->daemon.watchdog.log);
    lttng_destroy_handle(session->handle);
    g_free(session->folder);
    g_free(session);
}

void session_use_provider(struct session *session, const struct single_provider *provider)
{
    session->provider = provider;
}

/* `code` is liblttng-ctl's: negative on failure. */
static int check_reply(struct session *session, int code, const char *action, struct error *error)
{
    if (code >= 0)
        return 0;
    watchdog_explain(&session->daemon.watchdog, error);
    return fail(error, "lttng-sessiond cannot %s: %s", action, lttng_strerror(code));
}

static int enable_events(struct session *session, enum channel channel)
{
    const struct single_provider *provider = session->provider;
    if (provider->channel)
        return control_enable(session->handle, provider->channel, LTTNG_EVENT_TRACEPOINT,
                              provider->pattern);
    int code = 0;
    for (unsigned type = 0; code >= 0 && type < EVENT_TYPE_COUNT; type++) {
        if (event_classes[type].channel == channel)
            code = control_enable(session->handle, channel_names[channel], LTTNG_EVENT_TRACEPOINT,
                                  event_classes[type].name);
    }
    return code;
}

static int add_channel(struct session *session, enum channel channel, bool is_busy,
                       struct error *error)
{
    struct lttng_channel *settings = lttng_channel_create(&session->handle->domain);
    int code = -LTTNG_ERR_NOMEM;
    if (settings) {
        const char *single = session->provider->channel;
        g_strlcpy(settings->name, single ? single : channel_names[channel], sizeof settings->name);
        settings->enabled = 1;
        settings->attr.overwrite = 0;
        settings->attr.num_subbuf = is_busy ? BUSY_SUBBUFFERS : QUIET_SUBBUFFERS;
        settings->attr.subbuf_size = is_busy ? BUSY_SUBBUFFER_SIZE : QUIET_SUBBUFFER_SIZE;
        /* A timer would flush at a time that is not the replay's. */
        settings->attr.switch_timer_interval = 0;
        settings->attr.read_timer_interval = 0;
        lttng_channel_set_monitor_timer_interval(settings, 0);
        lttng_channel_set_blocking_timeout(settings, -1);
#ifdef HAVE_CHANNEL_ALLOCATION_POLICY
        lttng_channel_set_allocation_policy(settings, LTTNG_CHANNEL_ALLOCATION_POLICY_PER_CHANNEL);
#endif
        code = lttng_enable_channel(session->handle, settings);
        lttng_channel_destroy(settings);
    }
    if (code >= 0)
        code = enable_events(session, channel);
    return check_reply(session, code, "make a channel", error);
}

static int create_session(void *context, struct error *error)
{
    struct session *session = context;
    if (!supervisor_await(session->daemon.supervisor)) {
        watchdog_explain(&session->daemon.watchdog, error);
        return fail(error, "lttng-sessiond did not start");
    }
    if (check_reply(session, control_create(session->provider->trace_name, session->folder),
                    "create a session", error) < 0)
        return -1;
    struct lttng_domain domain = {.type = LTTNG_DOMAIN_UST, .buf_type = LTTNG_BUFFER_PER_UID};
    session->handle = lttng_create_handle(session->provider->trace_name, &domain);
    if (!session->handle)
        return fail(error, "out of memory");
    /* Every trace has this channel, and the first channel starts the consumer. */
    return add_channel(session, CHANNEL_info, session->provider->channel, error);
}

int session_prepare(struct session *session, struct error *error)
{
    return watchdog_call(&session->daemon.watchdog, create_session, session, error);
}

static int start_tracing(void *context, struct error *error)
{
    struct session *session = context;
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (channel != CHANNEL_info && session->events[channel] &&
            add_channel(session, channel, session->events[channel] >= BUSY_EVENTS, error) < 0)
            return -1;
    }
    if (check_reply(session, lttng_start_tracing(session->provider->trace_name),
                    "start the session", error) < 0)
        return -1;
    session->fire = module_load(session->provider->module, session->provider->symbol, error);
    return session->fire ? 0 : -1;
}

int session_start(struct session *session, const struct anchor *anchor, uint64_t first_ns,
                  const uint64_t events[CHANNEL_COUNT], struct emitter *emitter,
                  struct error *error)
{
    /* Each buffer's first packet begins at the time that the clock reads when it is made. */
    struct shared_clock *shared_clock = session->daemon.shared_clock;
    shared_clock->now_ns = session->first_ns = first_ns;
    shared_clock->offset_ns = anchor->offset_ns;
    g_strlcpy(shared_clock->uuid, anchor->uuid, sizeof shared_clock->uuid);
    memcpy(session->events, events, sizeof session->events);
    if (watchdog_call(&session->daemon.watchdog, start_tracing, session, error) < 0)
        return -1;
    *emitter = (struct emitter){&shared_clock->now_ns, (fire_function *)session->fire, 0};
    return 0;
}

static int session_check(void *context, struct error *error)
{
    struct session *session = context;
    bool has_complained = watchdog_explain(&session->daemon.watchdog, error);
    if (!process_is_running(session->daemon.supervisor))
        return fail(error, "lttng-sessiond has died");
    return has_complained ? fail(error, "the tracer has stopped writing") : 0;
}

int session_fire(struct session *session, thread_function *function, void *context,
                 struct error *error)
{
    struct worker_thread *firing = worker_thread_start(function, context, error);
    if (firing && watch_job(firing, session_check, session, error) == 0)
        return 0;
    /* A tracepoint that was not enabled is only a symptom of what the daemon has logged. */
    struct error logged = {0};
    if (error->depth == 1 && !error->is_fatal &&
        watchdog_explain(&session->daemon.watchdog, &logged)) {
        error_add(&logged, "%s", error->causes[0]);
        *error = logged;
    }
    return -1;
}

static int flush(void *context, struct error *error)
{
    struct session *session = context;
    int pending = lttng_stop_tracing_no_wait(session->provider->trace_name);
    while (pending >= 0 && (pending = lttng_data_pending(session->provider->trace_name)) > 0) {
        if (session_check(session, error) < 0)
            return -1;
        g_usleep(FLUSH_POLL_US);
    }
    return check_reply(session, pending, "stop the session", error);
}

int session_finish(struct session *session, struct error *error)
{
    uint64_t discarded = 0;
    if (watchdog_call(&session->daemon.watchdog, flush, session, error) < 0 ||
        check_reply(session, control_count_discarded(session->handle, &discarded),
                    "count discarded events", error) < 0)
        return -1;
    if (discarded)
        return fail(error, "the tracer discarded %" PRIu64 " events", discarded);

    /* Everything is written, so the daemons are killed: an orderly exit takes them a second. */
    daemon_stop(&session->daemon);
    if (audit_trace(session->folder, session->daemon.shared_clock, session->first_ns,
                    session->events, session->provider->channel, error) == 0)
        return 0;
    struct error finding = *error;
    *error = (struct error){0};
    watchdog_explain(&session->daemon.watchdog, error);
    return fail(error, "the trace is not sound: %s", finding.causes[0]);
}
