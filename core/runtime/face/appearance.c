#include "core/runtime/face/appearance.h"

#include "core/runtime/face/detector.h"

#include <math.h>

/* The thumbnail is so coarse that a distant face gives the same cues as a near one. */
enum { SIDE = 64, FACE_SIDE = 40, PIXELS = SIDE * SIDE, LEVELS = 256 };

/* The skin between the brows and the mouth. */
enum { INNER_LEFT = 22, INNER_RIGHT = 42, INNER_TOP = 26, INNER_BOTTOM = 48 };

/* scripts/measure-appearance.py gives the evidence for these, and the weights. */
static const float LEAST_HUES = 2.5f, LEAST_WARMTH = 6, MOST_DRAWN_HUES = 4;
static const float DRAWING_WEIGHTS[CF_DRAWING_CUES] = {1.865f, 7.111f, 7.040f,  7.299f,  2.446f,
                                                       4.597f, 3.102f, -4.392f, -8.609f, 8.905f,
                                                       4.634f, 6.872f, -1.833f, 7.759f};
static const float DRAWING_BIAS = -9.625f;

static bool make_thumbnail(CfPicture *picture, const CfFace *face, CfImage *out, GError **error) {
    CfPoint points[CF_LANDMARKS];
    float margin = (SIDE - FACE_SIDE) / 2.f;
    for (int i = 0; i < CF_LANDMARKS; i++)
        points[i] = (CfPoint){margin + FACE_SIDE * cf_mean_face[i].x,
                              margin + FACE_SIDE * cf_mean_face[i].y};
    return cf_picture_warp_unpatched(picture, cf_similarity_fit(points, face->points, CF_LANDMARKS),
                                     out, error);
}

/* Regresses each of two chroma planes on brightness. */
static void measure_colour(const CfImage *rgb, const CfImage *grey, CfAppearance *appearance) {
    double unexplained = 0, means[2];
    for (int plane = 0; plane < 2; plane++) {
        double y = 0, c = 0, yy = 0, yc = 0, cc = 0;
        for (int i = 0; i < PIXELS; i++) {
            double level = grey->pixels[i];
            double chroma = rgb->pixels[3 * i + 2 * plane] - rgb->pixels[3 * i + 1];
            y += level, c += chroma;
            yy += level * level, yc += level * chroma, cc += chroma * chroma;
        }
        double covariance = yc - y * c / PIXELS;
        unexplained += cc - c * c / PIXELS - covariance * covariance / (yy - y * y / PIXELS + 1);
        means[plane] = c / PIXELS;
    }
    appearance->hues = (float)sqrt(fmax(unexplained, 0) / PIXELS);
    appearance->warmth = (float)(means[0] - means[1]);
}

static bool is_inner(int x, int y) {
    return x >= INNER_LEFT && x < INNER_RIGHT && y >= INNER_TOP && y < INNER_BOTTOM;
}

/* The first, fifth and ninth deciles of the skin or of all the rest, from 0 to 1. */
static void measure_tones(const CfImage *grey, bool inner, float deciles[3]) {
    int counts[LEVELS] = {0}, total = 0;
    for (int i = 0; i < PIXELS; i++)
        if (is_inner(i % SIDE, i / SIDE) == inner)
            counts[grey->pixels[i]]++, total++;
    for (int i = 0, level = 0, below = 0; i < 3; i++) {
        while (10 * (below + counts[level]) < (1 + 4 * i) * total)
            below += counts[level++];
        deciles[i] = (float)level / (LEVELS - 1);
    }
}

/* Strokes are darker than both their sides, and paper is flat and as light as anything. So: how
 * strong the Laplacian is, how it leans, how much of it is nil, and how much is near `white`. */
static void measure_lines(const CfImage *grey, bool inner, float white, float cues[4]) {
    float count = 0, strength = 0, lean = 0, squares = 1, flat = 0, light = 0;
    for (int y = 1; y < SIDE - 1; y++)
        for (int x = 1; x < SIDE - 1; x++) {
            if (is_inner(x, y) != inner)
                continue;
            const uint8_t *at = grey->pixels + y * SIDE + x;
            float laplacian = (float)(at[-1] + at[1] + at[-SIDE] + at[SIDE] - 4 * at[0]);
            count++;
            strength += fabsf(laplacian);
            lean += laplacian * fabsf(laplacian);
            squares += laplacian * laplacian;
            flat += fabsf(laplacian) < 0.02f * white;
            light += at[0] > 0.9f * white;
        }
    cues[0] = logf((strength / count + 1) / (white + 1));
    cues[1] = lean / squares;
    cues[2] = flat / count;
    cues[3] = light / count;
}

bool cf_appearance_of(CfPicture *picture, const CfFace *face, CfAppearance *appearance,
                      GError **error) {
    g_auto(CfImage) rgb = cf_image_new(SIDE, SIDE, 3);
    if (!make_thumbnail(picture, face, &rgb, error))
        return false;
    g_auto(CfImage) grey = cf_image_grey(&rgb);
    measure_colour(&rgb, &grey, appearance);
    float *cues = appearance->cues, odds = DRAWING_BIAS;
    measure_tones(&grey, true, cues);
    measure_tones(&grey, false, cues + 3);
    float white = (LEVELS - 1) * fmaxf(cues[2], cues[5]);
    measure_lines(&grey, true, white, cues + 6);
    measure_lines(&grey, false, white, cues + 10);
    for (int i = 0; i < CF_DRAWING_CUES; i++)
        odds += DRAWING_WEIGHTS[i] * cues[i];
    appearance->has_colour = appearance->hues >= LEAST_HUES || appearance->warmth >= LEAST_WARMTH;
    appearance->is_drawing = appearance->hues < MOST_DRAWN_HUES && odds > 0;
    return true;
}
