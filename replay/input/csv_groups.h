/* Brings together the CSV files that rocprofv3 has written for one process. */
#ifndef ROCM_LTTNG_INPUT_CSV_GROUPS_H
#define ROCM_LTTNG_INPUT_CSV_GROUPS_H

#include "replay/input/finder.h"

/*
 * Takes a list of `struct found` and returns another, in which each set of files with one prefix is
 * one item that has them as its parts. If the user has named one of them, the rest are added from
 * its folder. Files of statistics are no parts; in a folder they stay in the list.
 */
GArray *csv_groups_form(GArray *files);

/* The part after which a group is named. */
const struct found *csv_groups_main_part(const struct found *group);

#endif
