/* Networks learn from crisp colour photos, and a camera's small face is neither. It is soft on the
 * scale of its own pixels, and under infrared light its tones are flat as well. Such a face is
 * sharpened, and embedded twice: mirrored, and with its tones spread if it has no colour. */
#include "core/feature/embedding.h"

#include "core/feature/blur.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const float SMALL_FACE_ZOOM = 1.5f, LARGEST_ZOOM = 8;
static const float SHARPEN_SIGMA = 0.7f; /* in the picture's pixels */
static const float SHARPEN_AMOUNT = 2;
static const float GAMMA = 1.7f;
static const int GREY_TOLERANCE = 3; /* what JPEG adds to a grey picture saved in colour */

static bool is_grey(const CfImage *crop) {
    long count = (long)crop->width * crop->height, colour = 0;
    for (const uint8_t *pixel = crop->pixels; pixel < crop->pixels + 3 * count; pixel += 3)
        colour += abs(pixel[0] - pixel[1]) + abs(pixel[2] - pixel[1]);
    return colour <= GREY_TOLERANCE * count;
}

/* The mean from the eyes to the mouth, where templates put them. */
static float skin_tone(const CfImage *crop) {
    float sum = 1, count = 1;
    for (int y = crop->height * 3 / 8; y < crop->height * 6 / 8; y++)
        for (int x = crop->width / 3; x < crop->width * 2 / 3; x++, count++)
            sum += crop->pixels[3 * (y * crop->width + x) + 1];
    return sum / count;
}

static void spread_tones(CfImage *crop) {
    float skin = skin_tone(crop);
    uint8_t curve[256];
    for (int level = 0; level < 256; level++)
        curve[level] = (uint8_t)fminf(skin * powf(level / skin, GAMMA) + 0.5f, 255);
    for (int i = 0; i < 3 * crop->width * crop->height; i++)
        crop->pixels[i] = curve[crop->pixels[i]];
}

static bool add_view(const CfNetworkSpec *spec, CfNetwork *network, const CfImage *view, float *sum,
                     GError **error) {
    g_autofree float *values = g_new(float, spec->outputs);
    if (!cf_network_embed(network, &spec->input, view, values, spec->outputs, error))
        return false;
    cf_normalize(values, spec->outputs);
    for (int i = 0; i < spec->outputs; i++)
        sum[i] += values[i];
    return true;
}

bool cf_embedding_measure(const CfNetworkSpec *spec, CfNetwork *network, CfImage *crop, float zoom,
                          float *out, GError **error) {
    memset(out, 0, spec->outputs * sizeof *out);
    if (zoom <= SMALL_FACE_ZOOM)
        return add_view(spec, network, crop, out, error);
    cf_sharpen(crop, SHARPEN_SIGMA * MIN(zoom, LARGEST_ZOOM),
               SHARPEN_AMOUNT * MIN(zoom - SMALL_FACE_ZOOM, 1));
    g_auto(CfImage) mirror = cf_image_mirrored(crop);
    if (is_grey(crop))
        spread_tones(crop);
    return add_view(spec, network, crop, out, error) &&
           add_view(spec, network, &mirror, out, error);
}
