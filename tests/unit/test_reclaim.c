#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "replay/sort/reclaim.h"

enum {
    BLOCK_BYTES = 64 << 10,
    BLOCKS = 200,
    KEPT_EVERY = 8,
    STRIDE = 77, /* Shares no factor with BLOCKS. */
};

static uint64_t bytes_held(int file)
{
    struct stat status;
    g_assert_cmpint(fstat(file, &status), ==, 0);
    return (uint64_t)status.st_blocks * 512;
}

static void test_frees_what_it_is_given_and_no_more(void)
{
    static uint8_t bytes[BLOCK_BYTES];
    static uint8_t wanted[BLOCK_BYTES];
    int file = memfd_create("blocks", MFD_CLOEXEC);
    memset(bytes, 1, sizeof bytes);
    for (unsigned i = 0; i < BLOCKS; i++)
        g_assert_cmpint(write(file, bytes, sizeof bytes), ==, sizeof bytes);

    struct reclaimer *reclaimer = reclaimer_start(file);
    for (uint64_t i = 0; i < BLOCKS; i++) {
        uint64_t block = i * STRIDE % BLOCKS;
        if (block % KEPT_EVERY != 0)
            reclaimer_add(reclaimer, block * BLOCK_BYTES, BLOCK_BYTES);
    }
    gint64 deadline = g_get_monotonic_time() + G_TIME_SPAN_MINUTE;
    while (bytes_held(file) > (uint64_t)BLOCKS / KEPT_EVERY * BLOCK_BYTES) {
        g_assert_cmpint(g_get_monotonic_time(), <, deadline);
        g_usleep(1000);
    }
    reclaimer_stop(reclaimer);

    for (off_t i = 0; i < BLOCKS; i++) {
        memset(wanted, i % KEPT_EVERY == 0, sizeof wanted);
        g_assert_cmpint(pread(file, bytes, sizeof bytes, i * BLOCK_BYTES), ==, sizeof bytes);
        g_assert_cmpmem(bytes, sizeof bytes, wanted, sizeof wanted);
    }
    close(file);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/reclaim/exact", test_frees_what_it_is_given_and_no_more);
    return g_test_run();
}
