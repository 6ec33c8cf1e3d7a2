/*
 * The folder that `record` fills. Under a launcher all ranks share it, and each has a part:
 *
 *                  alone       rank 3 on the host node1
 *     profile      profile/    profile/rank-3/
 *     gpu          gpu/        gpu/rank-3/
 *     system       system/     system/node1/rank-3/
 *
 * The ranks agree through mkdir() and link() alone, which are atomic on NFS too.
 */
#ifndef ROCM_LTTNG_LTTNG_RECORD_FOLDER_H
#define ROCM_LTTNG_LTTNG_RECORD_FOLDER_H

#include "replay/lttng/launcher.h"

struct record_folder {
    struct launcher_rank job;            /* Its size is 0 unless there are several ranks. */
    char *root, *profile, *gpu, *system; /* Owned; absolute. */
    bool has_made_root;
    bool is_first_on_node;
    /* The date of CLOCK_MONOTONIC's 0, which all ranks of a node share. */
    int64_t clock_offset_ns;
};

/* Works out the paths, and touches nothing. */
void record_folder_init(struct record_folder *folder, const char *output);
void record_folder_clear(struct record_folder *folder);

/* Makes this rank's part. It refuses a folder that holds anything but this job's other parts. */
int record_folder_create(struct record_folder *folder, const char *output, struct error *error);

/* Notes the host's name beside the profiles, for formats that do not store it. */
void record_folder_name_host(const struct record_folder *folder);

/* Undoes record_folder_create(), if the program cannot be started. */
void record_folder_remove(const struct record_folder *folder);

#endif
