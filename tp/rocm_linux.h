/* The rocm_linux provider: what Linux did with the threads of a recorded program. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER rocm_linux

#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tp/rocm_linux.h"

#if !defined(ROCM_LTTNG_TP_ROCM_LINUX_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define ROCM_LTTNG_TP_ROCM_LINUX_H

#include <lttng/tracepoint.h>

#include "tp/rocm_linux_event.h"

#define LINUX_TP_FIELD(type, field) LINUX_TP_FIELD_##type(field)
#define LINUX_TP_FIELD_s32(field) lttng_ust_field_integer(int32_t, field, fired->field)
#define LINUX_TP_FIELD_u64(field) lttng_ust_field_integer(uint64_t, field, fired->field)
#define LINUX_TP_FIELD_text(field) lttng_ust_field_string(field, fired->field)
#define LINUX_TP_EVENT(name)                                                         \
    LTTNG_UST_TRACEPOINT_EVENT(rocm_linux, name,                                     \
                               LTTNG_UST_TP_ARGS(const struct linux_event *, fired), \
                               LTTNG_UST_TP_FIELDS(LINUX_FIELDS_##name(LINUX_TP_FIELD)))

LINUX_EVENTS(LINUX_TP_EVENT)

#endif

#include <lttng/tracepoint-event.h>
