#include "core/trainer/eval/figure.h"
#include "core/trainer/eval/decisions.h"

#include <math.h>

CfFigure cf_figure(CfFigureKind kind, double at) {
    static const struct {
        const char *key, *label;
    } names[] = {
        [CF_FIGURE_RANK] = {"rank", "rank-"},
        [CF_FIGURE_AUC] = {"auc", "AUC"},
        [CF_FIGURE_EER] = {"eer", "EER"},
        [CF_FIGURE_VERIFIED] = {"verified_at_", "verified at "},
        [CF_FIGURE_FOUND] = {"found_at_", "found at "},
        [CF_FIGURE_MODEL_FOUND] = {"model_found", "found by default"},
        [CF_FIGURE_MODEL_FALSE_ALARMS] = {"model_false_alarms", "false alarms by default"},
    };
    CfFigure figure = {.kind = kind, .at = at};
    char key[24] = "", label[24] = "";
    if (kind == CF_FIGURE_RANK || kind == CF_FIGURE_VERIFIED || kind == CF_FIGURE_FOUND)
        g_snprintf(key, sizeof key, "%.10g", at);
    if (kind == CF_FIGURE_VERIFIED || kind == CF_FIGURE_FOUND)
        g_snprintf(label, sizeof label, "%g%%", 100 * at);
    g_snprintf(figure.key, sizeof figure.key, "%s%s", names[kind].key, key);
    g_snprintf(figure.label, sizeof figure.label, "%s%s", names[kind].label, *label ? label : key);
    return figure;
}

static CfRate as_the_daemon_decides(const CfFigure *figure, const CfTrial *trial) {
    if (!trial->searches)
        return (CfRate){.threshold = NAN};
    return figure->kind == CF_FIGURE_MODEL_FOUND
               ? cf_decisions_found(trial, trial->searches, NULL, figure->at)
               : cf_decisions_false_alarms(trial, trial->searches, NULL, figure->at);
}

CfRate cf_figure_measure(const CfFigure *figure, const CfTrial *trial) {
    switch (figure->kind) {
    case CF_FIGURE_RANK:
        return cf_metrics_rank(trial->metrics, (size_t)figure->at);
    case CF_FIGURE_AUC:
        return cf_metrics_auc(trial->metrics);
    case CF_FIGURE_EER:
        return cf_metrics_eer(trial->metrics);
    case CF_FIGURE_VERIFIED:
        return cf_metrics_verified(trial->metrics, figure->at);
    case CF_FIGURE_FOUND:
        return cf_metrics_found(trial->metrics, figure->at);
    default:
        return as_the_daemon_decides(figure, trial);
    }
}

/* Welford's running mean and variance. */
void cf_estimate_add(CfEstimate *estimate, CfRate rate) {
    CfRate *mean = &estimate->mean;
    double step = rate.value - mean->value, runs = ++estimate->runs;
    mean->supported = rate.supported && (runs == 1 || mean->supported);
    mean->value += step / runs;
    mean->low += (rate.low - mean->low) / runs;
    mean->high += (rate.high - mean->high) / runs;
    mean->threshold += (rate.threshold - mean->threshold) / runs;
    estimate->squares += step * (rate.value - mean->value);
}

double cf_estimate_deviation(const CfEstimate *estimate) {
    return estimate->runs > 1 ? sqrt(estimate->squares / (estimate->runs - 1)) : 0;
}

static int decimals(const CfFigure *figure) {
    return figure->kind == CF_FIGURE_AUC ? 2 : 1;
}

char *cf_estimate_text(const CfEstimate *estimate, const CfFigure *figure, const char *plus_minus) {
    if (!estimate->mean.supported)
        return g_strdup("unsupported");
    if (estimate->runs == 1)
        return g_strdup_printf("%.*f", decimals(figure), 100 * estimate->mean.value);
    return g_strdup_printf("%.*f %s%.*f", decimals(figure), 100 * estimate->mean.value, plus_minus,
                           decimals(figure), 100 * cf_estimate_deviation(estimate));
}

char *cf_interval_text(const CfEstimate *estimate, const CfFigure *figure) {
    if (!estimate->mean.supported)
        return g_strdup("");
    return g_strdup_printf("%.*f-%.*f", decimals(figure), 100 * estimate->mean.low,
                           decimals(figure), 100 * estimate->mean.high);
}
