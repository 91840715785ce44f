#include "core/runtime/face/appearance.h"

#include <math.h>

/* The thumbnail is so coarse that a distant face gives the same cues as a near one. */
enum { SIDE = 64, FACE_SIDE = 40, PIXELS = SIDE * SIDE, LEVELS = 256 };

/* The skin between the brows and the mouth. */
enum { INNER_LEFT = 22, INNER_RIGHT = 42, INNER_TOP = 26, INNER_BOTTOM = 48 };

/* scripts/measure-appearance.py gives the evidence for these, and the weights. */
static const float MOST_DRAWN_HUES = 7;
static const float DRAWING_WEIGHTS[CF_DRAWING_CUES] = {2.333f,  7.215f, 8.827f,  2.951f,  0.299f,
                                                       14.923f, 4.311f, -2.370f, -8.243f, 12.093f,
                                                       4.695f,  4.516f, 3.876f,  7.332f};
static const float DRAWING_BIAS = -22.197f;

static bool make_thumbnail(const CfFaceView *view, CfImage *out, GError **error) {
    CfPoint points[CF_LANDMARKS];
    float margin = (SIDE - FACE_SIDE) / 2.f;
    for (int i = 0; i < CF_LANDMARKS; i++)
        points[i] = (CfPoint){margin + FACE_SIDE * cf_mean_face[i].x,
                              margin + FACE_SIDE * cf_mean_face[i].y};
    return cf_picture_warp(view->frame, cf_similarity_fit(points, view->face.points, CF_LANDMARKS),
                           out, error);
}

/* Regresses each of two chroma planes on brightness. Only the face's own square counts, since a
 * border or a heading may lie beside it. */
static float measure_hues(const CfImage *rgb, const CfImage *grey) {
    enum { MARGIN = (SIDE - FACE_SIDE) / 2, COUNT = FACE_SIDE * FACE_SIDE };
    double unexplained = 0;
    for (int plane = 0; plane < 2; plane++) {
        double y = 0, c = 0, yy = 0, yc = 0, cc = 0;
        for (int n = 0; n < COUNT; n++) {
            int i = (MARGIN + n / FACE_SIDE) * SIDE + MARGIN + n % FACE_SIDE;
            double level = grey->pixels[i];
            double chroma = rgb->pixels[3 * i + 2 * plane] - rgb->pixels[3 * i + 1];
            y += level, c += chroma;
            yy += level * level, yc += level * chroma, cc += chroma * chroma;
        }
        double covariance = yc - y * c / COUNT;
        unexplained += cc - c * c / COUNT - covariance * covariance / (yy - y * y / COUNT + 1);
    }
    return (float)sqrt(fmax(unexplained, 0) / COUNT);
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

bool cf_appearance_of(const CfFaceView *view, CfAppearance *appearance, GError **error) {
    g_auto(CfImage) rgb = cf_image_new(SIDE, SIDE, 3);
    if (!make_thumbnail(view, &rgb, error))
        return false;
    cf_tone_balance(&rgb, view->white);
    g_auto(CfImage) grey = cf_image_grey(&rgb);
    appearance->hues = measure_hues(&rgb, &grey);
    float *cues = appearance->cues, odds = DRAWING_BIAS;
    measure_tones(&grey, true, cues);
    measure_tones(&grey, false, cues + 3);
    float white = (LEVELS - 1) * fmaxf(cues[2], cues[5]);
    measure_lines(&grey, true, white, cues + 6);
    measure_lines(&grey, false, white, cues + 10);
    for (int i = 0; i < CF_DRAWING_CUES; i++)
        odds += DRAWING_WEIGHTS[i] * cues[i];
    appearance->has_colour = !view->is_night;
    appearance->is_drawing = appearance->hues < MOST_DRAWN_HUES && odds > 0;
    return true;
}
