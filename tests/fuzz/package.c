/* The index of a package. */
#include "replay/input/package.h"

#include <stdbool.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"

/* Patterns are matched against real folders, so they must stay within ours. */
static bool may_leave_folder(const char *bytes, size_t size)
{
    return memchr(bytes, '/', size) || memchr(bytes, '\\', size) || memmem(bytes, size, "..", 2);
}

void fuzz_package(const char *bytes, size_t size)
{
    static bool has_database;
    if (!has_database)
        g_free(fuzz_write("a.db", "", 0));
    has_database = true;
    if (may_leave_folder(bytes, size))
        return;
    g_autofree char *index = fuzz_write(PACKAGE_INDEX, bytes, size);
    g_autofree char *folder = g_path_get_dirname(index);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    struct error error = {0};
    int status = package_read(index, files, &error);
    g_assert((status < 0) == (error.depth > 0) && (status != 0 || files->len == 0));
    for (unsigned i = 0; i < files->len; i++)
        g_assert(g_str_has_prefix(files->pdata[i], folder));
}
