#include "core/trainer/eval/plot.h"

#include <math.h>

enum { WIDTH = 520, HEIGHT = 320, LEFT = 60, RIGHT = 500, TOP = 12, BOTTOM = 274 };

static double along(const CfAxis *axis, double value) {
    double share = axis->logarithmic ? log(value / axis->low) / log(axis->high / axis->low)
                                     : (value - axis->low) / (axis->high - axis->low);
    return CLAMP(share, 0, 1);
}

static double place_x(const CfPlot *plot, double value) {
    return LEFT + (RIGHT - LEFT) * along(&plot->x, value);
}

static double place_y(const CfPlot *plot, double value) {
    return BOTTOM + (TOP - BOTTOM) * along(&plot->y, value);
}

/* The n-th round value on the axis, or NAN past its end. Linear steps are 1, 2 or 5 times a power
 * of ten. */
static double tick(const CfAxis *axis, int n) {
    double rough = (axis->high - axis->low) / 8, power = pow(10, floor(log10(rough)));
    double step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : rough > power ? 2 : 1);
    double value = axis->logarithmic ? pow(10, ceil(log10(axis->low) - 1e-9) + n)
                                     : step * (ceil(axis->low / step - 1e-9) + n);
    return value <= axis->high + 1e-9 ? value + 0.0 : NAN;
}

static void append_tick(GString *out, const CfAxis *axis, double value, double x, double y,
                        const char *anchor) {
    g_string_append_printf(out, "<text x='%.1f' y='%.1f' text-anchor='%s'>%g%s</text>", x, y,
                           anchor, axis->percent ? 100 * value : value, axis->percent ? "%" : "");
}

static void append_rule(GString *out, const char *class, double x1, double y1, double x2,
                        double y2) {
    g_string_append_printf(out, "<path class='%s' d='M%.1f %.1fL%.1f %.1f'/>", class, x1, y1, x2,
                           y2);
}

void cf_plot_open(const CfPlot *plot, const char *title) {
    GString *out = plot->out;
    g_string_append_printf(out,
                           "<figure><figcaption>%s</figcaption><svg viewBox='0 0 %d %d' role='img' "
                           "aria-label='%s against %s'>",
                           title, WIDTH, HEIGHT, plot->y.title, plot->x.title);
    for (int n = 0; !isnan(tick(&plot->x, n)); n++) {
        double x = place_x(plot, tick(&plot->x, n));
        append_rule(out, "grid", x, TOP, x, BOTTOM);
        append_tick(out, &plot->x, tick(&plot->x, n), x, BOTTOM + 18, "middle");
    }
    for (int n = 0; !isnan(tick(&plot->y, n)); n++) {
        double y = place_y(plot, tick(&plot->y, n));
        append_rule(out, "grid", LEFT, y, RIGHT, y);
        append_tick(out, &plot->y, tick(&plot->y, n), LEFT - 8, y + 4, "end");
    }
    append_rule(out, "axis", LEFT, BOTTOM, RIGHT, BOTTOM);
    g_string_append_printf(out,
                           "<text x='%d' y='%d' text-anchor='middle'>%s</text>"
                           "<text transform='translate(12 %d) rotate(-90)' text-anchor='middle'>%s"
                           "</text>",
                           (LEFT + RIGHT) / 2, HEIGHT - 6, plot->x.title, (TOP + BOTTOM) / 2,
                           plot->y.title);
}

void cf_plot_line(const CfPlot *plot, const CfMark *marks, size_t count, size_t series, bool dots) {
    GString *out = plot->out;
    g_string_append_printf(out, "<g class='s%zu'><polyline%s points='", series % CF_PLOT_COLOURS,
                           series < CF_PLOT_COLOURS ? "" : " stroke-dasharray='6 4'");
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(out, "%.1f,%.1f ", place_x(plot, marks[i].x),
                               place_y(plot, marks[i].y));
    g_string_append(out, "'/>");
    for (size_t i = 0; dots && i < count; i++) {
        double x = place_x(plot, marks[i].x), y = marks[i].y, spread = marks[i].spread;
        g_string_append_printf(out, "<circle cx='%.1f' cy='%.1f' r='2.6'/>", x, place_y(plot, y));
        if (spread > 0)
            append_rule(out, "spread", x, place_y(plot, y - spread), x, place_y(plot, y + spread));
    }
    g_string_append(out, "</g>");
}

void cf_plot_bars(const CfPlot *plot, const double *heights, size_t count, const char *class) {
    double width = (double)(RIGHT - LEFT) / count;
    g_string_append_printf(plot->out, "<path class='bars %s' d='", class);
    for (size_t i = 0; i < count; i++)
        if (heights[i] > 0) /* even one pair shows, since the tails decide */
            g_string_append_printf(plot->out, "M%.1f %dV%.1fh%.1fV%dz", LEFT + i * width, BOTTOM,
                                   MIN(place_y(plot, heights[i]), BOTTOM - 1.5), width - 1, BOTTOM);
    g_string_append(plot->out, "'/>");
}

void cf_plot_close(const CfPlot *plot) {
    g_string_append(plot->out, "</svg></figure>\n");
}
