/* Output for scripts: JSON objects, built a member at a time. */
#ifndef ROCM_LTTNG_RENDER_DOCUMENT_H
#define ROCM_LTTNG_RENDER_DOCUMENT_H

#include <json.h>
#include <stdint.h>

#include "replay/base/error.h"

/* The text may be any bytes: those that are not UTF-8 become \xNN. */
void document_text(json_object *object, const char *key, const char *text);
void document_count(json_object *object, const char *key, uint64_t count);
void document_number(json_object *object, const char *key, int64_t number);
void document_real(json_object *object, const char *key, double real); /* null unless finite */
void document_flag(json_object *object, const char *key, bool flag);
void document_null(json_object *object, const char *key);

/* These return the new child, which its parent owns. */
json_object *document_object(json_object *object, const char *key);
json_object *document_array(json_object *object, const char *key);
json_object *document_element(json_object *array);

/* Prints to standard output, and frees the document. */
void document_print(json_object *document);

/* The same without the opening brace, to end an object whose first members were streamed. */
void document_print_rest(json_object *document);

/* {"status": "failed", "error": {...}} */
json_object *document_of_error(const struct error *error);
void document_print_error(const struct error *error);

#endif
