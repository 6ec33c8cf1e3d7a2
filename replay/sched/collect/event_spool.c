#include "replay/sched/collect/event_spool.h"

#include <glib.h>

#include "replay/base/varint.h"
#include "replay/sched/linux_fields.h"

void event_spool_init(struct event_spool *spool, const char *temp_dir)
{
    *spool = (struct event_spool){.queue = sort_queue_create(temp_dir, &spool->progress)};
}

void event_spool_clear(struct event_spool *spool)
{
    sort_queue_destroy(spool->queue);
}

void event_spool_add(struct event_spool *spool, const struct linux_event *event,
                     const struct sampled_code *code)
{
    if (spool->error.depth)
        return;
    uint8_t *at = varint_put(sort_queue_room(spool->queue), event->type);
    for (const struct linux_field *field = linux_event_layouts[event->type].fields; field->name;
         field++) {
        const void *value = linux_field_at(event, field);
        if (field->type == LINUX_FIELD_s32) {
            at = varint_put_signed(at, *(const int32_t *)value);
        } else if (field->type == LINUX_FIELD_u64) {
            at = varint_put(at, *(const uint64_t *)value);
        } else {
            const char *text = *(const char *const *)value;
            at = (uint8_t *)stpcpy((char *)at, text ? text : "") + 1;
        }
    }
    if (code) {
        at = varint_put(varint_put(at, code->leaf.object), code->leaf.offset);
        at = varint_put(varint_put(at, code->jit.object), code->jit.offset);
    }
    spool->count++;
    sort_queue_commit(spool->queue, &(struct sort_key){.major = MAX(event->time, spool->first_ns)},
                      at, &spool->error);
}

int event_spool_seal(struct event_spool *spool, struct error *error)
{
    if (!spool->error.depth)
        return sort_queue_seal(spool->queue, NULL, error);
    *error = spool->error;
    return -1;
}

static struct code_address get_address(const uint8_t **at)
{
    uint32_t object = (uint32_t)varint_get(at);
    return (struct code_address){object, varint_get(at)};
}

int event_spool_next(struct event_spool *spool, struct linux_event *event,
                     struct sampled_code *code, struct error *error)
{
    const struct record *record;
    int status = sort_queue_next(spool->queue, &record, error);
    if (status <= 0)
        return status;
    const uint8_t *at = record->bytes;
    event->type = (enum linux_event_type)varint_get(&at);
    event->time = record->key.major;
    for (const struct linux_field *field = linux_event_layouts[event->type].fields; field->name;
         field++) {
        void *value = linux_field_at(event, field);
        if (field->type == LINUX_FIELD_s32) {
            *(int32_t *)value = (int32_t)varint_get_signed(&at);
        } else if (field->type == LINUX_FIELD_u64) {
            *(uint64_t *)value = varint_get(&at);
        } else {
            *(const char **)value = (const char *)at;
            at += strlen((const char *)at) + 1;
        }
    }
    if (event->type == LINUX_sample) {
        code->leaf = get_address(&at);
        code->jit = get_address(&at);
    }
    return 1;
}
