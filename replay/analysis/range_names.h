/* Gives one name to ranges that differ only in a number, such as "step 7" and "step 8". */
#ifndef ROCM_LTTNG_ANALYSIS_RANGE_NAMES_H
#define ROCM_LTTNG_ANALYSIS_RANGE_NAMES_H

#include "tp/event.h"

/*
 * Replaces each number with N, so that "ProfilerStep#12" becomes "ProfilerStep#N". Digits that are
 * part of a word stay, as in "conv2d" and "aten::log10". Returns `name` itself if it has no number,
 * and otherwise `folded`.
 */
const char *range_name_fold(const char *name, char folded[static EVENT_NAME_MAX + 1]);

#endif
