/*
 * The entry point of the second provider module, for sessions that the user runs. Its events also
 * have `db_time`, since they need not be stamped with it.
 */
#ifndef ROCM_LTTNG_TP_USER_HOOKS_H
#define ROCM_LTTNG_TP_USER_HOOKS_H

#include "tp/fire.h"

struct user_hooks {
    fire_function *fire;
    /* Stamps the calling thread's events with this time, or with the present again if it is 0. */
    void (*set_time)(uint64_t time_ns);
    /* How many channels and triggers, of any session of any daemon, take this event. */
    unsigned (*listeners)(enum event_type type);
    /* How often a buffer had no room. A daemon hears of that only with the next packet. */
    uint64_t (*discarded)(void);
};

/* Call it once, after the module is loaded. NULL if a clock plugin is in the way. */
typedef const struct user_hooks *user_hooks_function(void);

#define USER_HOOKS_SYMBOL "rocm_lttng_user_hooks"
__attribute__((visibility("default"))) user_hooks_function rocm_lttng_user_hooks;

/* For the probes. Returns -1. */
int user_session_count_discard(void);

#endif
