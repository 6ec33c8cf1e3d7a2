/* Operations on files and folders that GLib lacks. */
#ifndef ROCM_LTTNG_BASE_FILES_H
#define ROCM_LTTNG_BASE_FILES_H

#include <glib.h>
#include <stdbool.h>

/* Removes a folder with all that is in it. Follows no link and stays on one file system. */
void files_remove_tree(const char *path);

/* False, with errno, unless it is a folder in which we may make files. It may be NULL. */
bool files_is_writable(const char *folder);

/* Judges by the text alone whether a path lies somewhere below a folder. */
bool files_is_below(const char *path, const char *folder);

/* $TMPDIR, else /var/tmp, else /tmp, whether or not that last can be written to. */
const char *files_temp_dir(void);

/* Opens a new file that has no name, and so vanishes when closed. Returns -1 with errno. */
int files_open_nameless(const char *folder);

/* The paths of a folder's entries, sorted; empty if it cannot be read. The caller unrefs it. */
GPtrArray *files_list(const char *folder);

/* An empty set of folders, for a search that follows links. The caller unrefs it. */
GHashTable *files_visits_create(void);

/* Adds a folder to the set. False if it was there, by whatever path, or is no folder. */
bool files_visit(GHashTable *visits, const char *folder);

#endif
