/* What GLib lacks for files. */
#ifndef ROCM_LTTNG_BASE_FILES_H
#define ROCM_LTTNG_BASE_FILES_H

#include <glib.h>

/* Removes a folder with all that is in it. Follows no link and stays on one file system. */
void files_remove_tree(const char *path);

/* The paths of a folder's entries, sorted; empty if it cannot be read. The caller unrefs it. */
GPtrArray *files_list(const char *folder);

#endif
