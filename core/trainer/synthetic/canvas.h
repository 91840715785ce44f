/* Soft-edged ovals and strokes. Shapes are given in the drawing's own units. */
#pragma once

#include "core/runtime/image/image.h"

#include <stdbool.h>

typedef struct {
    float red, green, blue; /* 0 to 1 */
} CfColour;

typedef struct {
    CfColour colour;
    float opacity;
    float softness; /* the width of the edge */
    float strands;  /* the contrast of a hair-like grain that spreads from the canvas's `crown` */
} CfInk;

/* An ellipse with its own height above and below the centre. `taper` narrows the lower half. */
typedef struct {
    float x, y, half_width, above, below, taper, tilt;
} CfOval;

typedef struct {
    int width, height;
    CfColour *pixels;
    CfPoint origin;     /* where (0, 0) lies, in pixels */
    float unit, turn;   /* pixels to a unit, and radians */
    const CfOval *clip; /* paint stays inside it, unless it is NULL */
    CfPoint crown;
} CfCanvas;

CfPoint cf_canvas_pixel(const CfCanvas *canvas, CfPoint point);

void cf_canvas_fill(CfCanvas *canvas, CfOval oval, CfInk ink);
void cf_canvas_outline(CfCanvas *canvas, CfOval oval, float width, CfInk ink);

/* A parabola through three points, thinner towards its ends. */
void cf_canvas_stroke(CfCanvas *canvas, CfPoint from, CfPoint through, CfPoint to, float width,
                      CfInk ink);

/* A repeatable value from -1 to 1. */
float cf_canvas_noise(uint32_t place);
