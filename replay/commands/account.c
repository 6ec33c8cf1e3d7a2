#include "replay/commands/account.h"

#include "replay/cli/print.h"

static unsigned length_of(const GArray *array)
{
    return array ? array->len : 0;
}

static void warn_of_inputs(const struct reading *reading)
{
    outcome_list_warnings(reading->inputs, &reading->census, &reading->filter, print_warning);
}

void account_warn(const struct reading *reading)
{
    warn_of_inputs(reading);
    outcome_list_rejections(&reading->census, "rows rejected: ", print_warning);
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
    outcome_list_rejections(census, "  ", print_line);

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
