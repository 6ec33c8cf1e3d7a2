/*
 * The JSON that we read: a marker's message, and the facts that `record` leaves about the clocks.
 */
#include <string.h>

#include "replay/clock/machine.h"
#include "replay/input/rocpd/event_details.h"
#include "tests/fuzz/fuzz.h"

void fuzz_marker(const char *bytes, size_t size)
{
    static struct string_cache categories;
    static struct event_details details;
    if (!id_map_find(&categories.known, 1))
        *(struct db_string *)id_map_add(&categories.known, 1, sizeof(struct db_string)) =
            (struct db_string){.text = "MARKER_CORE_API", .channel = CHANNEL_marker};
    struct event_row row = {.category_id.number = 1, .extdata = {.size = size, .text = bytes}};
    struct read_stats stats = {0};
    details.stats = &stats;
    details_reset(&details);
    details_add_event(&details, &row, &categories);
    fuzz_check_text(details.message, EVENT_NAME_MAX);
    fuzz_check_text(details.extdata, EVENT_TEXT_MAX);
    /* What cannot be read is kept. */
    g_assert(!stats.remarks[REMARK_broken_json] || (*details.extdata && !*details.message));
    read_stats_clear(&stats);
}

void fuzz_clock_facts(const char *bytes, size_t size)
{
    g_autofree char *path = fuzz_write(CLOCK_FACTS_FILE, bytes, size);
    struct clock_facts facts = {0};
    struct error error = {0};
    int status = clock_facts_find(&facts, path, &error);
    g_assert(status == (error.depth ? -1 : 1));
    if (status < 0)
        return;
    g_assert(memchr(facts.boot_id, '\0', sizeof facts.boot_id));
    __int128 lead_ns =
        (__int128)facts.suspended_ns + facts.boottime_offset_ns - facts.monotonic_offset_ns;
    g_assert(clock_facts_lead_ns(&facts, false) == lead_ns);
}
