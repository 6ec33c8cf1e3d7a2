#include "replay/lttng/linux_trace.h"

#include <inttypes.h>

#include "replay/clock/machine.h"
#include "replay/ctf/reference.h"
#include "replay/lttng/output_folder.h"
#include "replay/lttng/private_session.h"

static const struct single_provider provider = {
    .trace_name = LINUX_TRACE_NAME,
    .channel = LINUX_CHANNEL,
    .pattern = "rocm_linux:*",
    .module = "librocm-lttng-linux-provider.so",
    .symbol = LINUX_FIRE_SYMBOL,
};

struct linux_writer {
    struct linux_trace *trace;
    struct output output;
    struct emitter emitter;
};

/*
 * The events are on our CLOCK_MONOTONIC, as a userspace trace is. A kernel trace is on the host's,
 * which differs in a time namespace.
 */
static struct anchor choose_anchor(const struct linux_trace *trace)
{
    struct clock_facts facts = clock_facts_measure();
    struct anchor anchor = {.offset_ns = trace->clock_offset_ns};
    g_strlcpy(anchor.uuid, facts.boot_id, sizeof anchor.uuid);
    g_autoptr(GArray) references =
        trace->reference
            ? references_read((const char *const[]){trace->reference, NULL}, &(struct error){0})
            : NULL;
    if (references) {
        struct reference reference;
        references_choose(references, "", "", &reference);
        anchor.offset_ns =
            reference.offset_ns - (reference.is_kernel ? facts.monotonic_offset_ns : 0);
    }
    anchor.offset_ns = MAX(anchor.offset_ns, 0);
    return anchor;
}

static int fire_events(void *context, struct error *error)
{
    struct linux_writer *writer = context;
    linux_fire_function *fire = (linux_fire_function *)(void (*)(void))writer->emitter.fire;
    const struct linux_event *event;
    int status;
    while ((status = collector_next(writer->trace->collector, &event, error)) > 0) {
        /* LTTng would write such an event, and the trace could then not be read. */
        if (event->time < *writer->emitter.clock_ns)
            return fail(error, "time went back, from %" PRIu64 " to %" PRIu64,
                        *writer->emitter.clock_ns, event->time);
        *writer->emitter.clock_ns = event->time;
        if (!fire(event))
            return fail(error, "lttng-sessiond has died or is not recording rocm_linux");
    }
    return status;
}

static int write_in_worker(void *context, struct error *error)
{
    struct linux_writer *writer = context;
    const struct collector_report *report = &writer->trace->report;
    struct anchor anchor = choose_anchor(writer->trace);
    g_autofree char *staging = output_staging_folder(&writer->output, 0);
    struct session *session = session_open(staging, g_get_host_name(), error);
    if (!session)
        return -1;
    session_use_provider(session, &provider);
    bool has_failed =
        session_prepare(session, error) < 0 ||
        session_start(session, &anchor, report->span.first_ns,
                      (const uint64_t[CHANNEL_COUNT]){[CHANNEL_info] = report->events},
                      &writer->emitter, error) < 0 ||
        session_fire(session, fire_events, writer, error) < 0 ||
        session_finish(session, error) < 0 || output_keep(&writer->output, 0, error) < 0;
    session_close(session);
    return has_failed ? -1 : 0;
}

int linux_trace_write(struct linux_trace *trace, struct error *error)
{
    struct linux_writer writer = {trace, .output.path = trace->folder};
    struct process *worker = NULL;
    if (output_open(&writer.output, error) == 0 &&
        output_reserve(&writer.output, "", NULL, error) == 0)
        worker = process_start(write_in_worker, &writer, error);
    int status =
        worker && process_finish(worker, error) == 0 ? output_publish(&writer.output, error) : -1;
    output_close(&writer.output);
    return status;
}
