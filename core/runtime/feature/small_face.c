#include "core/runtime/feature/small_face.h"

#include "core/runtime/feature/blur.h"

#include <math.h>
#include <stdlib.h>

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

bool cf_is_small_face(const CfAligned *aligned) {
    return aligned->zoom > SMALL_FACE_ZOOM;
}

CfImage cf_small_face_view(const CfAligned *aligned, bool mirrored) {
    CfImage view = aligned->image;
    view.pixels = g_memdup2(view.pixels, 3 * (size_t)view.width * view.height);
    cf_sharpen(&view, SHARPEN_SIGMA * MIN(aligned->zoom, LARGEST_ZOOM),
               SHARPEN_AMOUNT * MIN(aligned->zoom - SMALL_FACE_ZOOM, 1));
    if (mirrored) {
        g_auto(CfImage) sharpened = view;
        return cf_image_mirrored(&sharpened);
    }
    if (is_grey(&view))
        spread_tones(&view);
    return view;
}
