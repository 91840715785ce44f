/* The rates that an evaluation reports. */
#pragma once

#include "core/trainer/eval/trial.h"

typedef enum {
    CF_FIGURE_RANK,

    CF_FIGURE_AUC,
    CF_FIGURE_EER,
    CF_FIGURE_VERIFIED,
    CF_FIGURE_FOUND,
    CF_FIGURE_MODEL_FOUND, /* as the daemon decides */
    CF_FIGURE_MODEL_FALSE_ALARMS,
} CfFigureKind;

typedef struct {
    CfFigureKind kind;
    double at; /* the rank, or the rate of false matches */
    char key[48], label[48];
} CfFigure;

CfFigure cf_figure(CfFigureKind kind, double at);
CfRate cf_figure_measure(const CfFigure *figure, const CfTrial *trial);

/* A rate over the runs of an experiment: the mean of its value, bounds and threshold. Random
 * splits of one set overlap, so more of them do not narrow the interval. */
typedef struct {
    CfRate mean;
    int runs;
    double squares; /* of the values' distances from their mean */
} CfEstimate;

void cf_estimate_add(CfEstimate *estimate, CfRate rate);
double cf_estimate_deviation(const CfEstimate *estimate);

/* In percent: "97.0", "97.0 +-1.2" for several runs, or "unsupported"; and "91.5-99.0" or "".
 * The caller frees them. */
char *cf_estimate_text(const CfEstimate *estimate, const CfFigure *figure, const char *plus_minus);
char *cf_interval_text(const CfEstimate *estimate, const CfFigure *figure);
