#include "replay/sched/collect/symbolizer.h"

#include <demangle.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FUNCTION_NAME_MAX = 1024,
    /* A missing perf map is looked for again after this many samples. */
    PERF_MAP_RETRY = 64,
};

/* A mapping or a function. */
struct address_range {
    uint64_t start, end;
    uint64_t offset;  /* A mapping's, in its file. */
    uint32_t object;  /* A mapping's; 0 if it has no file. */
    bool is_prepared; /* A function's name has been demangled. */
    const char *name;
};

/* An executable, a library or a perf map. */
struct code_object {
    char *path;
    uint64_t inode;
    bool is_perf_map, was_opened;
    int file;          /* Or -1. */
    GArray *functions; /* Sorted by their offsets in the file; NULL until one is asked for. */
};

struct symbolizer {
    GPtrArray *objects;  /* By number. Number 0 means that there is no object. */
    GHashTable *numbers; /* By inode and path. */
    GStringChunk *names;
    time_t began;
};

static void object_free(void *item)
{
    struct code_object *object = item;
    if (object->file >= 0)
        close(object->file);
    g_clear_pointer(&object->functions, g_array_unref);
    g_free(object->path);
    g_free(object);
}

static uint32_t add_object(struct symbolizer *symbolizer, struct code_object object)
{
    object.path = g_strdup(object.path);
    g_ptr_array_add(symbolizer->objects, g_memdup2(&object, sizeof object));
    return symbolizer->objects->len - 1;
}

struct symbolizer *symbolizer_create(void)
{
    struct symbolizer *symbolizer = g_new(struct symbolizer, 1);
    *symbolizer = (struct symbolizer){g_ptr_array_new_with_free_func(object_free),
                                      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                      g_string_chunk_new(1 << 16), time(NULL)};
    add_object(symbolizer, (struct code_object){"", .file = -1});
    return symbolizer;
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
    g_ptr_array_unref(symbolizer->objects);
    g_hash_table_destroy(symbolizer->numbers);
    g_string_chunk_free(symbolizer->names);
    g_free(symbolizer);
}

void address_space_clear(struct address_space *space)
{
    g_clear_pointer(&space->mappings, g_array_unref);
    *space = (struct address_space){0};
}

struct address_space address_space_copy(const struct address_space *space)
{
    return (struct address_space){space->mappings ? g_array_copy(space->mappings) : NULL,
                                  .has_jit = space->has_jit};
}

/* Returns the number of ranges that start at or before the address. */
static unsigned count_up_to(const GArray *ranges, uint64_t address)
{
    unsigned low = 0;
    for (unsigned high = ranges ? ranges->len : 0; low < high;) {
        unsigned middle = (low + high) / 2;
        if (g_array_index(ranges, struct address_range, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct address_range *find_range(const GArray *ranges, uint64_t address)
{
    unsigned count = count_up_to(ranges, address);
    struct address_range *range =
        count ? &g_array_index(ranges, struct address_range, count - 1) : NULL;
    return range && address < range->end ? range : NULL;
}

/* If a mapping has the address inside it, makes two mappings of it. */
static void split_at(GArray *mappings, uint64_t address)
{
    struct address_range *head = find_range(mappings, address);
    if (!head || head->start == address)
        return;
    struct address_range tail = *head;
    tail.offset += address - head->start;
    tail.start = head->end = address;
    g_array_insert_val(mappings, count_up_to(mappings, address), tail);
}

void symbolizer_map(struct symbolizer *symbolizer, struct address_space *space, uint64_t start,
                    uint64_t size, uint64_t offset, uint64_t inode, const char *path)
{
    struct address_range mapping = {start, start + size, .offset = offset};
    if (g_str_equal(path, "//anon")) {
        space->has_jit = true;
    } else {
        g_autofree char *key = g_strdup_printf("%" PRIu64 " %s", inode, path);
        mapping.object = GPOINTER_TO_UINT(g_hash_table_lookup(symbolizer->numbers, key));
        if (!mapping.object) {
            mapping.object =
                add_object(symbolizer, (struct code_object){(char *)path, inode, .file = -1});
            g_hash_table_insert(symbolizer->numbers, g_steal_pointer(&key),
                                GUINT_TO_POINTER(mapping.object));
        }
    }
    if (!space->mappings)
        space->mappings = g_array_new(FALSE, FALSE, sizeof mapping);
    split_at(space->mappings, mapping.start);
    split_at(space->mappings, mapping.end);
    unsigned first = start ? count_up_to(space->mappings, start - 1) : 0;
    unsigned end = count_up_to(space->mappings, mapping.end - 1);
    if (end > first)
        g_array_remove_range(space->mappings, first, end - first);
    g_array_insert_val(space->mappings, first, mapping);
}

/* Opens a regular file as the process sees it, which matters if it is in a container. */
static int open_regular(int32_t id, const char *path, struct stat *status)
{
    g_autofree char *full = id ? g_strdup_printf("/proc/%d/root%s", id, path) : g_strdup(path);
    if (lstat(full, status) < 0 || !S_ISREG(status->st_mode))
        return -1;
    return open(full, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
}

static void open_object(struct code_object *object, int32_t id)
{
    struct stat status;
    object->was_opened = true;
    object->file = id && *object->path == '/' ? open_regular(id, object->path, &status) : -1;
    if (object->file >= 0 || *object->path != '/')
        return;
    /* The process is gone. Our file of that name will do if it is the same file. */
    object->file = open_regular(0, object->path, &status);
    if (object->file >= 0 && status.st_ino != object->inode) {
        close(object->file);
        object->file = -1;
    }
}

/* Anybody can write to /tmp, and an earlier process may have had the same pid. */
static uint32_t open_perf_map(struct symbolizer *symbolizer, int32_t id, int32_t vpid)
{
    g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", vpid);
    struct stat status;
    int file = open_regular(id, path, &status);
    if (file < 0)
        return 0;
    if ((status.st_uid == geteuid() || geteuid() == 0) && status.st_mtime >= symbolizer->began)
        return add_object(symbolizer,
                          (struct code_object){path, .is_perf_map = true, .file = file});
    close(file);
    return 0;
}

struct sampled_code symbolizer_locate(struct symbolizer *symbolizer, struct address_space *space,
                                      int32_t id, int32_t vpid, const uint64_t *chain, size_t count)
{
    struct sampled_code code = {0};
    const struct address_range *mapping = find_range(space->mappings, chain[0]);
    if (mapping && mapping->object) {
        struct code_object *object = symbolizer->objects->pdata[mapping->object];
        code.leaf =
            (struct code_address){mapping->object, chain[0] - mapping->start + mapping->offset};
        if (!object->was_opened)
            open_object(object, id);
    }
    for (size_t i = 0; space->has_jit && i < count; i++) {
        mapping = find_range(space->mappings, chain[i]);
        if (!mapping || mapping->object)
            continue;
        if (!space->perf_map && space->jit_samples++ % PERF_MAP_RETRY == 0)
            space->perf_map = open_perf_map(symbolizer, id, vpid);
        code.jit = (struct code_address){space->perf_map, chain[i]};
        break;
    }
    return code;
}

static void add_function(struct symbolizer *symbolizer, struct code_object *object, uint64_t start,
                         uint64_t size, const char *name)
{
    /* A symbol's version follows an @. */
    size_t length = MIN(strcspn(name, object->is_perf_map ? "\r\n" : "@"), FUNCTION_NAME_MAX);
    struct address_range function = {
        start, start + size, .is_prepared = object->is_perf_map,
        .name = g_string_chunk_insert_len(symbolizer->names, name, (gssize)length)};
    if (size > 0)
        g_array_append_val(object->functions, function);
}

/* Each line has a start and a size in hexadecimal, and then a name. */
static void read_perf_map(struct symbolizer *symbolizer, struct code_object *object)
{
    FILE *file = fdopen(object->file, "r");
    char *line = NULL;
    for (size_t room = 0; file && getline(&line, &room, file) > 0;) {
        char *at;
        uint64_t start = strtoull(line, &at, 16);
        uint64_t size = strtoull(at, &at, 16);
        add_function(symbolizer, object, start, size, g_strchug(at));
    }
    free(line);
    if (file) {
        fclose(file);
        object->file = -1;
    }
}

static void read_symbols(struct symbolizer *symbolizer, struct code_object *object,
                         Dwfl_Module *module)
{
    GElf_Addr bias;
    Elf *elf = dwfl_module_getelf(module, &bias);
    GElf_Phdr segment;
    for (int number = 0; elf && gelf_getphdr(elf, number, &segment); number++) {
        int count =
            segment.p_type == PT_LOAD && segment.p_flags & PF_X ? dwfl_module_getsymtab(module) : 0;
        for (int i = 1; i < count; i++) {
            GElf_Sym symbol;
            GElf_Addr address;
            const char *name =
                dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);
            if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
                address - bias - segment.p_vaddr < segment.p_filesz)
                add_function(symbolizer, object,
                             address - bias - segment.p_vaddr + segment.p_offset, symbol.st_size,
                             name);
        }
    }
}

/* libdw searches its symbols one by one for each address, so they are copied and sorted instead. */
static void read_elf(struct symbolizer *symbolizer, struct code_object *object)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo};
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *module =
        session ? dwfl_report_elf(session, object->path, object->path, object->file, 0, true)
                : NULL;
    if (module) {
        object->file = -1;
        dwfl_report_end(session, NULL, NULL);
        read_symbols(symbolizer, object, module);
    }
    dwfl_end(session);
}

/* Among the names of one function the shortest comes last, and so is the one that is found. */
static int by_start(const void *left, const void *right)
{
    const struct address_range *a = left;
    const struct address_range *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    /* In a perf map the later line counts, and the sort is stable. */
    return a->is_prepared ? 0 : (int)strlen(b->name) - (int)strlen(a->name);
}

static const char *function_at(struct symbolizer *symbolizer, struct code_address address)
{
    struct code_object *object = symbolizer->objects->pdata[address.object];
    if (!object->functions) {
        object->functions = g_array_new(FALSE, FALSE, sizeof(struct address_range));
        if (object->file >= 0)
            (object->is_perf_map ? read_perf_map : read_elf)(symbolizer, object);
        g_array_sort(object->functions, by_start);
    }
    struct address_range *function = find_range(object->functions, address.offset);
    if (function && !function->is_prepared) {
        char *plain = cplus_demangle(function->name, DMGL_AUTO);
        if (plain)
            function->name = g_string_chunk_insert_len(
                symbolizer->names, plain, (gssize)MIN(strlen(plain), FUNCTION_NAME_MAX));
        function->is_prepared = true;
        free(plain);
    }
    return function ? function->name : "";
}

void symbolizer_name(struct symbolizer *symbolizer, const struct sampled_code *code,
                     struct linux_event *sample)
{
    const struct code_object *object = symbolizer->objects->pdata[code->leaf.object];
    sample->jit_function = function_at(symbolizer, code->jit);
    if (code->leaf.object) {
        sample->function = function_at(symbolizer, code->leaf);
        sample->library = object->path;
    }
}
