/* The parts of the HTML report. */
#pragma once

#include "core/trainer/eval/report.h"

typedef struct {
    GString *out;
    const CfExperiment *experiment;
    const GArray *results;
    GPtrArray *fullest; /* the last result of each series */
} CfPage;

/* Appends with every argument escaped. */
void cf_page_add(const CfPage *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

void cf_page_add_curves(const CfPage *page);
void cf_page_add_scores(const CfPage *page);
void cf_page_add_mistakes(const CfPage *page, size_t limit);
void cf_page_add_refusals(const CfPage *page);
