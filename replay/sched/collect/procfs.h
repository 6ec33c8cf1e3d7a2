/*
 * Reads the small files of /proc and /sys. An `id` here is a task's number in /proc, which is not
 * its tid when /proc was mounted in an outer PID namespace.
 */
#ifndef ROCM_LTTNG_SCHED_COLLECT_PROCFS_H
#define ROCM_LTTNG_SCHED_COLLECT_PROCFS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Opens one of a task's files. Returns the descriptor, or -1. */
int procfs_open(int32_t id, const char *name);

/* These two read a file from its start as a string, and return false if that gives nothing. */
bool procfs_reread(int file, char *text, size_t size);
bool procfs_read(int32_t id, const char *name, char *text, size_t size);

struct task_status {
    char name[16];
    char state;         /* As ps shows it. */
    int32_t id;         /* In /proc. */
    int32_t tid, pid;   /* In the namespace that was asked for. */
    int32_t vtid, vpid; /* In the task's own namespace. */
    uint64_t switches;  /* How often it has left a CPU. */
    unsigned level;     /* How many namespaces that is below the one of /proc. */
};

/* Reads the ids at `level` namespaces below the one of /proc. An `id` of 0 is this process. */
bool procfs_status(int32_t id, unsigned level, struct task_status *status);

/* Returns the task's state as ps shows it, or 0, and gives its count of major page faults. */
char procfs_stat(int32_t id, uint64_t *major_faults);

/* Appends the ids of the thread's child processes to an array of int32_t. */
void procfs_children(int32_t id, GArray *ids);

/* Returns the numbers of a list such as "0-3,8" in a file, as an array of int. Unref it. */
GArray *procfs_cpu_list(const char *path);

#endif
