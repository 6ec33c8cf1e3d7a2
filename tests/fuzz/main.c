/* Without libFuzzer: runs a target on each file in a folder, and on starts of each. */
#include <stdio.h>

#include "replay/base/files.h"
#include "tests/fuzz/fuzz.h"

int main(int count, char **arguments)
{
    g_autoptr(GPtrArray) seeds = count == 2 ? files_list(arguments[1]) : NULL;
    if (!seeds || seeds->len == 0) {
        fputs("give one folder of inputs\n", stderr);
        return 2;
    }
    for (unsigned i = 0; i < seeds->len; i++) {
        g_autofree char *bytes = NULL;
        size_t size;
        if (!g_file_get_contents(seeds->pdata[i], &bytes, &size, NULL))
            g_error("cannot read %s", (char *)seeds->pdata[i]);
        /* A long file has too many starts to try them all. */
        for (size_t step = size / 1024 * 13 + 1; size > 0; size -= MIN(step, size)) {
            /* A copy of the exact size lets AddressSanitizer see a read past its end. */
            g_autofree uint8_t *copy = g_memdup2(bytes, size);
            LLVMFuzzerTestOneInput(copy, size);
        }
    }
    return 0;
}
