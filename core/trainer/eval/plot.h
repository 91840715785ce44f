/* Charts as inline SVG. Colours come from the page's classes s0, s1 and so on. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { CF_PLOT_COLOURS = 10 };

typedef struct {
    const char *title;
    double low, high;
    bool logarithmic, percent;
} CfAxis;

typedef struct {
    GString *out;
    CfAxis x, y;
} CfPlot;

typedef struct {
    double x, y;
    double spread; /* half the length of an error bar */
} CfMark;

/* The titles are markup. */
void cf_plot_open(const CfPlot *plot, const char *title);
void cf_plot_line(const CfPlot *plot, const CfMark *marks, size_t count, size_t series, bool dots);
/* Equal bars across the whole x axis. */
void cf_plot_bars(const CfPlot *plot, const double *heights, size_t count, const char *class);
void cf_plot_close(const CfPlot *plot);
