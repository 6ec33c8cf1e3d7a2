#include "replay/sched/linux_fields.h"

#define FIELD(type, name) {#name, LINUX_FIELD_##type, offsetof(struct linux_event, name)},
#define LAYOUT(name) {"rocm_linux:" #name, {LINUX_FIELDS_##name(FIELD)}},

const struct linux_event_layout linux_event_layouts[LINUX_EVENT_COUNT] = {LINUX_EVENTS(LAYOUT)};
