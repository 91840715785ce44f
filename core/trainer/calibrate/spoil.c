#include "core/trainer/calibrate/spoil.h"

#include "core/runtime/feature/blur.h"

#include <math.h>

/* The clean copy: its eyes are SPAN apart, on either side of its middle column. */
enum { SIDE = 192, SPAN = 48, EYE_ROW = 80, VALUES = 3 * SIDE * SIDE };

static float between(GRand *random, float least, float most) {
    return (float)g_rand_double_range(random, least, most);
}

static void blur(CfImage *image, GRand *random) {
    cf_sharpen(image, between(random, 0.05f, 0.09f) * SPAN, -1);
}

static void smear(CfImage *image, GRand *random) {
    cf_sharpen(image, between(random, 0.1f, 0.18f) * SPAN, -1);
}

static void shake(CfImage *image, GRand *random) {
    enum { STEPS = 15 };
    g_auto(CfImage) still = cf_image_copy(image);
    float path = between(random, 0.25f, 0.5f) * SPAN, angle = between(random, 0, (float)G_PI);
    int across[STEPS], down[STEPS];
    for (int step = 0; step < STEPS; step++) {
        float along = path * ((float)step / (STEPS - 1) - 0.5f);
        across[step] = (int)lroundf(along * cosf(angle));
        down[step] = (int)lroundf(along * sinf(angle));
    }
    for (int at = 0; at < VALUES; at++) {
        int x = at / 3 % SIDE, y = at / 3 / SIDE, sum = STEPS / 2;
        for (int step = 0; step < STEPS; step++)
            sum += still.pixels[3 * (CLAMP(y + down[step], 0, SIDE - 1) * SIDE +
                                     CLAMP(x + across[step], 0, SIDE - 1)) +
                                at % 3];
        image->pixels[at] = (uint8_t)(sum / STEPS);
    }
}

/* Until the eyes are `span` apart. */
static void shrink(CfImage *image, float span) {
    int side = (int)(SIDE * span / SPAN);
    g_autoptr(CfPicture) picture = cf_picture_from_image(*image);
    *image = cf_image_new(side, side, 3);
    cf_picture_warp(picture, (CfSimilarity){(float)SIDE / side}, image, NULL); /* cannot fail */
}

static void make_tiny(CfImage *image, GRand *random) {
    shrink(image, between(random, 7, 13));
}

static void make_blocky(CfImage *image, GRand *random) {
    g_auto(CfImage) small = cf_image_copy(image);
    shrink(&small, between(random, 6, 10));
    for (int at = 0; at < VALUES; at++) {
        int x = at / 3 % SIDE * small.width / SIDE, y = at / 3 / SIDE * small.width / SIDE;
        image->pixels[at] = small.pixels[3 * (y * small.width + x) + at % 3];
    }
}

static void make_noisy(CfImage *image, GRand *random) {
    shrink(image, 25);
    float gain = between(random, 0.2f, 0.6f);
    for (int at = 0; at < 3 * image->width * image->height; at++) {
        float value = gain * image->pixels[at] + between(random, -20, 20);
        image->pixels[at] = (uint8_t)fmaxf(value, 0);
    }
}

/* Paints an ellipse and its mirror image, below `top`. All is in spans from between the eyes. */
static void cover(CfImage *image, CfPoint centre, CfPoint radii, float top, const int colour[3]) {
    for (int at = 0; at < VALUES; at++) {
        int column = at / 3 % SIDE - SIDE / 2, row = at / 3 / SIDE - EYE_ROW;
        float x = fabsf(column + 0.5f) / SPAN, y = (row + 0.5f) / SPAN;
        if (y > top && hypotf((x - centre.x) / radii.x, (y - centre.y) / radii.y) < 1)
            image->pixels[at] = (uint8_t)colour[at % 3];
    }
}

static void mask(CfImage *image, GRand *random, int darkest, int lightest) {
    int red = g_rand_int_range(random, darkest, lightest);
    int blue = g_rand_int_range(random, red, lightest);
    CfPoint radii = {between(random, 0.9f, 1.1f), 1.1f};
    cover(image, (CfPoint){0, 0.8f}, radii, between(random, 0.25f, 0.5f),
          (int[]){red, (red + blue) / 2, blue});
}

static void mask_lightly(CfImage *image, GRand *random) {
    mask(image, random, 140, 250);
}

static void mask_darkly(CfImage *image, GRand *random) {
    mask(image, random, 5, 80);
}

static void add_sunglasses(CfImage *image, GRand *random) {
    int grey = g_rand_int_range(random, 5, 50), colour[] = {grey, grey, grey};
    CfPoint lens = {between(random, 0.36f, 0.48f)};
    lens.y = between(random, 0.22f, 0.36f);
    cover(image, (CfPoint){0.52f, 0.04f}, lens, -1, colour);
    cover(image, (CfPoint){0, -0.08f}, (CfPoint){1.05f, 0.05f}, -1, colour);
}

static void (*const FAULTS[CF_FAULT_AXES])(CfImage *image, GRand *random) = {
    blur,       smear,        shake,       make_tiny,     make_blocky,
    make_noisy, mask_lightly, mask_darkly, add_sunglasses};

CfPicture *cf_spoil_face(CfPicture *picture, CfFace *face, int fault, GRand *random,
                         GError **error) {
    static const CfPoint eyes[] = {{(SIDE - SPAN) / 2.f, EYE_ROW}, {(SIDE + SPAN) / 2.f, EYE_ROW}};
    CfSimilarity to_copy = cf_similarity_fit(face->points, eyes, 2);
    CfImage image = cf_image_new(SIDE, SIDE, 3);
    if (!cf_picture_warp(picture, cf_similarity_invert(to_copy), &image, error)) {
        cf_image_clear(&image);
        return NULL;
    }
    FAULTS[fault](&image, random);
    cf_face_move(face, cf_similarity_chain(to_copy, (CfSimilarity){(float)image.width / SIDE}));
    return cf_picture_from_image(image);
}
