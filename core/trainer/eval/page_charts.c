#include "core/trainer/eval/page_charts.h"
#include "core/trainer/eval/plot.h"

#include <math.h>

typedef size_t (*Curve)(const CfPage *page, const CfResult *result, CfMark *marks);

enum { MAX_MARKS = CF_ROC_POINTS };

static size_t cmc_marks(G_GNUC_UNUSED const CfPage *page, const CfResult *result, CfMark *marks) {
    size_t count = MIN(CF_CMC_RANKS, result->counts.subjects);
    for (size_t i = 0; i < count; i++)
        marks[i] = (CfMark){i + 1.0, result->cmc[i].mean.value, 0};
    return count;
}

static size_t roc_marks(G_GNUC_UNUSED const CfPage *page, const CfResult *result, CfMark *marks) {
    size_t count = 0;
    for (int point = 0; point < CF_ROC_POINTS; point++)
        if (result->roc[point].mean.supported)
            marks[count++] = (CfMark){cf_roc_rate(point), result->roc[point].mean.value, 0};
    return count;
}

/* A finished model is a level line. */
static size_t training_size_marks(const CfPage *page, const CfResult *fullest, CfMark *marks) {
    const GArray *portions = page->experiment->portions;
    size_t count = MIN(portions->len, MAX_MARKS);
    for (size_t i = 0; i < count; i++) {
        const CfResult *result = fullest->system->model ? fullest : fullest + 1 - count + i;
        marks[i] = (CfMark){g_array_index(portions, double, i), result->cmc[0].mean.value,
                            cf_estimate_deviation(&result->cmc[0])};
    }
    return count;
}

/* Fits the axes to the curves, and draws them. */
static void add_chart(const CfPage *page, const char *title, CfAxis x, const char *y, Curve curve) {
    CfPlot plot = {page->out, x, {.title = y, .low = 0.95, .high = 1, .percent = true}};
    CfMark marks[MAX_MARKS];
    for (unsigned i = 0; i < page->fullest->len; i++)
        for (size_t k = curve(page, page->fullest->pdata[i], marks); k-- > 0;) {
            plot.x.low = MIN(plot.x.low, marks[k].x);
            plot.x.high = MAX(plot.x.high, marks[k].x);
            plot.y.low = CLAMP(floor(20 * (marks[k].y - marks[k].spread)) / 20, 0, plot.y.low);
        }
    cf_plot_open(&plot, title);
    for (unsigned i = 0; i < page->fullest->len; i++)
        cf_plot_line(&plot, marks, curve(page, page->fullest->pdata[i], marks), i, !x.logarithmic);
    cf_plot_close(&plot);
}

void cf_page_add_curves(const CfPage *page) {
    cf_page_add(page, "<h2>Curves</h2><p class='legend'>");
    for (unsigned i = 0; i < page->fullest->len; i++) {
        g_autofree char *name = cf_series_name(page->fullest->pdata[i]);
        cf_page_add(page, "<span><i class='s%u%s'></i>%s</span>", i % CF_PLOT_COLOURS,
                    i < CF_PLOT_COLOURS ? "" : " dashed", name);
    }
    cf_page_add(page, "</p><div class='charts'>");
    add_chart(page, "Identification (CMC)", (CfAxis){.title = "Rank", .low = 1, .high = 5},
              "Probes identified", cmc_marks);
    add_chart(page, "Verification (ROC)",
              (CfAxis){"False match rate", 0.01, 1, .logarithmic = true, .percent = true},
              "Probes verified", roc_marks);
    if (page->experiment->portions->len > 1)
        add_chart(page, "Training size, with standard deviations",
                  (CfAxis){"Share of the training people", 0, 1, .percent = true}, "Rank-1",
                  training_size_marks);
    cf_page_add(page, "</div>\n");
}

void cf_page_add_scores(const CfPage *page) {
    cf_page_add(page, "<h2>Scores</h2><p class='legend'><span><i class='impostor'></i>other people"
                      "</span><span><i class='genuine'></i>same person</span></p>"
                      "<div class='charts'>");
    for (unsigned i = 0; i < page->fullest->len; i++) {
        const CfResult *result = page->fullest->pdata[i];
        const CfScoreBars *bars = &result->bars;
        CfPlot plot = {page->out,
                       {.title = "Score", .low = bars->low, .high = bars->high},
                       {.title = "Share of pairs", .high = 0.01, .percent = true}};
        for (int bar = 0; bar < CF_SCORE_BARS; bar++)
            plot.y.high = MAX(plot.y.high, 1.05 * MAX(bars->genuine[bar], bars->impostor[bar]));
        g_autofree char *name = cf_result_name(page->experiment, result);
        g_autofree char *title = g_markup_escape_text(name, -1);
        cf_plot_open(&plot, title);
        cf_plot_bars(&plot, bars->impostor, CF_SCORE_BARS, "impostor");
        cf_plot_bars(&plot, bars->genuine, CF_SCORE_BARS, "genuine");
        cf_plot_close(&plot);
    }
    cf_page_add(page, "</div>\n");
}
