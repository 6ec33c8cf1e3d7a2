/* An output file that gets its name only when it is whole, so that a failure leaves nothing. */
#ifndef ROCM_LTTNG_BASE_OUTPUT_FILE_H
#define ROCM_LTTNG_BASE_OUTPUT_FILE_H

#include <stdio.h>

#include "replay/base/error.h"

/* The application_id, "RLTQ", of a SQLite database that we wrote, and may therefore replace. */
#define OUTPUT_DATABASE_ID 0x524c5451

struct output_file;

/*
 * "-" is standard output; that, a pipe or a device is written to directly. Replaces a file only
 * with `force`, and never another's database or one of `inputs`, which end at a NULL. NULL on
 * failure.
 */
struct output_file *output_file_open(const char *path, bool force, const char *const *inputs,
                                     struct error *error);

/* Fails if the output would replace this input. Call it for each input found in a folder. */
int output_file_spare(const struct output_file *file, const char *input, struct error *error);

/* Borrowed. Writes need no checks: the commit notices any that failed. */
FILE *output_file_stream(const struct output_file *file);
bool output_file_is_stdout(const struct output_file *file);

int output_file_commit(struct output_file *file, struct error *error);

/* Without a commit, what was written is dropped. Takes NULL. */
void output_file_close(struct output_file *file);

#endif
