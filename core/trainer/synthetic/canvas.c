/* Each shape is a signed distance, negative inside, which a smooth step turns into coverage. */
#include "core/trainer/synthetic/canvas.h"

#include <math.h>

enum { STROKE_POINTS = 9 };

typedef struct {
    CfOval oval;
    float cosine, sine;
} TiltedOval;

typedef struct {
    enum { FILL, OUTLINE, STROKE } kind;
    TiltedOval oval;
    CfPoint path[STROKE_POINTS];
    float width;
    CfPoint centre, reach;
} Shape;

static CfPoint turned(float x, float y, float cosine, float sine) {
    return (CfPoint){cosine * x - sine * y, sine * x + cosine * y};
}

CfPoint cf_canvas_pixel(const CfCanvas *canvas, CfPoint point) {
    CfPoint offset = turned(point.x, point.y, cosf(canvas->turn), sinf(canvas->turn));
    return (CfPoint){canvas->origin.x + canvas->unit * offset.x,
                     canvas->origin.y + canvas->unit * offset.y};
}

float cf_canvas_noise(uint32_t place) {
    place = (place ^ place >> 16) * 0x45d9f3bU;
    place = (place ^ place >> 16) * 0x45d9f3bU;
    return (float)((place ^ place >> 16) & 0xffff) / 32768 - 1;
}

static TiltedOval tilted(CfOval oval) {
    return (TiltedOval){oval, cosf(oval.tilt), -sinf(oval.tilt)};
}

static inline float oval_distance(const TiltedOval *shape, CfPoint point) {
    const CfOval *oval = &shape->oval;
    CfPoint local = turned(point.x - oval->x, point.y - oval->y, shape->cosine, shape->sine);
    float height = local.y < 0 ? oval->above : oval->below;
    float v = local.y / height, depth = CLAMP(v, 0, 1);
    float width = oval->half_width * (1 - oval->taper * depth * depth);
    float u = local.x / width + 1e-6F;
    float radius = sqrtf(u * u + v * v);
    float slope = sqrtf(u * u / (width * width) + v * v / (height * height));
    return (radius - 1) * radius / slope;
}

static float stroke_distance(const Shape *shape, CfPoint point) {
    float nearest = INFINITY;
    for (int i = 0; i + 1 < STROKE_POINTS; i++) {
        float x = point.x - shape->path[i].x, y = point.y - shape->path[i].y;
        float dx = shape->path[i + 1].x - shape->path[i].x;
        float dy = shape->path[i + 1].y - shape->path[i].y;
        float along = (x * dx + y * dy) / (dx * dx + dy * dy);
        along = CLAMP(along, 0, 1);
        x -= along * dx;
        y -= along * dy;
        float t = (i + along) / (STROKE_POINTS - 1);
        float distance = sqrtf(x * x + y * y) - shape->width * (0.2F + 1.2F * t * (1 - t));
        nearest = MIN(nearest, distance);
    }
    return nearest;
}

static float shape_distance(const Shape *shape, CfPoint point) {
    if (shape->kind == STROKE)
        return stroke_distance(shape, point);
    float distance = oval_distance(&shape->oval, point);
    return shape->kind == OUTLINE ? fabsf(distance) - shape->width / 2 : distance;
}

static float coverage(float distance, float softness) {
    float t = 0.5F - distance / softness;
    t = CLAMP(t, 0, 1);
    return t * t * (3 - 2 * t);
}

/* Constant along parabolas that leave the crown. */
static float strand_grain(CfPoint crown, CfPoint point) {
    float x = fabsf(point.x - crown.x), y = point.y - crown.y + 0.35F;
    float place = 300 + 55 * x / (x + sqrtf(fabsf(y)) * 0.9F + 0.01F) * 2.2F;
    uint32_t strand = (uint32_t)place;
    float between = place - strand;
    return (1 - between) * cf_canvas_noise(strand) + between * cf_canvas_noise(strand + 1);
}

static void blend(CfColour *pixel, CfColour colour, float gain, float share) {
    pixel->red += share * (gain * colour.red - pixel->red);
    pixel->green += share * (gain * colour.green - pixel->green);
    pixel->blue += share * (gain * colour.blue - pixel->blue);
}

static void paint(CfCanvas *canvas, const Shape *shape, CfInk ink) {
    float cosine = cosf(canvas->turn), sine = sinf(canvas->turn);
    float pixel = 1.4F / canvas->unit, softness = ink.softness + pixel;
    float margin = (softness + shape->width) / 2;
    CfPoint centre = cf_canvas_pixel(canvas, shape->centre);
    float across = canvas->unit * (shape->reach.x + fabsf(sine) * shape->reach.y + margin);
    float down = canvas->unit * (shape->reach.y + fabsf(sine) * shape->reach.x + margin);
    int right = MIN(canvas->width, centre.x + across + 1);
    int bottom = MIN(canvas->height, centre.y + down + 1);
    TiltedOval clip = tilted(canvas->clip ? *canvas->clip : (CfOval){0});
    for (int y = MAX(0, centre.y - down); y < bottom && ink.opacity > 0; y++)
        for (int x = MAX(0, centre.x - across); x < right; x++) {
            CfPoint point = turned(x + 0.5F - canvas->origin.x, y + 0.5F - canvas->origin.y,
                                   cosine / canvas->unit, -sine / canvas->unit);
            float share = ink.opacity * coverage(shape_distance(shape, point), softness);
            if (share == 0)
                continue;
            if (canvas->clip)
                share *= coverage(oval_distance(&clip, point), pixel);
            float gain = ink.strands ? 1 + ink.strands * strand_grain(canvas->crown, point) : 1;
            blend(&canvas->pixels[y * canvas->width + x], ink.colour, gain, share);
        }
}

static Shape oval_shape(CfOval oval) {
    float height = MAX(oval.above, oval.below), lean = fabsf(sinf(oval.tilt));
    return (Shape){.kind = FILL,
                   .oval = tilted(oval),
                   .centre = {oval.x, oval.y},
                   .reach = {oval.half_width + lean * height, height + lean * oval.half_width}};
}

void cf_canvas_fill(CfCanvas *canvas, CfOval oval, CfInk ink) {
    Shape shape = oval_shape(oval);
    paint(canvas, &shape, ink);
}

void cf_canvas_outline(CfCanvas *canvas, CfOval oval, float width, CfInk ink) {
    Shape shape = oval_shape(oval);
    shape.kind = OUTLINE;
    shape.width = width;
    paint(canvas, &shape, ink);
}

void cf_canvas_stroke(CfCanvas *canvas, CfPoint from, CfPoint through, CfPoint to, float width,
                      CfInk ink) {
    Shape shape = {.kind = STROKE, .width = width, .centre = through};
    for (int i = 0; i < STROKE_POINTS; i++) {
        float t = 2.0F * i / (STROKE_POINTS - 1) - 1;
        float first = t * (t - 1) / 2, middle = 1 - t * t, last = t * (t + 1) / 2;
        shape.path[i] = (CfPoint){first * from.x + middle * through.x + last * to.x,
                                  first * from.y + middle * through.y + last * to.y};
        shape.reach.x = MAX(shape.reach.x, fabsf(shape.path[i].x - through.x));
        shape.reach.y = MAX(shape.reach.y, fabsf(shape.path[i].y - through.y));
    }
    paint(canvas, &shape, ink);
}
