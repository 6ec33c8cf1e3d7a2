/*
 * What a file's name suggests. Formats are recognised by their contents. Names only decide which
 * files belong together, which are worth unpacking, and which deserve a warning if they are not
 * read.
 */
#ifndef ROCM_LTTNG_INPUT_FILE_NAMES_H
#define ROCM_LTTNG_INPUT_FILE_NAMES_H

#include <stdbool.h>
#include <stdint.h>

/* It ends in exactly ".db" or ".rpd". */
bool name_is_plain_database(const char *path);

/* Each of the others ignores case, and looks past a suffix of compression such as ".gz". */

/* It has the name that some profiler gives its output, whether or not that form can be read. */
bool name_is_profile(const char *path);

/* It ends in ".db" or ".rpd". */
bool name_is_database(const char *path);

/* It is the write-ahead log or the journal of a database. */
bool name_is_journal(const char *path);

/* It ends as a compressed file does, or as an archive does. */
bool name_is_compressed(const char *path);
bool name_is_archive(const char *path);

/* rocprofv3 names each CSV file PREFIX_DOMAIN.csv. Free both texts with g_free(). */
bool csv_name_split(const char *path, char **prefix, char **domain);

/* The pid with which the prefix ends, or -1. */
int64_t csv_name_pid(const char *path);

#endif
