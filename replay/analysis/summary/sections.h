/* Writes a summary's tables to a result, in any format. Their names and their keys are public. */
#ifndef ROCM_LTTNG_ANALYSIS_SUMMARY_SECTIONS_H
#define ROCM_LTTNG_ANALYSIS_SUMMARY_SECTIONS_H

#include "replay/analysis/summary/suite.h"

/* Everything is borrowed. */
struct summary_writer {
    struct result *result;
    const struct summary_suite *suite;
    const struct summary_result *summary;
    struct error *error;
    unsigned top; /* The most rows that people see in a table, or 0 for all. */
    bool has_top; /* The user chose that number. */
    bool shows_full_names;

    /*
     * For a caller that writes its own heading and wants only some columns. `keys` names them in
     * their order, as in "name total_ns". `id`, if not NULL, replaces the section's name.
     */
    const char *id, *keys;
    const struct profile *profile; /* If not NULL, the section `profile` has only this one. */
};

/*
 * Such as "rank 6 on node3", or without a rank "pid 12 on node3". It is a temporary of the result.
 */
const char *process_title(const struct summary_writer *writer,
                          const struct summary_process *process);

int summary_write_section(const struct summary_writer *writer, enum summary_section section);

#endif
