/* Writes the parts of JSON into a buffer that has room. Each function returns the new end. */
#ifndef ROCM_LTTNG_RENDER_EXPORT_JSON_BUFFER_H
#define ROCM_LTTNG_RENDER_EXPORT_JSON_BUFFER_H

#include <stdint.h>
#include <string.h>

#include "replay/render/json_text.h"

#define pen_literal(at, text) ((char *)mempcpy(at, "" text, sizeof(text) - 1))

char *pen_count(char *at, uint64_t count);
char *pen_number(char *at, int64_t number);
char *pen_address(char *at, uint64_t address); /* "0x1f", in quotes */
char *pen_microseconds(char *at, uint64_t ns); /* 1.234 */
char *pen_real(char *at, double real);         /* Infinity becomes the largest number. */

#endif
