#include "replay/lttng/user_session.h"

#include <string.h>

#include "replay/lttng/control.h"
#include "replay/lttng/event_rules.h"
#include "replay/lttng/modules.h"
#include "replay/lttng/preload.h"
#include "replay/lttng/prime_marker.h"
#include "replay/model/event_class.h"

/* Only the first obstacle is kept. */
#define OBSTACLE_IF(session, condition, ...)                                                  \
    ((condition) && !(session)->obstacle.depth ? error_add(&(session)->obstacle, __VA_ARGS__) \
                                               : (void)0)

static int find_session(struct lttng_session *found, const char *name, struct error *error)
{
    g_autofree struct lttng_session *sessions = NULL;
    int count = lttng_list_sessions(&sessions);
    for (int i = 0; i < count; i++) {
        if (strcmp(sessions[i].name, name) != 0)
            continue;
        *found = sessions[i];
        found->extended.ptr = NULL;
        if (found->enabled)
            return 0;
        g_autofree char *quoted = g_shell_quote(name);
        error_hint(error, "start it with: lttng start %s", quoted);
        return fail(error, "the session %s is not recording", name);
    }
    error_hint(error, "see lttng list, or make one with create-session.sh");
    if (count < 0)
        return fail(error, "there is no session %s: %s", name, lttng_strerror(count));
    return fail(error, "there is no session %s", name);
}

static void inspect_settings(struct user_session *session, struct lttng_channel *channel)
{
    int64_t blocking_us = 0;
    lttng_channel_get_blocking_timeout(channel, &blocking_us);
    session->has_finite_timeout |= blocking_us > 0;
    OBSTACLE_IF(session, channel->attr.switch_timer_interval, "its channel %s has a switch timer",
                channel->name);
    OBSTACLE_IF(session, channel->attr.overwrite || blocking_us != -1,
                "its channel %s does not block when it is full", channel->name);
}

/* True if the rule takes any event of ours. */
static bool inspect_rule(struct user_session *session, const struct event_rule *rule)
{
    bool is_ours = false;
    for (unsigned type = 0; type < EVENT_TYPE_COUNT; type++) {
        if (!event_rule_matches(rule, event_classes[type].name))
            continue;
        session->takes[type] = is_ours = true;
        OBSTACLE_IF(session,
                    !g_str_equal(rule->channel, channel_names[event_classes[type].channel]),
                    "its channel %s would catch %s", rule->channel, event_classes[type].name);
    }
    OBSTACLE_IF(session, is_ours && rule->has_log_level,
                "its channel %s chooses events by log level", rule->channel);
    return is_ours;
}

static void inspect_channel(struct user_session *session, struct lttng_channel *channel,
                            const GPtrArray *rules)
{
    bool takes_ours = false;
    bool takes_others = false;
    for (unsigned i = 0; channel->enabled && i < rules->len; i++) {
        const struct event_rule *rule = rules->pdata[i];
        if (g_strcmp0(rule->channel, channel->name) != 0)
            continue;
        takes_ours |= inspect_rule(session, rule);
        /* A rule that is disabled now may have let events in earlier. */
        takes_others |= !g_regex_match_simple(
            "^rocm_(api|gpu|memory|metric|info|analysis):", rule->pattern, 0, 0);
    }
    OBSTACLE_IF(session, takes_ours && takes_others, "other programs can write to its channel %s",
                channel->name);
    if (takes_ours)
        inspect_settings(session, channel);
}

static int inspect_channels(struct user_session *session, struct error *error)
{
    g_autoptr(GPtrArray) rules = event_rules_read(session->session.name, error);
    if (!rules || rules->len == 0)
        return rules ? 0 : -1;
    struct lttng_domain domain = {.type = LTTNG_DOMAIN_UST, .buf_type = LTTNG_BUFFER_PER_UID};
    struct lttng_handle *handle = lttng_create_handle(session->session.name, &domain);
    g_autofree struct lttng_channel *channels = NULL;
    int count = handle ? lttng_list_channels(handle, &channels) : -LTTNG_ERR_NOMEM;
    lttng_destroy_handle(handle);
    for (int i = 0; i < count; i++)
        inspect_channel(session, &channels[i], rules);
    return count < 0 ? fail(error, "%s", lttng_strerror(count)) : 0;
}

static bool rotates(const char *name)
{
    struct lttng_rotation_schedules *schedules = NULL;
    unsigned count = 1;
    if (lttng_session_list_rotation_schedules(name, &schedules) == LTTNG_OK)
        lttng_rotation_schedules_get_count(schedules, &count);
    lttng_rotation_schedules_destroy(schedules);
    return count > 0;
}

static bool takes_any(const struct user_session *session)
{
    return memchr(session->takes, true, sizeof session->takes) != NULL;
}

int user_session_inspect(struct user_session *session, const char *name, struct error *error)
{
    const struct lttng_session *listed = &session->session;
    control_silence_library();
    if (control_check_release(error) < 0 || find_session(&session->session, name, error) < 0)
        return -1;
    OBSTACLE_IF(session, listed->snapshot_mode, "it is a snapshot session");
    OBSTACLE_IF(session, listed->live_timer_interval, "it is a live session");
    OBSTACLE_IF(session, *listed->path != '/', "it does not write to a local folder");
    OBSTACLE_IF(session, rotates(name), "it has a rotation schedule");

    if (inspect_channels(session, error) < 0)
        return fail(error, "cannot read the settings of the session %s", name);
    if (takes_any(session))
        return 0;
    g_autofree char *quoted = g_shell_quote(name);
    error_hint(error, "enable them with: lttng enable-event --userspace --session %s 'rocm_*'",
               quoted);
    return fail(error, "the session %s records no event of rocm-lttng", name);
}

int user_session_check(const struct user_session *session, struct error *error)
{
    struct lttng_session now;
    return find_session(&now, session->session.name, error);
}

const struct user_hooks *user_session_enter(const struct user_session *session, struct error *error)
{
    module_set_variables();
    /* LTTng counts a timeout in these waits, so shorter ones would make it give up early. */
    if (!session->has_finite_timeout)
        rocm_lttng_shorten_waits();
    user_hooks_function *enter =
        (user_hooks_function *)module_load(MODULE_USER_PROVIDERS, USER_HOOKS_SYMBOL, error);
    const struct user_hooks *hooks = enter ? enter() : NULL;
    if (enter && !hooks)
        error_add(error, "LTTNG_UST_CLOCK_PLUGIN is set, and --session needs LTTng's own clock");
    return hooks;
}

void user_session_claim_all_markers(void)
{
    g_autofree struct lttng_session *sessions = NULL;
    int count = lttng_list_sessions(&sessions);
    for (int i = 0; i < count; i++) {
        if (sessions[i].enabled && *sessions[i].path == '/')
            prime_marker_claim(sessions[i].path, &(struct error){0});
    }
}
