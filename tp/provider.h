/* Turns the lists of channels.h and fields.h into LTTng-UST declarations. */
#ifndef ROCM_LTTNG_TP_PROVIDER_H
#define ROCM_LTTNG_TP_PROVIDER_H

#include "tp/event.h"

#ifdef LTTNG_UST_TRACEPOINT_CREATE_PROBES
#include "tp/gather.h"
#endif

#define TP_FIELD(type, field) TP_FIELD_##type(field)
#define TP_FIELD_u32(field) lttng_ust_field_integer(uint32_t, field, source->field)
#define TP_FIELD_s32(field) lttng_ust_field_integer(int32_t, field, source->field)
#define TP_FIELD_u64(field) lttng_ust_field_integer(uint64_t, field, source->field)
#define TP_FIELD_s64(field) lttng_ust_field_integer(int64_t, field, source->field)
#define TP_FIELD_hex(field) lttng_ust_field_integer_hex(uint64_t, field, source->field)
#define TP_FIELD_real(field) lttng_ust_field_float(double, field, source->field)
#define TP_FIELD_text(field) lttng_ust_field_string(field, source->field)

#ifdef USER_SESSION_PROVIDERS
#include "tp/user_hooks.h"
#define TP_DB_TIME lttng_ust_field_integer(uint64_t, db_time, source->time)
/* A probe returns nothing, so this macro rewrites its request for room to count the refusals. */
#define event_reserve(context) \
    event_reserve(context) < 0 ? user_session_count_discard() : 0 GATHER_BEGIN
#else
#define event_reserve(context) event_reserve(context) GATHER_BEGIN
#define TP_DB_TIME
#endif

#define TP_CLASS(provider, layout)                                                    \
    LTTNG_UST_TRACEPOINT_EVENT_CLASS(provider, layout,                                \
                                     LTTNG_UST_TP_ARGS(const struct event *, source), \
                                     LTTNG_UST_TP_FIELDS(FIELDS_##layout(TP_FIELD) TP_DB_TIME))

#define TP_EVENT(provider, name, channel, layout, level)                                 \
    LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(provider, layout, provider, name,                \
                                        LTTNG_UST_TP_ARGS(const struct event *, source)) \
    LTTNG_UST_TRACEPOINT_LOGLEVEL(provider, name, LTTNG_UST_TRACEPOINT_LOGLEVEL_##level)

#endif
