#include "core/runtime/face/paper.h"

#include "core/runtime/face/face.h"
#include "core/runtime/image/outline.h"
#include "core/runtime/image/tone.h"

#include <math.h>

enum { VIEW = 160, WHITE = 235 };

/* In sizes of the face. */
static const float FARTHEST_SIDE = 4, NEAREST_SIDE = 0.45f, WIDEST_INK = 0.8f;
/* Of the sheet, left out so that no desk shows. */
static const float BORDER = 0.012f;

/* The picture round the face, turned so that the face is upright. */
static bool view_upright(CfPicture *picture, const CfFace *face, float reach, int side,
                         CfPatch *view, GError **error) {
    float step = 2 * reach / side, roll = cf_face_roll(face) * (float)G_PI / 180;
    view->image = cf_image_new(side, side, 1);
    view->placement = cf_similarity_pinned(step * cosf(roll), step * sinf(roll),
                                           (CfPoint){side / 2.f, side / 2.f}, cf_face_centre(face));
    return cf_picture_warp(picture, view->placement, &view->image, error);
}

bool cf_paper_find(CfPicture *picture, const CfFace *face, CfPaper *paper, bool *found,
                   GError **error) {
    CfPoint size = {cf_picture_width(picture), cf_picture_height(picture)},
            centre = cf_face_centre(face);
    float nearest = fminf(fminf(centre.x, size.x - centre.x), fminf(centre.y, size.y - centre.y));
    float farthest = fmaxf(fmaxf(centre.x, size.x - centre.x), fmaxf(centre.y, size.y - centre.y));
    if (nearest < 1.5f * NEAREST_SIDE * cf_face_size(face))
        return true;
    float reach = fminf(1.1f * farthest, FARTHEST_SIDE * cf_face_size(face));
    int side = fminf(VIEW, 2 * reach / cf_picture_decoded_step(picture));
    g_auto(CfPatch) view = {0};
    if (!view_upright(picture, face, reach, side, &view, error))
        return false;
    *found =
        cf_outline_find(&view.image, (CfPoint){side / 2.f, side / 2.f},
                        NEAREST_SIDE * cf_face_size(face) * side / (2 * reach), paper->corners);
    if (!*found)
        return true;
    for (int i = 0; i < 4; i++)
        paper->corners[i] = cf_similarity_apply(view.placement, paper->corners[i]);
    paper->aspect = cf_rectangle_aspect(paper->corners, size);
    *found = paper->aspect > 0.25f && paper->aspect < 4;
    return true;
}

/* Bilinear, with the border repeated. */
static void interpolate(const CfImage *image, CfPoint at, uint8_t *out) {
    float x = fminf(fmaxf(at.x - 0.5f, 0), image->width - 1),
          y = fminf(fmaxf(at.y - 0.5f, 0), image->height - 1);
    const uint8_t *pixel = image->pixels + 3 * ((size_t)y * image->width + (size_t)x);
    int right = x < image->width - 1 ? 3 : 0, below = y < image->height - 1 ? 3 * image->width : 0;
    x -= floorf(x);
    y -= floorf(y);
    for (int i = 0; i < 3; i++, pixel++)
        out[i] = lrintf((1 - y) * ((1 - x) * pixel[0] + x * pixel[right]) +
                        y * ((1 - x) * pixel[below] + x * pixel[below + right]));
}

/* The sheet's size in pixels, if the face is to span `face_pixels` of them. */
static CfPoint size_of_sheet(const CfPaper *paper, const CfFace *face, float face_pixels) {
    CfHomography to_picture = cf_homography_onto((CfPoint){paper->aspect, 1}, paper->corners);
    CfHomography to_sheet = cf_homography_invert(&to_picture);
    CfPoint points[CF_LANDMARKS];
    for (int i = 0; i < CF_LANDMARKS; i++)
        points[i] = cf_homography_apply(&to_sheet, face->points[i]);
    float scale = cf_similarity_scale(cf_similarity_fit(face->points, points, CF_LANDMARKS));
    float height = face_pixels / (scale * cf_face_size(face));
    return (CfPoint){paper->aspect * height, height};
}

/* Only from a drawing, which is mostly paper, and only if its light is uneven. */
static bool remove_shade(CfImage *sheet, float face_pixels) {
    g_auto(CfImage) light = cf_tone_paper(sheet, (int)(WIDEST_INK / 2 * face_pixels));
    if (cf_tone_quantile(&light, 0.02f) >= WHITE)
        return false;
    g_auto(CfImage) even = cf_image_copy(sheet);
    cf_tone_flatten(&even, &light);
    if (cf_tone_quantile(&even, 0.55f) < WHITE)
        return false;
    cf_image_clear(sheet);
    *sheet = even;
    even = (CfImage){0};
    return true;
}

/* A rectangle has equal opposite sides and equal diagonals. */
static bool is_slanted(const CfPaper *paper) {
    static const int pairs[][4] = {{0, 1, 3, 2}, {0, 3, 1, 2}, {0, 2, 1, 3}};
    const CfPoint *at = paper->corners;
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        const int *ends = pairs[i];
        float ratio = cf_point_distance(at[ends[0]], at[ends[1]]) /
                      cf_point_distance(at[ends[2]], at[ends[3]]);
        if (fabsf(ratio - 1) > 0.03f)
            return true;
    }
    return false;
}

/* The picture is enlarged a little, so that interpolation does not soften the strokes. */
bool cf_paper_straighten(const CfPaper *paper, const CfFace *face, float reach, CfPatch *patch,
                         CfHomography *to_picture) {
    float face_pixels = 1.25f * cf_face_size(face) / cf_similarity_scale(patch->placement);
    CfPoint size = size_of_sheet(paper, face, face_pixels);
    *to_picture = cf_homography_onto(size, paper->corners);
    CfHomography to_sheet = cf_homography_invert(to_picture);
    CfPoint centre = cf_homography_apply(&to_sheet, cf_face_centre(face));
    float left = fmaxf(centre.x - reach * face_pixels, BORDER * size.x);
    float top = fmaxf(centre.y - reach * face_pixels, BORDER * size.y);
    float right = fminf(centre.x + reach * face_pixels, (1 - BORDER) * size.x);
    float bottom = fminf(centre.y + reach * face_pixels, (1 - BORDER) * size.y);
    for (int i = 0; i < 3; i++)
        to_picture->m[i][2] += left * to_picture->m[i][0] + top * to_picture->m[i][1];
    g_auto(CfImage) slanted = patch->image;
    CfImage *flat = &patch->image;
    *flat = cf_image_new(fmaxf(right - left, 1), fmaxf(bottom - top, 1), 3);
    CfSimilarity to_slanted = cf_similarity_invert(patch->placement);
    for (int y = 0; y < flat->height; y++)
        for (int x = 0; x < flat->width; x++) {
            CfPoint at = cf_homography_apply(to_picture, (CfPoint){x + 0.5f, y + 0.5f});
            interpolate(&slanted, cf_similarity_apply(to_slanted, at),
                        flat->pixels + 3 * ((size_t)y * flat->width + x));
        }
    return remove_shade(flat, face_pixels) || is_slanted(paper);
}
