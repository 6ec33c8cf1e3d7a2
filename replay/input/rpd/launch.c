#include "replay/input/rpd/launch.h"

#include "replay/input/name_inference.h"

void rpd_launch_reset(struct rpd_launch *launch)
{
    launch->has_kernel = launch->has_copy = false;
    launch->stream_id = EVENT_UNKNOWN;
    launch->src_address = launch->dst_address = 0;
}

/* Pointers are text, as printf writes them. */
static uint64_t read_pointer(const struct cell *cell, uint64_t fallback)
{
    if (cell->size == 5 && memcmp(cell->text, "(nil)", 5) == 0)
        return 0;
    size_t at = cell->size > 2 && memcmp(cell->text, "0x", 2) == 0 ? 2 : 0;
    if (cell->size == 0 || cell->size - at > 16)
        return fallback;
    uint64_t value = 0;
    for (; at < cell->size; at++) {
        if (!g_ascii_isxdigit(cell->text[at]))
            return fallback;
        value = value << 4 | (uint64_t)g_ascii_xdigit_value(cell->text[at]);
    }
    return value;
}

bool rpd_launch_add(struct rpd_launch *launch, const struct rpd_row *row)
{
    bool is_kernel = row->kind == RPD_TABLE_kernelapi || row->kind == RPD_TABLE_kernelop;
    bool *has_one = is_kernel ? &launch->has_kernel : &launch->has_copy;
    if (*has_one)
        return false;
    *has_one = true;
    if (is_kernel) {
        launch->kernel = row->kernelapi;
    } else {
        launch->copy = row->copyapi;
        if (row->kind == RPD_TABLE_copyop)
            launch->copy.kind.number = launch->copy.width.number = CELL_NULL;
    }
    if (row->kind == RPD_TABLE_kernelapi || row->kind == RPD_TABLE_copyapi)
        launch->stream_id = (int64_t)read_pointer(
            is_kernel ? &row->kernelapi.stream : &row->copyapi.stream, (uint64_t)launch->stream_id);
    if (row->kind == RPD_TABLE_copyapi) {
        launch->src_address = read_pointer(&row->copyapi.src, 0);
        launch->dst_address = read_pointer(&row->copyapi.dst, 0);
    }
    return true;
}

/* Several times as quick as printf. */
static char *put_number(char *at, int64_t number)
{
    char digits[20];
    char *first = digits + sizeof digits;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *at++ = '-';
    return mempcpy(at, first, (size_t)(digits + sizeof digits - first));
}

void rpd_launch_describe(const struct rpd_row *row, GString *args)
{
    const struct rpd_spec *spec = &rpd_specs[row->kind];
    for (unsigned i = 2; i < spec->count; i++) {
        const struct cell *cell = &row->cells[i];
        bool is_text = spec->columns[i].type == CELL_T;
        if ((is_text ? cell->size == 0 : cell->number == CELL_NULL) ||
            (row->kind == RPD_TABLE_kernelapi && cell == &row->kernelapi.kernelName_id))
            continue;
        char pair[64];
        char *at = stpcpy(stpcpy(pair, args->len ? ", " : ""), spec->columns[i].name);
        *at++ = '=';
        at = is_text ? at : put_number(at, cell->number);
        g_string_append_len(args, pair, at - pair);
        if (is_text)
            g_string_append_len(args, cell->text, (gssize)cell->size);
    }
}

static uint64_t size_of(const struct cell *cell)
{
    return (uint64_t)MAX(cell->number, 0);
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
