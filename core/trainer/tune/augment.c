#include "core/trainer/tune/augment.h"

#include "core/runtime/feature/small_face.h"

#include <math.h>

static const float MARGIN = 0.125f, FINENESS = 1.5f; /* the margin is a share of the side */

/* The most by which each varies: in radians, as a share, in shares of the side, in log gamma. */
static const float ANGLE = 0.05f, SCALE = 0.05f, SHIFT = 0.016f, GAMMA = 0.2f, GAIN = 0.06f;

/* The shares of pairs that are blended, and reshaped. */
static const double BLENDED = 0.25, RESHAPED = 0.5;

/* With u across and v down, each from -1 to 1, a wave adds a sin(f u) to u, or a sin(f v + p) to v,
 * or u a sin(f v + p) to u. All three keep a face symmetric. The amplitudes are the most. */
typedef enum { ACROSS, DOWN, WIDTH } WaveKind;
static const struct {
    WaveKind kind;
    float frequency, amplitude;
} WAVES[CF_RESHAPING_WAVES] = {{ACROSS, 1, 0.16f}, {ACROSS, 4.7f, 0.055f}, {DOWN, 1, 0.08f},
                               {DOWN, 4, 0.08f},   {DOWN, 8, 0.05f},       {WIDTH, 3, 0.08f},
                               {WIDTH, 7, 0.06f}};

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
    variation.blend = g_rand_double(random) < BLENDED ? (float)g_rand_double(random) : 0;
    variation.reshapes = g_rand_double(random) < RESHAPED;
    for (int i = 0; i < CF_RESHAPING_WAVES; i++) {
        variation.waves[i][0] = within(random, WAVES[i].amplitude);
        variation.waves[i][1] = WAVES[i].frequency > 1 ? within(random, (float)G_PI) : 0;
    }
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

/* The sum of one kind of waves at a pixel of a side. */
static float waves_at(const CfVariation *variation, WaveKind kind, int pixel, int side) {
    float place = (2 * (float)pixel + 1) / (float)side - 1, sum = 0;
    for (int i = 0; i < CF_RESHAPING_WAVES; i++)
        if (WAVES[i].kind == kind)
            sum += variation->waves[i][0] *
                   sinf(WAVES[i].frequency * place + (kind == ACROSS ? 0 : variation->waves[i][1]));
    return sum;
}

static void interpolate(const CfImage *image, float x, float y, uint8_t out[3]) {
    x = CLAMP(x, 0, image->width - 1.001f);
    y = CLAMP(y, 0, image->height - 1.001f);
    const uint8_t *top = image->pixels + 3 * ((int)y * image->width + (int)x);
    const uint8_t *bottom = top + 3 * image->width;
    float right = x - (float)(int)x, down = y - (float)(int)y;
    for (int c = 0; c < 3; c++)
        out[c] = (uint8_t)((1 - down) * (top[c] + right * (top[c + 3] - top[c])) +
                           down * (bottom[c] + right * (bottom[c + 3] - bottom[c])) + 0.5f);
}

void cf_vary_shape(CfImage *image, CfVariation variation) {
    if (!variation.reshapes)
        return;
    int width = image->width, height = image->height;
    CfPoint centre = centre_of(width, height);
    g_auto(CfImage) source = cf_image_copy(image);
    g_autofree float *columns = g_new(float, width);
    for (int x = 0; x < width; x++)
        columns[x] = x + centre.x * waves_at(&variation, ACROSS, x, width);
    for (int y = 0; y < height; y++) {
        float row = y + centre.y * waves_at(&variation, DOWN, y, height);
        float widening = waves_at(&variation, WIDTH, y, height);
        for (int x = 0; x < width; x++)
            interpolate(&source, columns[x] + widening * (x + 0.5f - centre.x), row,
                        image->pixels + 3 * (y * width + x));
    }
}

void cf_vary_medium(CfImage *probe, const CfImage *photo, CfVariation variation) {
    for (int i = 0; variation.blend > 0 && i < 3 * probe->width * probe->height; i++)
        probe->pixels[i] =
            (uint8_t)(probe->pixels[i] + variation.blend * (photo->pixels[i] - probe->pixels[i]) +
                      0.5f);
}

void cf_vary_tones(CfImage *image, CfVariation variation) {
    uint8_t curve[256];
    for (int level = 0; level < 256; level++)
        curve[level] = (uint8_t)fminf(
            255 * variation.gain * powf(level / 255.0f, variation.gamma) + 0.5f, 255);
    for (size_t i = 0; i < 3 * (size_t)image->width * image->height; i++)
        image->pixels[i] = curve[image->pixels[i]];
}
