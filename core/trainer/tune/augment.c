#include "core/trainer/tune/augment.h"

#include "core/runtime/feature/small_face.h"

#include <math.h>

static const float MARGIN = 0.125f, FINENESS = 1.5f; /* the margin is a share of the side */

/* The most by which each varies: in radians, as a share, in shares of the side, in log gamma. */
static const float ANGLE = 0.05f, SCALE = 0.05f, SHIFT = 0.016f, GAMMA = 0.2f, GAIN = 0.06f;

static CfPoint centre_of(int width, int height) {
    return (CfPoint){(float)width / 2, (float)height / 2};
}

bool cf_align_wide(const CfFeature *block, CfPicture *picture, const CfFace *face, CfAligned *wide,
                   GError **error) {
    CfFeature widened = *block;
    CfCrop *crop = &widened.crop;
    CfPoint centre = centre_of(crop->width, crop->height);
    crop->width = (int)(crop->width * (1 + 2 * MARGIN) * FINENESS);
    crop->height = (int)(crop->height * (1 + 2 * MARGIN) * FINENESS);
    CfSimilarity to_wide =
        cf_similarity_pinned(FINENESS, 0, centre, centre_of(crop->width, crop->height));
    for (int i = 0; i < crop->point_count; i++)
        crop->points[i] = cf_similarity_apply(to_wide, crop->points[i]);
    return cf_feature_align(&widened, picture, face, wide, error);
}

static float within(GRand *random, float most) {
    return (float)g_rand_double_range(random, -most, most);
}

CfVariation cf_variation_draw(GRand *random) {
    CfVariation variation;
    variation.angle = within(random, ANGLE);
    variation.scale = 1 + within(random, SCALE);
    variation.shift.x = within(random, SHIFT);
    variation.shift.y = within(random, SHIFT);
    variation.mirrored = g_rand_boolean(random);
    variation.gamma = expf(within(random, GAMMA));
    variation.gain = 1 + within(random, GAIN);
    return variation;
}

CfImage cf_vary_geometry(const CfFeature *block, const CfAligned *wide, CfVariation variation) {
    CfImage copy = wide->image; /* a picture serves one thread, and takes its pixels over */
    copy.pixels = g_memdup2(copy.pixels, 3 * (size_t)copy.width * copy.height);
    g_autoptr(CfPicture) picture = cf_picture_from_image(copy);
    int width = block->crop.width, height = block->crop.height;
    g_auto(CfAligned) aligned = {cf_image_new(width, height, 3), wide->zoom / FINENESS};
    float step = FINENESS * variation.scale;
    CfPoint from = {(0.5f + variation.shift.x) * width, (0.5f + variation.shift.y) * height};
    cf_picture_warp(picture,
                    cf_similarity_pinned(step * cosf(variation.angle), step * sinf(variation.angle),
                                         from, centre_of(copy.width, copy.height)),
                    &aligned.image, NULL); /* decoded pixels cannot fail */
    if (cf_is_small_face(&aligned))
        return cf_small_face_view(&aligned, variation.mirrored);
    if (variation.mirrored)
        return cf_image_mirrored(&aligned.image);
    return (CfImage){width, height, 3, g_steal_pointer(&aligned.image.pixels)};
}

void cf_vary_tones(CfImage *image, CfVariation variation) {
    uint8_t curve[256];
    for (int level = 0; level < 256; level++)
        curve[level] = (uint8_t)fminf(
            255 * variation.gain * powf(level / 255.0f, variation.gamma) + 0.5f, 255);
    for (size_t i = 0; i < 3 * (size_t)image->width * image->height; i++)
        image->pixels[i] = curve[image->pixels[i]];
}
