/* Writes the parts of JSON into a buffer that has room. Each function returns the new end. */
#ifndef ROCM_LTTNG_RENDER_EXPORT_JSON_BUFFER_H
#define ROCM_LTTNG_RENDER_EXPORT_JSON_BUFFER_H

#include <stdint.h>
#include <string.h>

#include "replay/render/json_text.h"

#define json_put_literal(at, text) ((char *)mempcpy(at, "" text, sizeof(text) - 1))

char *json_put_count(char *at, uint64_t count);
char *json_put_number(char *at, int64_t number);
char *json_put_address(char *at, uint64_t address); /* "0x1f", in quotes */
char *json_put_microseconds(char *at, uint64_t ns); /* 1.234 */
char *json_put_real(char *at, double real);         /* Infinity becomes the largest number. */

#endif
