#include "replay/model/event_class.h"

#define CHANNEL_NAME(channel) #channel,
const char *const channel_names[CHANNEL_COUNT] = {CHANNELS(CHANNEL_NAME)};

#define FIELD_ENTRY(type, name) {#name, FIELD_##type, offsetof(struct event, name)},
#define FIELD_TABLE(layout) \
    static const struct field layout##_fields[] = {FIELDS_##layout(FIELD_ENTRY){0}};
LAYOUTS(FIELD_TABLE)

#define CLASS_ENTRY(provider, name, channel, layout, level) \
    {#provider ":" #name, CHANNEL_##channel, LAYOUT_##layout, layout##_fields},
const struct event_class event_classes[EVENT_TYPE_COUNT] = {EVENTS(CLASS_ENTRY)};

union field_value field_read(const struct field *field, const struct event *event)
{
    const void *at = (const char *)event + field->offset;
    switch (field->type) {
    case FIELD_u32:
        return (union field_value){.number = *(const uint32_t *)at};
    case FIELD_s32:
        return (union field_value){.number = (uint64_t)(int64_t) * (const int32_t *)at};
    case FIELD_real:
        return (union field_value){.real = *(const double *)at};
    case FIELD_text:
        return (union field_value){.text = *(const char *const *)at};
    default:
        return (union field_value){.number = *(const uint64_t *)at};
    }
}

bool field_is_optional(const struct field *field)
{
    static const char *const added[] = {"short_name", "collective", "rank", NULL};
    return g_strv_contains(added, field->name);
}

void event_keep_texts(struct event *event, GStringChunk *texts)
{
    for (const struct field *field = event_classes[event->type].fields; field->name; field++) {
        const char **text = (void *)((char *)event + field->offset);
        if (field->type == FIELD_text)
            *text = g_string_chunk_insert_const(texts, *text);
    }
}

#define START_ENTRY(unused, channel, level) [CHANNEL_##channel] = EVENT_rocm_api_##channel##_start,

enum event_type event_start_in(enum channel channel)
{
    static const enum event_type starts[CHANNEL_COUNT] = {API_CHANNELS(START_ENTRY, )};
    return starts[channel];
}
