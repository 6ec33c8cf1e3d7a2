#include "replay/input/rpd/rpd_launch.h"

#include "replay/input/name_inference.h"

void rpd_launch_reset(struct rpd_launch *launch)
{
    launch->has_kernel = launch->has_copy = false;
    launch->stream_id = EVENT_UNKNOWN;
    launch->src_address = launch->dst_address = 0;
}

/* Pointers are text, as printf writes them. */
static uint64_t read_pointer(const struct db_value *value, uint64_t fallback)
{
    if (db_text_is(value, "(nil)"))
        return 0;
    size_t at = value->size > 2 && memcmp(value->text, "0x", 2) == 0 ? 2 : 0;
    if (value->size == 0 || value->size - at > 16)
        return fallback;
    uint64_t pointer = 0;
    for (; at < value->size; at++) {
        if (!g_ascii_isxdigit(value->text[at]))
            return fallback;
        pointer = pointer << 4 | (uint64_t)g_ascii_xdigit_value(value->text[at]);
    }
    return pointer;
}

bool rpd_launch_add(struct rpd_launch *launch, enum rpd_kind kind, const union rpd_row *row)
{
    bool is_kernel = kind == RPD_TABLE_kernelapi || kind == RPD_TABLE_kernelop;
    bool *has_one = is_kernel ? &launch->has_kernel : &launch->has_copy;
    if (*has_one)
        return false;
    *has_one = true;
    if (is_kernel) {
        launch->kernel = row->kernelapi;
    } else {
        launch->copy = row->copyapi;
        if (kind == RPD_TABLE_copyop)
            launch->copy.kind.number = launch->copy.width.number = DB_NULL;
    }
    if (kind == RPD_TABLE_kernelapi || kind == RPD_TABLE_copyapi)
        launch->stream_id = (int64_t)read_pointer(
            is_kernel ? &row->kernelapi.stream : &row->copyapi.stream, (uint64_t)launch->stream_id);
    if (kind == RPD_TABLE_copyapi) {
        launch->src_address = read_pointer(&row->copyapi.src, 0);
        launch->dst_address = read_pointer(&row->copyapi.dst, 0);
    }
    return true;
}

void rpd_launch_describe(enum rpd_kind kind, const union rpd_row *row, GString *args)
{
    const struct db_table_spec *spec = &rpd_specs[kind];
    for (unsigned i = 2; i < spec->count; i++) {
        if (kind != RPD_TABLE_kernelapi || i != DB_INDEX(rpd_kernelapi, kernelName_id))
            db_append_pair(args, spec->columns[i].name, &row->values[i], spec->columns[i].type);
    }
}

static uint64_t size_of(const struct db_value *value)
{
    return (uint64_t)MAX(value->number, 0);
}

void rpd_launch_fill_kernel(const struct rpd_launch *launch, bool counts_items,
                            struct event *kernel)
{
    static const struct rpd_kernelapi none;
    const struct rpd_kernelapi *row = launch->has_kernel ? &launch->kernel : &none;
    kernel->workgroup_size_x = (uint32_t)size_of(&row->workgroupX);
    kernel->workgroup_size_y = (uint32_t)size_of(&row->workgroupY);
    kernel->workgroup_size_z = (uint32_t)size_of(&row->workgroupZ);
    kernel->grid_size_x = size_of(&row->gridX) * (counts_items ? 1 : kernel->workgroup_size_x);
    kernel->grid_size_y = size_of(&row->gridY) * (counts_items ? 1 : kernel->workgroup_size_y);
    kernel->grid_size_z = size_of(&row->gridZ) * (counts_items ? 1 : kernel->workgroup_size_z);
    kernel->private_segment_size = (uint32_t)size_of(&row->privateSegmentSize);
    kernel->group_segment_size = (uint32_t)size_of(&row->groupSegmentSize);
}

void rpd_launch_fill_copy(struct rpd_launch *launch, bool is_peer, struct event *copy)
{
    struct rpd_copyapi *row = &launch->copy;
    enum direction direction = is_peer ? PEER_TO_PEER : infer_direction(copy->name);
    /* A kind of 0 is also what writers leave when the call has none. */
    if (direction == DIRECTION_UNKNOWN && launch->has_copy && row->kind.number > HOST_TO_HOST &&
        row->kind.number <= DEVICE_TO_DEVICE)
        direction = (enum direction)row->kind.number;
    infer_set_ends(copy, direction);
    copy->src_address = launch->src_address;
    copy->dst_address = launch->dst_address;
    copy->size = 0;
    if (!launch->has_copy)
        return;
    copy->size = size_of(&row->size);
    if (copy->size == 0 && row->width.number > 0)
        copy->size = size_of(&row->width) * size_of(&row->height);
    row->size.number = row->width.number = 0;
}
