#include "replay/sched/collect/node_tracer.h"

#include <glib.h>

#include "replay/sched/kernel_event.h"

struct tracepoint_rule {
    const char *system, *name;
    enum linux_event_type type;
    const char *interrupt; /* Its name, unless a field gives that. */
    const char *fields[4];
};

/* clang-format off */
static const struct tracepoint_rule rules[] = {
    {"sched", "sched_switch", LINUX_sched_switch, NULL,
     {"prev_state", "prev_comm", "next_pid", "next_comm"}},
    {"sched", "sched_waking", LINUX_sched_waking, NULL, {"pid", "target_cpu"}},
    {"sched", "sched_wakeup", LINUX_sched_wakeup, NULL, {"pid", "target_cpu"}},
    {"sched", "sched_wakeup_new", LINUX_sched_wakeup, NULL, {"pid", "target_cpu"}},
    {"sched", "sched_migrate_task", LINUX_sched_migrate_task, NULL, {"pid", "dest_cpu"}},
    {"irq", "irq_handler_entry", LINUX_irq_entry, NULL, {NULL, "name"}},
    {"irq", "irq_handler_exit", LINUX_irq_exit, NULL, {NULL}},
    {"irq", "softirq_entry", LINUX_irq_entry, NULL, {"vec"}},
    {"irq", "softirq_exit", LINUX_irq_exit, NULL, {NULL}},
#ifdef __x86_64__
    {"irq_vectors", "local_timer_entry", LINUX_irq_entry, INTERRUPT_TIMER, {NULL}},
    {"irq_vectors", "local_timer_exit", LINUX_irq_exit, NULL, {NULL}},
    {"irq_vectors", "call_function_entry", LINUX_irq_entry, "IRQ call_function", {NULL}},
    {"irq_vectors", "call_function_exit", LINUX_irq_exit, NULL, {NULL}},
    {"irq_vectors", "call_function_single_entry", LINUX_irq_entry, "IRQ call_function_single", {NULL}},
    {"irq_vectors", "call_function_single_exit", LINUX_irq_exit, NULL, {NULL}},
#else
    {"timer", "hrtimer_expire_entry", LINUX_irq_entry, INTERRUPT_TIMER, {NULL}},
    {"timer", "hrtimer_expire_exit", LINUX_irq_exit, NULL, {NULL}},
#endif
};
/* clang-format on */

/*
 * An interrupt of an idle CPU matters only if it wakes a task, so its entry is held back until it
 * does. That leaves out most of the events of a quiet node.
 */
struct open_interrupts {
    unsigned depth, written;
    struct {
        uint64_t time_ns;
        char name[INTERRUPT_NAME_SIZE];
    } entries[INTERRUPT_DEPTH_MAX];
};

struct node_tracer {
    struct event_spool *spool;
    struct perf_rings *rings;
    const struct tep_format_field *fields[G_N_ELEMENTS(rules)][4];
    const struct tep_format_field *current_tid;
    GArray *interrupts; /* For each CPU. */
    uint64_t lost;
};

struct node_tracer *node_tracer_open(struct tracefs *tracefs, struct event_spool *spool, int epoll,
                                     struct error *error)
{
    struct node_tracer *tracer = g_new(struct node_tracer, 1);
    *tracer = (struct node_tracer){spool, perf_rings_create(true, epoll),
                                   .interrupts =
                                       g_array_new(FALSE, TRUE, sizeof(struct open_interrupts))};
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        struct tep_event *tracepoint = tracefs_find(tracefs, rules[i].system, rules[i].name);
        if (!tracepoint ||
            perf_rings_add(tracer->rings, tracepoint_settings(tracepoint), error) < 0) {
            error_add(error, "cannot use the tracepoint %s:%s", rules[i].system, rules[i].name);
            node_tracer_close(tracer);
            return NULL;
        }
        tracer->current_tid = tep_find_common_field(tracepoint, "common_pid");
        for (size_t each = 0; each < G_N_ELEMENTS(rules[i].fields); each++) {
            const char *name = rules[i].fields[each];
            tracer->fields[i][each] = name ? tep_find_field(tracepoint, name) : NULL;
        }
    }
    return tracer;
}

void node_tracer_close(struct node_tracer *tracer)
{
    if (!tracer)
        return;
    perf_rings_destroy(tracer->rings);
    g_array_unref(tracer->interrupts);
    g_free(tracer);
}

static void write_entries(struct node_tracer *tracer, struct open_interrupts *open, int32_t cpu)
{
    for (; open->written < open->depth; open->written++) {
        struct linux_event entry = {LINUX_irq_entry, open->entries[open->written].time_ns,
                                    .cpu = cpu, .name = open->entries[open->written].name};
        event_spool_add(tracer->spool, &entry, NULL);
    }
}

static void enter_interrupt(struct node_tracer *tracer, struct open_interrupts *open,
                            const struct perf_record *record)
{
    const struct tep_format_field *const *fields = tracer->fields[record->event];
    open->depth -= open->depth == INTERRUPT_DEPTH_MAX;
    open->entries[open->depth].time_ns = record->time_ns;
    char *name = open->entries[open->depth++].name;
    if (fields[1])
        g_snprintf(name, INTERRUPT_NAME_SIZE, "IRQ %s", tracepoint_text(record, fields[1]));
    else
        g_strlcpy(name,
                  fields[0] ? softirq_name(tracepoint_number(record, fields[0]))
                            : rules[record->event].interrupt,
                  INTERRUPT_NAME_SIZE);
    if (tracepoint_number(record, tracer->current_tid))
        write_entries(tracer, open, record->cpu);
}

static void on_record(const struct perf_record *record, void *context)
{
    struct node_tracer *tracer = context;
    if ((unsigned)record->cpu >= tracer->interrupts->len)
        g_array_set_size(tracer->interrupts, (unsigned)record->cpu + 1);
    struct open_interrupts *open =
        &g_array_index(tracer->interrupts, struct open_interrupts, record->cpu);
    struct linux_event event = {LINUX_lost, record->time_ns, .cpu = record->cpu};
    if (record->header.type == PERF_RECORD_LOST) {
        tracer->lost += record->lost_count;
        open->depth = open->written = 0;
        event.is_node_wide = 1;
        event.duration_ns = record->lost_until_ns - record->time_ns;
        event_spool_add(tracer->spool, &event, NULL);
    }
    if (record->header.type != PERF_RECORD_SAMPLE || record->event >= G_N_ELEMENTS(rules))
        return;

    const struct tep_format_field *const *fields = tracer->fields[record->event];
    int64_t first = tracepoint_number(record, fields[0]);
    event.type = rules[record->event].type;
    event.pid = event.waker_pid = MAX(record->pid, 0);
    if (event.type == LINUX_irq_entry) {
        enter_interrupt(tracer, open, record);
        return;
    }
    if (event.type == LINUX_irq_exit) {
        open->depth -= open->depth > 0;
        if (open->written <= open->depth)
            return;
        open->written = open->depth;
    } else if (event.type == LINUX_sched_switch) {
        open->depth = open->written = 0;
        event.tid = (int32_t)tracepoint_number(record, tracer->current_tid);
        event.state = first & SWITCH_EXITED   ? "exited"
                      : first & SWITCH_ASLEEP ? "blocked"
                                              : "preempted";
        event.name = tracepoint_text(record, fields[1]);
        event.next_tid = (int32_t)tracepoint_number(record, fields[2]);
        event.next_name = tracepoint_text(record, fields[3]);
    } else {
        if (event.type == LINUX_sched_waking)
            write_entries(tracer, open, record->cpu);
        event.tid = (int32_t)first;
        event.target_cpu = (int32_t)tracepoint_number(record, fields[1]);
    }
    event_spool_add(tracer->spool, &event, NULL);
}

uint64_t node_tracer_drain(struct node_tracer *tracer, uint64_t now_ns)
{
    tracer->lost = 0;
    perf_rings_drain(tracer->rings, now_ns, on_record, tracer);
    return tracer->lost;
}
