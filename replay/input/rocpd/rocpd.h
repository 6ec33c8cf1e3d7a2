/* The rocpd format, schema 3: databases from rocprofv3 and rocprofiler-systems. */
#ifndef ROCM_LTTNG_ROCPD_ROCPD_H
#define ROCM_LTTNG_ROCPD_ROCPD_H

#include "replay/input/load.h"
#include "replay/model/origin.h"
#include "replay/model/pool.h"

struct rocpd;

/* Reads the schema and the small tables. Borrows the pool. NULL on failure. */
struct rocpd *rocpd_open(const char *path, struct pool *pool, struct error *error);
void rocpd_close(struct rocpd *rocpd);

const struct origin *rocpd_origin(const struct rocpd *rocpd);

/* Stores every sound row in `load->events`, and accounts for every row in `load->census`. */
int rocpd_load(struct rocpd *rocpd, const struct load *load, struct error *error);

#endif
