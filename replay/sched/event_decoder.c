#include "replay/sched/event_decoder.h"

#include <glib.h>
#include <string.h>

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
    /* In sched_switch, the bits above these only say that a runnable task was preempted. */
    ASLEEP_STATES = 0xff,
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
    {"irq_handler_entry", KERNEL_interrupt_entry, {[NAME] = "name", [NUMBER] = "irq"}},
    {"irq_handler_exit", KERNEL_interrupt_exit, {NULL}},
    {"*softirq_entry", KERNEL_interrupt_entry, {[NUMBER] = "vec"}},
    {"*softirq_exit", KERNEL_interrupt_exit, {NULL}},
    {"*hrtimer_expire_entry", KERNEL_interrupt_entry, {NULL}},
    {"*hrtimer_expire_exit", KERNEL_interrupt_exit, {NULL}},
    {"x86_irq_vectors_*_entry", KERNEL_interrupt_entry, {NULL}},
    {"x86_irq_vectors_*_exit", KERNEL_interrupt_exit, {NULL}},
};
/* clang-format on */

static const char *const context_fields[ROLE_COUNT] = {"tid", "pid", "vtid", "vpid"};
static const char timer[] = "a timer";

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

struct class_decoder {
    struct event_decoder base;
    const char *name; /* Of a system call or an interrupt, if the class decides it. */
    char irq_name[64];
    bool has_payload, has_context;
    struct field_slot payload[ROLE_COUNT], context[ROLE_COUNT];
};

static enum slot_type slot_type_of(const bt_field_class *field, enum field_role role)
{
    bt_field_class_type type = bt_field_class_get_type(field);
    if (role == NAME || role == OTHER_NAME)
        return type == BT_FIELD_CLASS_TYPE_STRING ? SLOT_text : SLOT_none;
    if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
        return SLOT_signed;
    if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER))
        return SLOT_unsigned;
    if (role != VTID || !bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_ARRAY))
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
                slot_type_of(bt_field_class_structure_member_borrow_field_class_const(member),
                             role),
                i};
            has_any = true;
        }
    }
    return has_any;
}

static const char *fixed_name(enum kernel_event_type type, const char *class_name)
{
    if (type == KERNEL_syscall_entry) {
        const char *name = strstr(class_name, "_entry_") + strlen("_entry_");
        return g_str_equal(name, "unknown") ? "an unnamed system call" : g_intern_string(name);
    }
    if (type != KERNEL_interrupt_entry)
        return NULL;
    if (strstr(class_name, "timer"))
        return timer;
    if (!g_str_has_prefix(class_name, "x86_irq_vectors_"))
        return NULL;
    const char *vector = class_name + strlen("x86_irq_vectors_");
    g_autofree char *name =
        g_strdup_printf("IRQ %.*s", (int)(strlen(vector) - strlen("_entry")), vector);
    return g_intern_string(name);
}

struct event_decoder *event_decoder_create(const bt_event_class *source)
{
    struct class_decoder *class = g_new0(struct class_decoder, 1);
    const char *name = bt_event_class_get_name(source);
    const struct class_rule *rule = rules;
    const struct class_rule *end = rules + G_N_ELEMENTS(rules);
    while (name && rule < end && !g_pattern_match_simple(rule->pattern, name))
        rule++;
    if (!name || rule == end)
        return &class->base;
    class->has_payload = find_slots(bt_event_class_borrow_payload_field_class_const(source),
                                    rule->fields, class->payload);
    class->has_context = find_slots(bt_stream_class_borrow_event_common_context_field_class_const(
                                        bt_event_class_borrow_stream_class_const(source)),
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

static inline int32_t number_at(const bt_field *structure, struct field_slot slot, int32_t fallback)
{
    if (slot.type == SLOT_signed)
        return (int32_t)bt_field_integer_signed_get_value(field_at(structure, slot));
    if (slot.type == SLOT_unsigned)
        return (int32_t)bt_field_integer_unsigned_get_value(field_at(structure, slot));
    return fallback;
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
    static const char *const softirqs[] = {
        "softirq HI",       "softirq TIMER",   "softirq NET_TX", "softirq NET_RX",  "softirq BLOCK",
        "softirq IRQ_POLL", "softirq TASKLET", "softirq SCHED",  "softirq HRTIMER", "softirq RCU",
    };
    if (!class->payload[NAME].type)
        return (uint32_t)number < G_N_ELEMENTS(softirqs) ? softirqs[number] : "a softirq";
    g_strlcpy(stpcpy(class->irq_name, "IRQ "), handler ? handler : "handler",
              sizeof class->irq_name - strlen("IRQ "));
    return class->irq_name;
}

void event_decoder_decode(struct event_decoder *decoder, const bt_event *source,
                          struct kernel_event *event)
{
    struct class_decoder *class = (struct class_decoder *)decoder;
    const struct field_slot *slots = class->payload;
    event->type = decoder->type;
    event->name = class->name;
    event->context = (struct kernel_task){0};
    if (class->has_context)
        event->context =
            task_at(bt_event_borrow_common_context_field_const(source), class->context);
    if (!class->has_payload)
        return;
    const bt_field *payload = bt_event_borrow_payload_field_const(source);
    int32_t state = number_at(payload, slots[STATE], 0);
    event->task = task_at(payload, slots);
    event->other = (struct kernel_task){number_at(payload, slots[OTHER_TID], 0),
                                        .name = text_at(payload, slots[OTHER_NAME])};
    event->is_asleep = decoder->type == KERNEL_task ? state == STATUS_WAIT : state & ASLEEP_STATES;
    event->level = event->target_cpu = number_at(payload, slots[NUMBER], -1);
    if (slots[VTID].type == SLOT_array)
        decode_vtids(field_at(payload, slots[VTID]), event);
    if (decoder->type == KERNEL_interrupt_entry)
        event->name = interrupt_name(class, event->task.name, event->level);
}
