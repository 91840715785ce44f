/* The HTML report while it is being written. */
#pragma once

#include "core/trainer/eval/experiment.h"

typedef struct {
    GString *out;
    const CfExperiment *experiment;
    const GArray *results;
    GPtrArray *fullest; /* the last result of each series */
} CfPage;

/* Appends with every argument escaped. */
void cf_page_add(const CfPage *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
