/* Finds the records of a log among whatever else the program printed, in fixed memory. */
#ifndef ROCM_LTTNG_INPUT_LOG_LINES_H
#define ROCM_LTTNG_INPUT_LOG_LINES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "replay/base/progress.h"

enum {
    LINES_BLOCK = 64 << 10,
};

/* From a record's first word to the end of its line, or to the next record if that comes first. */
struct log_line {
    const char *text; /* Borrowed until the next call. It has no NUL, nor is it followed by one. */
    size_t size;      /* 0 if it is too long. */
    int64_t number;   /* From 1. */
    bool is_ended;    /* By a line break. */
};

/* Set the first four members and zero the rest. */
struct log_lines {
    FILE *file;                /* Borrowed. */
    uint64_t bytes_left;       /* Read no more than this. */
    size_t block;              /* Read this much at a time. */
    struct progress *progress; /* Borrowed; may be NULL. Counts bytes. */

    char *bytes; /* Owned. */
    size_t room, filled, at, start;
    int64_t breaks;
    bool is_in_record, is_drained;
};

void log_lines_clear(struct log_lines *lines);

/* 1 with a line, 0 at the end, -1 on failure. */
int log_lines_next(struct log_lines *lines, struct log_line *line, struct error *error);

#endif
