#include "replay/commands/account.h"

#include <inttypes.h>

#include "replay/cli/print.h"

enum {
    /* For people. A document has them all. */
    LINES_MAX = 20
};

static unsigned length_of(const GArray *array)
{
    return array ? array->len : 0;
}

/* True while there is room for the line at `index`. */
static bool shows(unsigned index, unsigned count, print_function *print)
{
    if (index == LINES_MAX && count > index)
        print("  and %u more like these; --json lists them all", count - index);
    return index < MIN(count, LINES_MAX);
}

static void warn_of_inputs(const struct reading *reading)
{
    const GArray *faults = reading->census.faults;
    for (unsigned i = 0; shows(i, length_of(faults), print_warning); i++) {
        const struct fault *fault = &g_array_index(faults, struct fault, i);
        print_warning("%s: %s", fault->input, fault->message);
    }
    const GArray *duplicates = reading->inputs->duplicates;
    for (unsigned i = 0; shows(i, duplicates->len, print_warning); i++) {
        const struct duplicate *duplicate = &g_array_index(duplicates, struct duplicate, i);
        print_warning("%s repeats a run of %s, which counts once", duplicate->path,
                      duplicate->original);
    }
    g_autoptr(GPtrArray) misses = filter_misses(&reading->filter);
    for (unsigned i = 0; i < misses->len; i++)
        print_warning("%s", (char *)misses->pdata[i]);
    struct error nothing_left = {0};
    if (misses->len == 0 && reading_conclude(reading, &nothing_left) < 0)
        print_warning("%s", nothing_left.causes[0]);
}

static void list_rejections(const struct reading *reading, print_function *print, const char *lead)
{
    const GArray *rejections = reading->census.rejections;
    for (unsigned i = 0; shows(i, length_of(rejections), print); i++) {
        const struct rejection *rejection = &g_array_index(rejections, struct rejection, i);
        bool is_only = g_str_equal(rejection->input, reading->paths[0]) && !reading->paths[1];
        print("%s%s in %s%s%s (such as id %" PRId64 "): %s", lead,
              label_count(rejection->rows).text, rejection->table, is_only ? "" : " of ",
              is_only ? "" : rejection->input, rejection->lowest_id,
              rejection_wordings[rejection->reason].words);
    }
}

void account_warn(const struct reading *reading)
{
    warn_of_inputs(reading);
    list_rejections(reading, print_warning, "rows rejected: ");
}

void account_print(const struct reading *reading)
{
    const struct census *census = &reading->census;
    const struct inputs *inputs = reading->inputs;
    warn_of_inputs(reading);
    if (inputs->runs->len > 1 || inputs->other_files)
        print_line("Runs: %s. Files: %s. Nodes: %s. Other files passed over: %s.",
                   label_count(inputs->runs->len).text, label_count(inputs->files).text,
                   label_count(inputs->nodes->len).text, label_count(inputs->other_files).text);
    if (census->faults)
        print_line("Faults in files: %s", label_count(census->faults->len).text);
    if (reading->filter.drops_rows || census->filtered)
        print_line("Rows filtered out: %s", label_count(census->filtered).text);
    print_line("Rows rejected: %s", label_count(census_total_rejected(census)).text);
    list_rejections(reading, print_line, "  ");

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

static void document_inputs(json_object *document, const struct reading *reading)
{
    const struct inputs *inputs = reading->inputs;
    document_text(document, "input", reading->paths[0]);
    json_object *list = document_array(document, "inputs");
    for (unsigned i = 0; i < inputs->runs->len; i++) {
        const struct run *run = inputs->runs->pdata[i];
        json_object *entry = document_element(list);
        document_count(entry, "run", run->number);
        document_text(entry, "input", run->path);
        document_text(entry, "hostname", run->origin.hostname);
    }
    document_count(document, "other_files", inputs->other_files);
    list = document_array(document, "duplicates");
    for (unsigned i = 0; i < inputs->duplicates->len; i++) {
        const struct duplicate *duplicate = &g_array_index(inputs->duplicates, struct duplicate, i);
        json_object *entry = document_element(list);
        document_text(entry, "input", duplicate->path);
        document_text(entry, "original", duplicate->original);
    }
}

static void document_losses(json_object *document, const struct census *census)
{
    json_object *list = document_array(document, "faults");
    for (unsigned i = 0; i < length_of(census->faults); i++) {
        json_object *entry = document_element(list);
        document_text(entry, "input", g_array_index(census->faults, struct fault, i).input);
        document_text(entry, "message", g_array_index(census->faults, struct fault, i).message);
    }
    document_count(document, "filtered_rows", census->filtered);
    document_count(document, "rejected_rows", census_total_rejected(census));
    list = document_array(document, "rejected");
    for (unsigned i = 0; i < length_of(census->rejections); i++) {
        const struct rejection *rejection = &g_array_index(census->rejections, struct rejection, i);
        json_object *entry = document_element(list);
        document_text(entry, "input", rejection->input);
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

json_object *account_document(const struct reading *reading)
{
    warn_of_inputs(reading);
    json_object *document = json_object_new_object();
    document_text(document, "status", census_is_partial(&reading->census) ? "partial" : "complete");
    document_inputs(document, reading);
    document_losses(document, &reading->census);
    return document;
}
