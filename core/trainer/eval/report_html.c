#include "config.h"

#include "core/trainer/eval/page_charts.h"
#include "core/trainer/eval/page_pictures.h"
#include "core/trainer/eval/plot.h"
#include "core/trainer/eval/report.h"

static const char HEAD[] =
    "<!doctype html><html lang='en'><head><meta charset='utf-8'>"
    "<meta name='viewport' content='width=device-width,initial-scale=1'>"
    "<meta http-equiv='Content-Security-Policy' "
    "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">"
    "<title>Crossface evaluation</title><style>\n"
    "body{margin:0;background:#f5f6f8;color:#1d2430;font:15px/1.5 system-ui,sans-serif}\n"
    "main{max-width:1140px;margin:auto;padding:24px 20px 60px}\n"
    "h1{margin:8px 0;font-size:28px}h2{margin:36px 0 8px;font-size:20px}h3{font-size:16px}\n"
    "p,dd{color:#4b5566}p{margin:6px 0 12px}h3,p,li,figcaption{overflow-wrap:anywhere}\n"
    "figure,.card,.mistake{margin:0;padding:14px;background:#fff;border:1px solid #dfe3ea;"
    "border-radius:8px}\n"
    ".card{overflow-x:auto;padding:4px 14px}\n"
    "table{width:100%;border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
    "th,td{padding:7px 6px;font-size:13px;text-align:right}th:first-child{text-align:left}\n"
    "td{white-space:nowrap}tbody th{min-width:110px;overflow-wrap:anywhere}\n"
    "thead th{min-width:46px;font-size:12px;color:#4b5566;vertical-align:bottom}\n"
    "tbody tr{border-top:1px solid #e8ebf0;vertical-align:top}\n"
    "td small{display:block;color:#667085;font-size:11px;font-weight:400}\n"
    ".best{font-weight:700;color:#0b6e4f}td.none{color:#667085;font-size:12px}\n"
    ".charts,.mistakes{display:grid;gap:14px;"
    "grid-template-columns:repeat(auto-fill,minmax(min(var(--width),100%),1fr))}\n"
    ".charts{--width:420px}.mistakes{--width:320px}\n"
    "figcaption{font-weight:600;margin-bottom:6px}svg{display:block}\n"
    "text{font-size:12px;fill:#4b5566}.grid{stroke:#e8ebf0}.axis{stroke:#98a2b3}\n"
    "polyline{fill:none;stroke:currentColor;stroke-width:2;stroke-linejoin:round}\n"
    "circle{fill:currentColor}.spread{stroke:currentColor}.bars{fill:currentColor;opacity:.7}\n"
    ".impostor{color:#8a94a6}.genuine{color:#0b8a62}\n"
    ".legend span{display:inline-block;margin-right:18px}\n"
    ".legend i{display:inline-block;width:20px;margin:0 6px 3px 0;border-top:4px solid}\n"
    ".legend .dashed{border-top-style:dotted}\n"
    ".mistake{display:grid;grid-template-columns:repeat(3,minmax(0,1fr));gap:8px;font-size:12px}\n"
    ".mistake img{width:100%;border-radius:4px}\n"
    ".mistake b,.mistake span{display:block;overflow:hidden;text-overflow:ellipsis;"
    "white-space:nowrap}\n"
    ".wrong b{color:#b42318}.right b{color:#0b6e4f}\n"
    "dl{display:grid;grid-template-columns:fit-content(30%) 1fr;gap:6px 18px}"
    "dt{font-weight:600}dd{margin:0}\n";

static const char TERMS[] =
    "<h2>Terms</h2><dl>"
    "<dt>rank-k</dt><dd>Probes whose subject is among the first k. A subject scores as its best "
    "template. A refused probe is a miss, and so is one whose subject could not be enrolled.</dd>"
    "<dt>AUC, EER</dt><dd>The area under the ROC curve, and the rate at which false matches equal "
    "misses.</dd>"
    "<dt>verified at x%</dt><dd>Probes that pass against their own subject, at the threshold which "
    "x% of pairs of different people pass.</dd>"
    "<dt>found at x%</dt><dd>Probes whose subject comes first and passes the threshold which x% of "
    "strangers' searches pass.</dd>"
    "<dt>by default</dt><dd>At the threshold that the model's own calibration sets for 1% false "
    "alarms, as the daemon does.</dd>"
    "<dt>unsupported</dt><dd>There are too few pairs or searches to show this rate, or there is no "
    "calibration: a method trained for this report has none.</dd>"
    "<dt>repeated runs</dt><dd>Rates and curves are means, with &plusmn; one standard deviation. "
    "Counts, scores and mistakes are from the first run.</dd></dl>\n";

static void add_head(const CfPage *page) {
    static const char *const colours[CF_PLOT_COLOURS] = {"2563eb", "e8710a", "0b8a62", "d1344b",
                                                         "8b5cf6", "8c5a3c", "db5fb0", "475467",
                                                         "a3a300", "12a5c2"};
    g_string_append(page->out, HEAD);
    for (int i = 0; i < CF_PLOT_COLOURS; i++)
        cf_page_add(page, ".s%d{color:#%s}", i, colours[i]);
    g_autofree char *protocol = cf_experiment_describe(page->experiment, page->results);
    cf_page_add(page,
                "</style></head><body><main><h1>Crossface evaluation</h1><p>%s<br>Data:", protocol);
    const GPtrArray *manifests = page->experiment->dataset->manifests;
    for (unsigned i = 0; i < manifests->len; i++) {
        g_autofree char *source =
            g_utf8_make_valid(((const CfManifest *)manifests->pdata[i])->source, -1);
        cf_page_add(page, "%s <code>%s</code>", i ? "," : "", source);
    }
    cf_page_add(page, "<br>Measured by Crossface %s at %s.</p>\n", PACKAGE_VERSION,
                page->experiment->date);
}

/* False alarms have a target, not a best. */
static bool is_best(const CfPage *page, const CfResult *result, unsigned figure) {
    CfFigureKind kind = g_array_index(page->experiment->figures, CfFigure, figure).kind;
    double sign = kind == CF_FIGURE_EER ? -1 : 1, own = result->estimates[figure].mean.value;
    bool beats_one = false;
    for (unsigned i = 0; i < page->results->len; i++) {
        const CfResult *compared = &g_array_index(page->results, CfResult, i);
        CfRate other = compared->estimates[figure].mean;
        other.supported &= compared->modality == result->modality;
        if (other.supported && sign * other.value > sign * own)
            return false;
        beats_one |= other.supported && other.value != own;
    }
    return beats_one && kind != CF_FIGURE_MODEL_FALSE_ALARMS;
}

static void add_row(const CfPage *page, const CfResult *result) {
    const GArray *figures = page->experiment->figures;
    g_autofree char *name = cf_result_name(page->experiment, result);
    cf_page_add(page, "<tr><th scope='row'>%s</th>", name);
    for (unsigned i = 0; i < figures->len; i++) {
        if (!cf_results_support(page->results, i))
            continue;
        const CfFigure *figure = &g_array_index(figures, CfFigure, i);
        const CfEstimate *estimate = &result->estimates[i];
        g_autofree char *value = cf_estimate_text(estimate, figure, "\u00B1");
        g_autofree char *interval = cf_interval_text(estimate, figure);
        const char *class = is_best(page, result, i) ? "best" : "";
        cf_page_add(page, "<td class='%s'>%s<small>%s</small></td>",
                    estimate->mean.supported ? class : "none", value, interval);
    }
    cf_page_add(page, "<td>%zu / %zu</td></tr>\n", result->counts.not_enrolled,
                result->counts.probes_refused);
}

static void add_table(const CfPage *page) {
    const GArray *figures = page->experiment->figures;
    cf_page_add(page, "<h2>Rates</h2><p>In percent, above their 95%% confidence intervals.</p>"
                      "<div class='card'><table><thead><tr><th>model</th>");
    for (unsigned i = 0; i < figures->len; i++)
        if (cf_results_support(page->results, i))
            cf_page_add(page, "<th>%s</th>", g_array_index(figures, CfFigure, i).label);
    cf_page_add(page, "<th>refused, gallery&nbsp;/ probes</th></tr></thead><tbody>\n");
    for (unsigned i = 0; i < page->results->len; i++)
        add_row(page, &g_array_index(page->results, CfResult, i));
    g_autofree char *unsupported = cf_experiment_unsupported(page->experiment, page->results);
    cf_page_add(page, "</tbody></table></div><p>%s</p>\n", unsupported);
}

static void add_breakdown(const CfPage *page, const CfResult *result) {
    g_autofree char *name = cf_result_name(page->experiment, result);
    cf_page_add(page,
                "<h2>Decisions of %s</h2><p>In percent, with 95%% confidence intervals.</p>"
                "<div class='card'><table><thead><tr>",
                name);
    for (int cell = 0; cell < CF_BREAKDOWN_COLUMNS; cell++)
        cf_page_add(page, "<th>%s</th>", cf_breakdown_titles[cell]);
    cf_page_add(page, "</tr></thead><tbody>\n");
    for (unsigned i = 0; i < result->breakdown->len; i++) {
        g_auto(GStrv) cells =
            cf_breakdown_cells(&g_array_index(result->breakdown, CfBreakdownRow, i));
        cf_page_add(page, "<tr><th scope='row'>%s</th>", cells[0]);
        for (int cell = 1; cell < CF_BREAKDOWN_COLUMNS; cell++)
            cf_page_add(page, "<td>%s</td>", cells[cell]);
        cf_page_add(page, "</tr>\n");
    }
    cf_page_add(page, "</tbody></table></div>\n");
}

GString *cf_report_html(const CfExperiment *experiment, const GArray *results, size_t mistakes) {
    g_autoptr(GPtrArray) fullest = g_ptr_array_new();
    for (unsigned i = 0; i < results->len; i++)
        if (cf_result_ends_series(results, i))
            g_ptr_array_add(fullest, &g_array_index(results, CfResult, i));
    CfPage page = {g_string_new(NULL), experiment, results, fullest};
    add_head(&page);
    add_table(&page);
    cf_page_add_curves(&page);
    cf_page_add_scores(&page);
    for (unsigned i = 0; i < fullest->len; i++)
        if (((const CfResult *)fullest->pdata[i])->breakdown)
            add_breakdown(&page, fullest->pdata[i]);
    if (mistakes)
        cf_page_add_mistakes(&page, mistakes);
    cf_page_add_refusals(&page);
    g_string_append(page.out, TERMS);
    return g_string_append(page.out, "</main></body></html>\n");
}
