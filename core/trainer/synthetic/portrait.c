/* Paints a scene from back to front. `side` is -1 on the viewer's left and 1 on the right. */
#include "core/runtime/image/picture.h"
#include "core/trainer/synthetic/person.h"

enum { JPEG_QUALITY = 90 };

typedef struct {
    CfCanvas *canvas;
    const CfLooks *looks;
    const CfPalette *palette;
    CfOval face, hair;
} Portrait;

static const CfColour WHITE = {1, 1, 1};

static CfInk solid(CfColour colour) {
    return (CfInk){.colour = colour, .opacity = 1};
}

static CfInk wash(CfColour colour, float opacity, float softness) {
    return (CfInk){.colour = colour, .opacity = opacity, .softness = softness};
}

static CfInk shadow(const Portrait *p, float opacity, float softness) {
    return wash(p->palette->shade, opacity * p->palette->shading, softness);
}

static CfInk hair_ink(const Portrait *p) {
    return (CfInk){p->palette->hair, 1, 0.03F, p->palette->strands};
}

static CfOval ellipse(float x, float y, float half_width, float half_height) {
    return (CfOval){x, y, half_width, half_height, half_height, 0, 0};
}

static void fill_outlined(const Portrait *p, CfOval oval, CfInk ink) {
    cf_canvas_fill(p->canvas, oval, ink);
    cf_canvas_outline(p->canvas, oval, 0.022F, wash(p->palette->line, p->palette->outlines, 0));
}

/* A level curve from x - reach to x + reach whose middle lies `sag` lower. */
static void arc(const Portrait *p, CfPoint at, float reach, float sag, float width, CfInk ink) {
    cf_canvas_stroke(p->canvas, (CfPoint){at.x - reach, at.y}, (CfPoint){at.x, at.y + sag},
                     (CfPoint){at.x + reach, at.y}, width, ink);
}

static void paint_body(const Portrait *p) {
    float chin = p->looks->chin;
    CfOval neck = {0, chin, 0.62F * p->looks->face_width, 1.6F, 0.75F, 0, 0};
    fill_outlined(p, (CfOval){0, chin + 1.5F, 2.3F, 1.4F, 1, 0, 0}, solid(p->palette->shirt));
    fill_outlined(p, neck, solid(p->palette->skin));
    p->canvas->clip = &neck;
    cf_canvas_fill(p->canvas, ellipse(0, chin - 0.3F, 0.9F, 0.62F), shadow(p, 0.6F, 0.45F));
    p->canvas->clip = NULL;
}

static void paint_head(const Portrait *p) {
    for (int side = -1; side <= 1 && p->looks->hair_length < 1.2F; side += 2) {
        float x = side * (p->looks->face_width + 0.02F);
        fill_outlined(p, ellipse(x, 0.3F, 0.16F, 0.35F), solid(p->palette->skin));
        cf_canvas_fill(p->canvas, ellipse(x, 0.3F, 0.09F, 0.22F), shadow(p, 0.6F, 0.1F));
    }
    fill_outlined(p, p->face, solid(p->palette->skin));
    p->canvas->clip = &p->face;
    cf_canvas_outline(p->canvas, p->face, 0.1F, shadow(p, 0.6F, 0.75F));
    cf_canvas_fill(p->canvas, ellipse(0, -0.65F, 0.5F, 0.2F), wash(WHITE, 0.14F, 0.5F));
    CfInk beard = wash(p->palette->hair, p->looks->beard, 0.2F);
    arc(p, (CfPoint){0, 0.7F}, p->looks->face_width, p->looks->chin - 0.8F, 0.55F, beard);
    p->canvas->clip = NULL;
}

static void paint_cheek(const Portrait *p, float side) {
    const CfLooks *looks = p->looks;
    cf_canvas_fill(p->canvas, ellipse(side * 0.62F, 0.58F, 0.22F, 0.17F),
                   wash(p->palette->lips, 0.25F, 0.4F));
    cf_canvas_stroke(p->canvas, (CfPoint){side * (looks->nose_width + 0.06F), looks->nose_length},
                     (CfPoint){side * (looks->mouth_width + 0.04F), looks->nose_length + 0.2F},
                     (CfPoint){side * (looks->mouth_width + 0.12F), looks->mouth_height + 0.05F},
                     0.03F, shadow(p, looks->folds, 0.1F));
}

static void paint_eye(const Portrait *p, float side) {
    const CfLooks *looks = p->looks;
    float x = side / 2, width = looks->eye_width, height = looks->eye_height;
    float rise = side * looks->eye_tilt * width;
    CfOval opening = {x, 0.01F, width, height, 0.7F * height, 0, -side * looks->eye_tilt};
    cf_canvas_fill(p->canvas, ellipse(0.93F * x, -0.04F, 0.33F, 0.19F), shadow(p, 0.5F, 0.3F));
    cf_canvas_fill(p->canvas, opening, solid(p->palette->sclera));
    p->canvas->clip = &opening;
    cf_canvas_fill(p->canvas, ellipse(x, -0.005F, 0.105F, 0.105F), solid(p->palette->line));
    cf_canvas_fill(p->canvas, ellipse(x, 0, 0.088F, 0.088F), solid(p->palette->iris));
    cf_canvas_fill(p->canvas, ellipse(x, 0, 0.045F, 0.045F), solid((CfColour){0}));
    cf_canvas_fill(p->canvas, ellipse(x - 0.03F, -0.03F, 0.02F, 0.02F), solid(WHITE));
    p->canvas->clip = NULL;
    cf_canvas_outline(p->canvas, opening, 0.012F, wash(p->palette->line, 0.45F, 0.01F));
    cf_canvas_stroke(p->canvas, (CfPoint){x - width, rise}, (CfPoint){x, -height},
                     (CfPoint){x + width, -rise}, 0.04F, solid(p->palette->line));
    arc(p, (CfPoint){x, -0.07F}, width, -height, 0.015F, shadow(p, 0.6F, 0.02F));
}

static void paint_brow(const Portrait *p, float side) {
    const CfLooks *looks = p->looks;
    float y = -looks->brow_height;
    CfPoint inner = {side * 0.2F, y - looks->brow_slope},
            peak = {side * 0.54F, y - looks->brow_arch};
    CfPoint outer = {side * 0.84F, y + looks->brow_slope + 0.03F};
    cf_canvas_stroke(p->canvas, inner, peak, outer, looks->brow_width,
                     wash(p->palette->hair, 0.9F, 0.04F));
    cf_canvas_stroke(p->canvas, inner, peak, outer, looks->brow_width / 2,
                     wash(p->palette->line, 0.4F, 0.04F));
}

static void paint_nose(const Portrait *p) {
    float x = p->looks->yaw, y = p->looks->nose_length, width = p->looks->nose_width;
    CfInk crease = wash(p->palette->line, 0.3F + p->palette->outlines / 2, 0.03F);
    cf_canvas_fill(p->canvas, ellipse(x, y + 0.04F, width, 0.07F), shadow(p, 0.6F, 0.16F));
    for (int side = -1; side <= 1; side += 2) {
        cf_canvas_stroke(
            p->canvas, (CfPoint){side * 0.18F, -0.1F}, (CfPoint){x + side * 0.14F, 0.25F},
            (CfPoint){x + side * 0.8F * width, y - 0.1F}, 0.06F, shadow(p, 0.35F, 0.16F));
        cf_canvas_stroke(p->canvas, (CfPoint){x + side * 0.8F * width, y - 0.15F},
                         (CfPoint){x + side * width, y - 0.03F},
                         (CfPoint){x + side * 0.8F * width, y + 0.05F}, 0.02F, crease);
        cf_canvas_fill(p->canvas, ellipse(x + side * width / 2, y + 0.025F, 0.06F, 0.028F),
                       wash(p->palette->line, 0.8F, 0.03F));
    }
    cf_canvas_fill(p->canvas, (CfOval){x, y - 0.11F, 0.06F, 0.5F, 0.07F, 0, 0},
                   wash(WHITE, 0.22F, 0.12F));
}

static void paint_mouth(const Portrait *p) {
    const CfLooks *looks = p->looks;
    float x = looks->yaw / 2, y = looks->mouth_height, width = looks->mouth_width;
    float lips = looks->lips, smile = looks->smile;
    CfPoint corners = {x, y - smile};
    CfInk lip = wash(p->palette->lips, 1, 0.02F);
    arc(p, (CfPoint){x, y - lips - 0.02F}, width, -0.08F, 0.13F,
        wash(p->palette->hair, looks->beard, 0.08F));
    arc(p, (CfPoint){x, y + lips + 0.05F}, width / 2, 0.03F, 0.05F, shadow(p, 0.5F, 0.12F));
    arc(p, corners, 0.95F * width, smile + 0.55F * lips, 1.15F * lips, lip);
    arc(p, corners, 0.95F * width, smile - 0.4F * lips, 0.85F * lips, lip);
    arc(p, corners, 0.9F * width, smile - 0.35F * lips, 0.7F * lips, shadow(p, 0.3F, 0.02F));
    arc(p, (CfPoint){x, y + 0.5F * lips}, width / 3, 0.01F, 0.03F, wash(WHITE, 0.2F, 0.05F));
    arc(p, corners, width + 0.03F, smile, 0.026F, wash(p->palette->line, 0.85F, 0.01F));
}

static void paint_glasses(const Portrait *p) {
    CfInk frame = wash(p->palette->line, 0.9F, 0);
    for (int side = -1; side <= 1; side += 2) {
        cf_canvas_outline(p->canvas, (CfOval){side * 0.52F, 0, 0.39F, 0.22F, 0.33F, 0, 0}, 0.035F,
                          frame);
        arc(p, (CfPoint){side * (0.91F + p->looks->face_width) / 2, -0.03F},
            (p->looks->face_width - 0.89F) / 2, 0, 0.045F, frame);
    }
    arc(p, (CfPoint){0, -0.02F}, 0.13F, -0.04F, 0.04F, frame);
}

/* Two locks of hair that meet at the parting. */
static void paint_fringe(const Portrait *p) {
    p->canvas->clip = &p->hair;
    for (int side = -1; side <= 1; side += 2) {
        float x = p->looks->parting / 2 + side * 0.72F;
        float depth = 0.42F + p->looks->fringe * (0.6F - side * p->looks->parting);
        CfOval lock = {x, -1.25F, 1.15F, 0.5F, depth, 0, side * 0.62F};
        cf_canvas_fill(p->canvas, lock, hair_ink(p));
    }
    arc(p, (CfPoint){0, -1.15F}, 0.85F, -0.3F, 0.16F, wash(WHITE, 0.1F, 0.25F));
    p->canvas->clip = NULL;
}

static void paint_portrait(CfCanvas *canvas, const CfLooks *looks, const CfPalette *palette) {
    Portrait portrait = {
        canvas, looks, palette,
        .face = {0, 0.2F, looks->face_width, 1.65F, looks->chin - 0.2F, looks->jaw, 0},
        .hair = {0, -0.3F, looks->face_width + looks->hair_volume, 1.35F + looks->hair_volume,
                 looks->hair_length + 0.4F, 0, 0}};
    canvas->crown = (CfPoint){looks->parting, -1.55F};
    cf_canvas_fill(canvas, portrait.hair, hair_ink(&portrait));
    paint_body(&portrait);
    paint_head(&portrait);
    for (int side = -1; side <= 1; side += 2) {
        paint_cheek(&portrait, side);
        paint_eye(&portrait, side);
        paint_brow(&portrait, side);
    }
    paint_nose(&portrait);
    paint_mouth(&portrait);
    if (looks->glasses)
        paint_glasses(&portrait);
    paint_fringe(&portrait);
}

/* Adds the light's slope and the grain of sensor or paper. */
static CfImage develop(const CfCanvas *canvas, const CfScene *scene, int channels) {
    uint8_t *pixels = g_malloc(canvas->width * canvas->height * channels);
    for (int i = 0; i < canvas->width * canvas->height; i++) {
        float gain = 255 + 255 * scene->light * ((float)(i % canvas->width) / canvas->width - 0.5F);
        float grain = 4 * cf_canvas_noise(scene->grain + i);
        float colour[] = {canvas->pixels[i].red, canvas->pixels[i].green, canvas->pixels[i].blue};
        for (int c = 0; c < MIN(channels, 3); c++)
            pixels[i * channels + c] = CLAMP(gain * colour[c] + grain, 0, 255);
    }
    return (CfImage){canvas->width, canvas->height, channels, pixels};
}

CfImage cf_synthetic_draw(CfSyntheticShot shot, CfPoint eyes[2]) {
    CfScene scene = cf_scene(shot);
    size_t area = CF_SYNTHETIC_WIDTH * CF_SYNTHETIC_HEIGHT;
    g_autofree CfColour *pixels = g_new(CfColour, area);
    for (size_t i = 0; i < area; i++)
        pixels[i] = scene.palette.backdrop;
    CfCanvas canvas = {CF_SYNTHETIC_WIDTH,     CF_SYNTHETIC_HEIGHT, pixels,
                       .origin = scene.origin, .unit = scene.unit,  .turn = scene.turn};
    paint_portrait(&canvas, &scene.looks, &scene.palette);
    for (int i = 0; eyes && i < 2; i++)
        eyes[i] = cf_canvas_pixel(&canvas, (CfPoint){i - 0.5F, 0});
    return develop(&canvas, &scene, shot.modality == CF_SYNTHETIC_PHOTO ? 3 : 1);
}

GBytes *cf_synthetic_jpeg(CfSyntheticShot shot, CfPoint eyes[2]) {
    g_auto(CfImage) image = cf_synthetic_draw(shot, eyes);
    return cf_image_encode_jpeg(&image, JPEG_QUALITY, NULL);
}
