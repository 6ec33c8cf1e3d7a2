/* Fills a job's ranks, series and logs from the events of one node after another. */
#ifndef ROCM_LTTNG_ANALYSIS_RANKS_COLLECT_H
#define ROCM_LTTNG_ANALYSIS_RANKS_COLLECT_H

#include "replay/analysis/ranks/job.h"

struct job_builder;

/* Borrows the job. Destroy the builder after the job's labels have last been used. */
struct job_builder *job_builder_create(struct job *job);
void job_builder_destroy(struct job_builder *builder);

void collect_begin_node(struct job_builder *builder, const struct node_view *view);
int collect_event(struct job_builder *builder, const struct event *event, struct error *error);
int collect_end_node(struct job_builder *builder, struct error *error);

/* A listener for the idle analysis. Its context is the builder. */
int collect_idle(void *context, const struct idle_interval *interval, struct error *error);

/* The labels that every job has. */
enum {
    LABEL_UNKNOWN,       /* Idle time whose cause is not known. */
    LABEL_LATE_START,    /* The time by which a GPU's first kernel followed its peer's. */
    LABEL_COMMUNICATION, /* Time in other collectives that no wait explains. */
};

#endif
