/* Turns the records of a log into events. */
#ifndef ROCM_LTTNG_TEXT_LOG_H
#define ROCM_LTTNG_TEXT_LOG_H

#include "replay/input/synthetic_info.h"
#include "replay/input/text_log/log_lines.h"

/* Reads all the lines into the first intake, as its task 0. */
int log_store(struct lines *lines, const struct load *load, struct string_pool *pool,
              struct synthetic_info *info, struct error *error);

#endif
