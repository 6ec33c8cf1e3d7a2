#include "replay/sched/event_decoder.h"

#include <glib.h>
#include <string.h>

#include "replay/ctf/ctf_graph.h"
#include "replay/sched/linux_fields.h"
#include "replay/sched/syscall_names.h"

/* What a field of an event means to us. */
enum field_role {
    TID,
    PID,
    VTID,
    VPID,
    NAME,
    OTHER_TID,
    OTHER_NAME,
    STATE,
    NUMBER,
    ROLE_COUNT
};

enum {
    /* In lttng_statedump_process_state. */
    STATUS_WAIT = 5,
};

/* A pattern for class names, and the fields that have each role. */
struct class_rule {
    const char *pattern;
    enum kernel_event_type type;
    const char *fields[ROLE_COUNT];
};

/* clang-format off */
static const struct class_rule rules[] = {
    {"sched_switch", KERNEL_switch,
     {"prev_tid", [NAME] = "prev_comm", "next_tid", "next_comm", "prev_state"}},
    {"sched_waking", KERNEL_waking, {"tid", [NUMBER] = "target_cpu"}},
    {"sched_wakeup*", KERNEL_wakeup, {"tid", [NUMBER] = "target_cpu"}},
    {"sched_migrate_task", KERNEL_migration, {"tid", [NUMBER] = "dest_cpu"}},
    {"sched_process_fork", KERNEL_fork,
     {"child_tid", "child_pid", "vtids", [NAME] = "child_comm", "parent_tid"}},
    {"sched_process_free", KERNEL_free, {"tid"}},
    {"lttng_statedump_process_state", KERNEL_task,
     {"tid", "pid", "vtid", "vpid", "name", [STATE] = "status", "ns_level"}},
    {"lttng_statedump_process_pid_ns", KERNEL_namespace,
     {"tid", [VTID] = "vtid", "vpid", [NUMBER] = "ns_level"}},
    {"*syscall_entry_*", KERNEL_syscall_entry, {NULL}},
    {"*syscall_exit_*", KERNEL_syscall_exit, {NULL}},
    {"*irq_handler_entry", KERNEL_interrupt_entry, {[NAME] = "name", [NUMBER] = "irq"}},
    {"*irq_handler_exit", KERNEL_interrupt_exit, {NULL}},
    {"*softirq_entry", KERNEL_interrupt_entry, {[NUMBER] = "vec"}},
    {"*softirq_exit", KERNEL_interrupt_exit, {NULL}},
    {"*hrtimer_expire_entry", KERNEL_interrupt_entry, {NULL}},
    {"*hrtimer_expire_exit", KERNEL_interrupt_exit, {NULL}},
    {"*irq_vectors*_entry", KERNEL_interrupt_entry, {NULL}},
    {"*irq_vectors*_exit", KERNEL_interrupt_exit, {NULL}},
    /* perf keeps the kernel's own names, in which a "pid" is a tid. */
    {"sched:sched_switch", KERNEL_switch,
     {"prev_pid", [NAME] = "prev_comm", "next_pid", "next_comm", "prev_state"}},
    {"sched:sched_waking", KERNEL_waking, {"pid", [NUMBER] = "target_cpu"}},
    {"sched:sched_wakeup*", KERNEL_wakeup, {"pid", [NUMBER] = "target_cpu"}},
    {"sched:sched_migrate_task", KERNEL_migration, {"pid", [NUMBER] = "dest_cpu"}},
    {"sched:sched_process_fork", KERNEL_fork, {"child_pid", [NAME] = "child_comm", "parent_pid"}},
    {"sched:sched_process_free", KERNEL_free, {"pid"}},
    {"raw_syscalls:sys_enter", KERNEL_syscall_entry, {[NUMBER] = "id"}},
    {"syscalls:sys_enter_*", KERNEL_syscall_entry, {NULL}},
    {"*syscalls:sys_exit*", KERNEL_syscall_exit, {NULL}},
};
/* clang-format on */

static const char *const context_fields[ROLE_COUNT] = {"tid", "pid", "vtid", "vpid"};
static const char *const perf_context_fields[ROLE_COUNT] = {"common_pid", "perf_pid", "perf_tid",
                                                            "perf_pid"};
static const char timer[] = INTERRUPT_TIMER;

enum slot_type {
    SLOT_none,
    SLOT_signed,
    SLOT_unsigned,
    SLOT_text,
    SLOT_array,
};

/* Where a field is in its structure, and how to read it. */
struct field_slot {
    enum slot_type type;
    uint32_t index;
};

G_STATIC_ASSERT((int)LINUX_FIELDS_MAX <= (int)ROLE_COUNT);

struct class_decoder {
    struct event_decoder base;
    const char *name; /* Of a system call or an interrupt, if the class decides it. */
    char irq_name[64];
    bool has_payload, has_context, has_perf_context;
    struct field_slot payload[ROLE_COUNT], context[ROLE_COUNT];
    struct linux_event collected;    /* For one of our own events, whose fields have the slots. */
    struct syscall_table syscalls[]; /* There is one if the events give system calls by number. */
};

static enum slot_type slot_type_of(const bt_field_class *field)
{
    bt_field_class_type type = bt_field_class_get_type(field);
    if (type == BT_FIELD_CLASS_TYPE_STRING)
        return SLOT_text;
    if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
        return SLOT_signed;
    if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER))
        return SLOT_unsigned;
    if (!bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_ARRAY))
        return SLOT_none;
    type = bt_field_class_get_type(bt_field_class_array_borrow_element_field_class_const(field));
    return bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER) ? SLOT_array
                                                                            : SLOT_none;
}

/* Returns true if the structure has any of the fields. */
static bool find_slots(const bt_field_class *structure, const char *const *fields,
                       struct field_slot *slots)
{
    bool has_any = false;
    for (uint32_t i = 0; structure && i < bt_field_class_structure_get_member_count(structure);
         i++) {
        const bt_field_class_structure_member *member =
            bt_field_class_structure_borrow_member_by_index_const(structure, i);
        for (enum field_role role = 0; role < ROLE_COUNT; role++) {
            if (g_strcmp0(fields[role], bt_field_class_structure_member_get_name(member)) != 0)
                continue;
            slots[role] = (struct field_slot){
                slot_type_of(bt_field_class_structure_member_borrow_field_class_const(member)), i};
            has_any = true;
        }
    }
    return has_any;
}

static const char *fixed_name(enum kernel_event_type type, const char *class_name)
{
    if (type == KERNEL_syscall_entry) {
        const char *mark = strstr(class_name, "_entry_");
        mark = mark ? mark : strstr(class_name, "_enter_");
        const char *name = mark ? mark + strlen("_entry_") : "unknown";
        return g_str_equal(name, "unknown") ? SYSCALL_UNNAMED : g_intern_string(name);
    }
    if (type != KERNEL_interrupt_entry)
        return NULL;
    if (strstr(class_name, "timer"))
        return timer;
    const char *vector = strstr(class_name, "irq_vectors");
    if (!vector)
        return NULL;
    vector += strlen("irq_vectors_");
    g_autofree char *name =
        g_strdup_printf("IRQ %.*s", (int)(strlen(vector) - strlen("_entry")), vector);
    return g_intern_string(name);
}

static struct event_decoder *create_for_collected(const bt_field_class *payload,
                                                  enum linux_event_type type)
{
    struct class_decoder *class = g_new0(struct class_decoder, 1);
    const char *fields[ROLE_COUNT] = {NULL};
    for (unsigned i = 0; i < LINUX_FIELDS_MAX; i++)
        fields[i] = linux_event_layouts[type].fields[i].name;
    class->base.type =
        find_slots(payload, fields, class->payload) ? KERNEL_collected : KERNEL_other;
    class->collected.type = type;
    return &class->base;
}

struct event_decoder *event_decoder_create(const bt_trace *trace, const bt_event_class *source)
{
    const char *name = bt_event_class_get_name(source);
    const bt_field_class *payload = bt_event_class_borrow_payload_field_class_const(source);
    const bt_stream_class *stream = bt_event_class_borrow_stream_class_const(source);
    for (enum linux_event_type type = 0; type < LINUX_EVENT_COUNT; type++) {
        if (g_strcmp0(name, linux_event_layouts[type].name) == 0)
            return create_for_collected(payload, type);
    }
    const struct class_rule *rule = rules;
    const struct class_rule *end = rules + G_N_ELEMENTS(rules);
    while (name && rule < end && !g_pattern_match_simple(rule->pattern, name))
        rule++;
    if (!name || rule == end)
        return g_new0(struct event_decoder, 1);

    bool has_numbers = rule->type == KERNEL_syscall_entry && rule->fields[NUMBER];
    struct class_decoder *class = g_malloc0(sizeof *class + has_numbers * sizeof *class->syscalls);
    if (has_numbers)
        class->syscalls->architecture = syscall_architecture(graph_environment(trace, "machine"));
    class->has_payload = find_slots(payload, rule->fields, class->payload);
    class->has_perf_context = find_slots(payload, perf_context_fields, class->context);
    class->has_context =
        !class->has_perf_context &&
        find_slots(bt_stream_class_borrow_event_common_context_field_class_const(stream),
                   context_fields, class->context);
    bool lacks_task = rule->fields[TID] && !class->payload[TID].type;
    class->name = fixed_name(rule->type, name);
    class->base =
        (struct event_decoder){lacks_task ? KERNEL_other : rule->type, class->name == timer};
    return &class->base;
}

static const bt_field *field_at(const bt_field *structure, struct field_slot slot)
{
    return bt_field_structure_borrow_member_field_by_index_const(structure, slot.index);
}

static inline int64_t wide_number_at(const bt_field *structure, struct field_slot slot,
                                     int64_t fallback)
{
    if (slot.type == SLOT_signed)
        return bt_field_integer_signed_get_value(field_at(structure, slot));
    if (slot.type == SLOT_unsigned)
        return (int64_t)bt_field_integer_unsigned_get_value(field_at(structure, slot));
    return fallback;
}

static inline int32_t number_at(const bt_field *structure, struct field_slot slot, int32_t fallback)
{
    return (int32_t)wide_number_at(structure, slot, fallback);
}

static const char *text_at(const bt_field *structure, struct field_slot slot)
{
    if (slot.type != SLOT_text)
        return NULL;
    /* Babeltrace 2.0.4 leaves the previous text in a string that is empty. */
    const bt_field *field = field_at(structure, slot);
    return bt_field_string_get_length(field) ? bt_field_string_get_value(field) : NULL;
}

static struct kernel_task task_at(const bt_field *structure, const struct field_slot *slots)
{
    return (struct kernel_task){
        number_at(structure, slots[TID], 0),  number_at(structure, slots[PID], 0),
        number_at(structure, slots[VTID], 0), number_at(structure, slots[VPID], 0),
        text_at(structure, slots[NAME]),
    };
}

/* A fork lists the child's id in each namespace, the innermost last. */
static void decode_vtids(const bt_field *vtids, struct kernel_event *event)
{
    uint64_t count = bt_field_array_get_length(vtids);
    event->level = (int32_t)count - 1;
    if (count > 0)
        event->task.vtid = (int32_t)bt_field_integer_signed_get_value(
            bt_field_array_borrow_element_field_by_index_const(vtids, count - 1));
}

static const char *interrupt_name(struct class_decoder *class, const char *handler, int32_t number)
{
    if (!class->payload[NAME].type)
        return softirq_name(number);
    g_strlcpy(stpcpy(class->irq_name, "IRQ "), handler ? handler : "handler",
              sizeof class->irq_name - strlen("IRQ "));
    return class->irq_name;
}

/* An empty text becomes NULL. */
static void decode_collected(struct class_decoder *class, const bt_field *payload)
{
    const struct linux_field *fields = linux_event_layouts[class->collected.type].fields;
    for (unsigned i = 0; fields[i].name; i++) {
        void *value = linux_field_at(&class->collected, &fields[i]);
        if (fields[i].type == LINUX_FIELD_text)
            *(const char **)value = text_at(payload, class->payload[i]);
        else if (fields[i].type == LINUX_FIELD_u64)
            *(uint64_t *)value = (uint64_t)wide_number_at(payload, class->payload[i], 0);
        else
            *(int32_t *)value = number_at(payload, class->payload[i], 0);
    }
}

void event_decoder_decode(struct event_decoder *decoder, const bt_event *source,
                          struct kernel_event *event)
{
    struct class_decoder *class = (struct class_decoder *)decoder;
    const struct field_slot *slots = class->payload;
    event->type = decoder->type;
    const bt_field *payload = bt_event_borrow_payload_field_const(source);
    if (decoder->type == KERNEL_collected) {
        decode_collected(class, payload);
        event->collected = &class->collected;
        return;
    }
    event->name = class->name;
    event->context = (struct kernel_task){0};
    if (class->has_context)
        event->context =
            task_at(bt_event_borrow_common_context_field_const(source), class->context);
    if (class->has_perf_context)
        event->context = task_at(payload, class->context);
    if (!class->has_payload)
        return;
    int32_t state = number_at(payload, slots[STATE], 0);
    event->task = task_at(payload, slots);
    event->other = (struct kernel_task){number_at(payload, slots[OTHER_TID], 0),
                                        .name = text_at(payload, slots[OTHER_NAME])};
    event->is_asleep = decoder->type == KERNEL_task ? state == STATUS_WAIT : state & SWITCH_ASLEEP;
    int32_t number = number_at(payload, slots[NUMBER], -1);
    event->level = event->target_cpu = number;
    if (slots[VTID].type == SLOT_array)
        decode_vtids(field_at(payload, slots[VTID]), event);
    if (decoder->type == KERNEL_syscall_entry)
        event->name = syscall_lookup(class->syscalls, number)->name;
    if (decoder->type == KERNEL_interrupt_entry)
        event->name = interrupt_name(class, event->task.name, number);
}
