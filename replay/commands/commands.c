#include "replay/commands/commands.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "replay/cli/print.h"

static bool is_writable(const char *folder)
{
    if (!folder || access(folder, W_OK) < 0)
        return false;
    errno = ENOTDIR;
    return g_file_test(folder, G_FILE_TEST_IS_DIR);
}

const char *choose_temp_dir(const char *chosen, const char *preferred, struct error *error)
{
    if (chosen && !is_writable(chosen)) {
        error_add_errno(error, "cannot write in --temp-dir %s", chosen);
        return NULL;
    }
    const char *folders[] = {chosen, preferred, g_getenv("TMPDIR"), "/var/tmp"};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        if (is_writable(folders[i]))
            return folders[i];
    }
    /* A small input needs no folder, so this is not yet a failure. */
    return "/tmp";
}

int parse_shift(const char *text, int64_t *shift_ns, struct error *error)
{
    if (g_ascii_string_to_signed(text ? text : "0", 10, -G_MAXINT64, G_MAXINT64, shift_ns, NULL))
        return 0;
    return fail(error, "--shift needs a whole number of nanoseconds, not \"%s\"", text);
}

static const struct rejection *rejection_at(const struct census *census, unsigned index)
{
    if (!census->rejections || index >= census->rejections->len)
        return NULL;
    return &g_array_index(census->rejections, struct rejection, index);
}

void print_account(const struct census *census)
{
    print_line("Rows rejected: %s", label_count(census_total_rejected(census)).text);
    const struct rejection *rejection;
    for (unsigned i = 0; (rejection = rejection_at(census, i)); i++)
        print_line("  %s in %s (such as id %" PRId64 "): %s", label_count(rejection->rows).text,
                   rejection->table, rejection->lowest_id,
                   rejection_wordings[rejection->reason].words);

    bool has_heading = false;
    for (unsigned i = 0; i < REMARK_COUNT; i++) {
        if (!census->remarks[i])
            continue;
        if (!has_heading)
            print_line("Remarks:");
        has_heading = true;
        print_line("  %s x %s", label_count(census->remarks[i]).text, remark_wordings[i].words);
    }
}

void document_account(json_object *document, const struct census *census)
{
    document_count(document, "rejected_rows", census_total_rejected(census));
    json_object *list = document_array(document, "rejected");
    const struct rejection *rejection;
    for (unsigned i = 0; (rejection = rejection_at(census, i)); i++) {
        json_object *entry = document_element(list);
        document_text(entry, "table", rejection->table);
        document_text(entry, "reason", rejection_wordings[rejection->reason].key);
        document_count(entry, "rows", rejection->rows);
        document_number(entry, "example_id", rejection->lowest_id);
    }
    json_object *remarks = document_object(document, "remarks");
    for (unsigned i = 0; i < REMARK_COUNT; i++) {
        if (census->remarks[i])
            document_count(remarks, remark_wordings[i].key, census->remarks[i]);
    }
}

enum exit_status report_failure(const char *json, const struct error *error)
{
    if (json)
        document_print_error(error);
    return EXIT_FAILED;
}
