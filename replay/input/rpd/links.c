#include "replay/input/rpd/links.h"

/* The rows of one operation: its links, its sizes, itself and its counters. */
struct group {
    struct sort_key key;
    struct sort_key destination;
    uint64_t links;
    int64_t first_link_id;
    bool has_operation;
};

/* An operation has one call, so a further link is of no use. */
static void finish(const struct group *group, struct read_stats *stats)
{
    uint64_t unused = group->links - (group->links && group->has_operation);
    if (unused)
        read_stats_reject_many(stats, rpd_specs[RPD_TABLE_api_ops].base, REJECTED_no_owner,
                               group->first_link_id, unused);
}

static void take_link(struct group *group, const struct rpd_api_ops *link)
{
    if (group->links++ > 0)
        return;
    group->first_link_id = link->id.number;
    /* The sort is stable, so one key keeps the group's rows together and in order. */
    if (link->api_id.number != CELL_NULL)
        group->destination =
            (struct sort_key){RPD_BY_CALL, (uint64_t)link->api_id.number, INT32_MAX};
}

int rpd_links_follow(struct merge *rows, struct sort_writer *writer, struct event_sink *sink,
                     struct progress *progress, struct error *error)
{
    struct group group = {.key.major = UINT64_MAX};
    const struct record *record;
    unsigned long steps = 0;
    int status;
    while ((status = merge_next(rows, &record, error)) > 0) {
        if (!rpd_same_group(&record->key, &group.key)) {
            finish(&group, &sink->stats);
            if (event_sink_check(sink, error) < 0)
                return -1;
            group = (struct group){.key = record->key};
            group.destination = (struct sort_key){record->key.major, record->key.middle, 0};
        }
        enum rpd_kind kind = record->key.minor;
        group.has_operation |= kind == RPD_TABLE_op;
        if (kind == RPD_TABLE_api_ops) {
            struct rpd_row row;
            rpd_row_load(record, &row);
            take_link(&group, &row.api_ops);
        } else if (sort_writer_commit(
                       writer, &group.destination,
                       mempcpy(sort_writer_room(writer), record->bytes, record->size), error) < 0) {
            return -1;
        }
        if (progress_step(progress, &steps, error) < 0)
            return -1;
    }
    finish(&group, &sink->stats);
    return status;
}
