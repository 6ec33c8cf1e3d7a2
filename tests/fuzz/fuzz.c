#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "replay/base/files.h"

static char *folder;

static void remove_folder(void)
{
    g_autoptr(GPtrArray) files = files_list(folder);
    for (unsigned i = 0; i < files->len; i++)
        remove(files->pdata[i]);
    remove(folder);
}

char *fuzz_write(const char *name, const char *bytes, size_t size)
{
    if (!folder) {
        folder = g_dir_make_tmp("rocm-lttng-fuzz-XXXXXX", NULL);
        g_assert(folder);
        atexit(remove_folder);
    }
    char *path = g_build_filename(folder, name, NULL);
    /* Some file systems flush a file that is truncated and written again. */
    remove(path);
    if (!g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL))
        g_error("cannot write %s", path);
    return path;
}

void fuzz_check_text(const char *text, size_t limit)
{
    g_assert(text && strlen(text) <= limit && g_utf8_validate(text, -1, NULL));
}

static fuzz_function *chosen_target(void)
{
    static const struct {
        const char *name;
        fuzz_function *function;
    } targets[] = {
        {"record", fuzz_record},           {"log", fuzz_log},     {"marker", fuzz_marker},
        {"clock_facts", fuzz_clock_facts}, {"times", fuzz_times}, {"filter", fuzz_filter},
        {"package", fuzz_package},         {"json", fuzz_stream}, {"csv", fuzz_stream},
        {"archive", fuzz_archive},         {"table", fuzz_table}, {"wal", fuzz_wal},
        {"journal", fuzz_journal}};
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        if (g_strcmp0(g_getenv("FUZZ_TARGET"), targets[i].name) == 0)
            return targets[i].function;
    }
    fputs("set FUZZ_TARGET to the name of a folder in tests/fuzz/seeds\n", stderr);
    exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static fuzz_function *target;
    if (!target) {
        target = chosen_target();
        g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    }
    if (size > 0)
        target((const char *)bytes, size);
    return 0;
}
