#include "core/runtime/face/restore.h"

#include "core/runtime/face/confirm.h"
#include "core/runtime/face/paper.h"
#include "core/runtime/image/ruling.h"
#include "core/runtime/image/tone.h"

#include <math.h>

/* Sides of views, in pixels. */
enum { TONE_VIEW = 96, FACE_VIEW = 128, LEAST_RULED_VIEW = 40, RULED_COPY = 640, DARK_COPY = 1920 };

/* Levels. The faces of the research sets all reach 80 somewhere. */
enum { DARK = 64, WELL_LIT = 170, FAINT_COLOUR = 8 };
static const float HIGHLIGHTS = 0.99f, SHADOWS = 0.005f, MOST_OF_A_SCENE = 0.9f;

/* A patch holds all that features and stored crops take, at a finer scale than theirs. */
enum { PATCH_FACE = 176 };
static const float PATCH_REACH = 1.25f; /* from the face's centre, in its sizes */

static float longer_side(const CfPicture *picture) {
    return MAX(cf_picture_width(picture), cf_picture_height(picture));
}

/* The part of the picture within `reach` of `centre`. At a step of 1 its pixels are copied. */
static bool cut(CfPicture *picture, CfPoint centre, float reach, float step, int channels,
                CfPatch *patch, GError **error) {
    step = fmaxf(step, 1);
    CfPoint corner = {floorf(fmaxf(centre.x - reach, 0)), floorf(fmaxf(centre.y - reach, 0))};
    float width = fminf(centre.x + reach, cf_picture_width(picture)) - corner.x;
    float height = fminf(centre.y + reach, cf_picture_height(picture)) - corner.y;
    patch->image = cf_image_new(fmaxf(width / step, 1), fmaxf(height / step, 1), channels);
    patch->placement = (CfSimilarity){step, 0, corner.x, corner.y};
    return cf_picture_warp(picture, patch->placement, &patch->image, error);
}

static bool cut_whole(CfPicture *picture, int side, int channels, CfPatch *patch, GError **error) {
    return cut(picture, (CfPoint){0, 0}, INFINITY, longer_side(picture) / side, channels, patch,
               error);
}

static void brighten(CfImage *image, int light) {
    cf_tone_stretch(image, cf_tone_quantile(image, SHADOWS), light, WELL_LIT);
}

bool cf_picture_is_dark(CfPicture *picture, bool *is_dark, GError **error) {
    g_auto(CfPatch) view = {0};
    if (!cut_whole(picture, TONE_VIEW, 1, &view, error))
        return false;
    *is_dark = cf_tone_quantile(&view.image, 1) < DARK;
    return true;
}

bool cf_picture_is_grey(CfPicture *picture, bool *is_grey, GError **error) {
    g_auto(CfPatch) view = {0};
    if (!cut_whole(picture, TONE_VIEW, 3, &view, error))
        return false;
    int count = view.image.width * view.image.height, colour = 0;
    for (const uint8_t *rgb = view.image.pixels; rgb < view.image.pixels + 3 * count; rgb += 3)
        colour += abs(rgb[0] - rgb[1]) + abs(rgb[2] - rgb[1]);
    *is_grey = colour < FAINT_COLOUR * count;
    return true;
}

/* A sheet may fill the picture, or lie near its middle. `length` stays 0 if there are no lines. */
static bool find_ruling(CfPicture *picture, float *length, GError **error) {
    static const float shares[] = {0.8f, 0.45f, 0.25f}; /* of the shorter side */
    CfPoint middle = {cf_picture_width(picture) / 2.f, cf_picture_height(picture) / 2.f};
    for (size_t i = 0; i < G_N_ELEMENTS(shares) && *length == 0; i++) {
        float reach = shares[i] * fminf(middle.x, middle.y);
        g_auto(CfPatch) view = {0};
        if (!cut(picture, middle, reach, fmaxf(reach / FACE_VIEW, cf_picture_decoded_step(picture)),
                 1, &view, error))
            return false;
        if (view.image.width >= LEAST_RULED_VIEW && cf_ruling_is_present(&view.image))
            *length = 2.5f * reach;
    }
    return true;
}

bool cf_restore_for_search(CfPicture *picture, CfPicture **copy, float *step, GError **error) {
    g_auto(CfPatch) view = {0}, whole = {0};
    if (!cut_whole(picture, TONE_VIEW, 1, &view, error))
        return false;
    int light = cf_tone_quantile(&view.image, MOST_OF_A_SCENE);
    bool is_dark =
        light < DARK && cf_tone_quantile(&view.image, 1) > cf_tone_quantile(&view.image, 0);
    float ruled_length = 0;
    if (!is_dark && !find_ruling(picture, &ruled_length, error))
        return false;
    if (!is_dark && ruled_length == 0)
        return true;
    if (!cut_whole(picture, is_dark ? DARK_COPY : RULED_COPY, 3, &whole, error))
        return false;
    if (is_dark)
        brighten(&whole.image,
                 MAX(light, MIN(cf_tone_quantile(&view.image, HIGHLIGHTS), 2 * light)));
    else
        cf_ruling_erase(&whole.image, ruled_length / whole.placement.a);
    *step = whole.placement.a;
    *copy = cf_picture_from_image(whole.image);
    whole.image = (CfImage){0};
    return true;
}

typedef struct {
    int light; /* the face's brightest level, short of glints */
    bool is_ruled, is_on_desk;
    bool is_in_order; /* a sheet that proved to be straight and evenly lit */
    CfPaper paper;
} Faults;

/* Lines count only if they cross the face, so that a wall or a height chart behind it does not. */
static bool find_faults(CfPicture *picture, const CfFace *face, Faults *faults, GError **error) {
    float reach = 0.45f * fminf(face->width, face->height);
    g_auto(CfPatch) view = {0};
    if (!cut(picture, cf_point_mean(face->points, CF_LANDMARKS), reach,
             fmaxf(2 * reach / FACE_VIEW, cf_picture_decoded_step(picture)), 1, &view, error))
        return false;
    faults->light = cf_tone_quantile(&view.image, HIGHLIGHTS);
    if (MIN(view.image.width, view.image.height) < LEAST_RULED_VIEW)
        return true;
    faults->is_ruled = cf_ruling_is_present(&view.image);
    return cf_paper_find(picture, face, &faults->paper, &faults->is_on_desk, error);
}

/* A patch, and where its points lie in the picture. */
static bool make_patch(CfPicture *picture, const CfFace *face, Faults *faults, CfPatch *patch,
                       CfHomography *to_picture, GError **error) {
    float size = sqrtf(face->width * face->height), step = fmaxf(size / PATCH_FACE, 1);
    CfPoint centre = cf_face_centre(face);
    if (!cut(picture, centre, (faults->is_on_desk ? 1.3f : 1) * PATCH_REACH * size, step, 3, patch,
             error))
        return false;
    CfSimilarity at = patch->placement;
    *to_picture = (CfHomography){{{at.a, 0, at.dx}, {0, at.a, at.dy}, {0, 0, 1}}};
    if (faults->is_ruled)
        cf_ruling_erase(&patch->image, 2 * size / step);
    if (faults->is_on_desk)
        faults->is_in_order =
            !cf_paper_straighten(&faults->paper, face, PATCH_REACH, patch, to_picture) &&
            !faults->is_ruled;
    else if (faults->light < DARK)
        brighten(&patch->image, faults->light);
    return true;
}

static CfFace face_through(const CfHomography *map, const CfFace *face) {
    CfPoint points[CF_LANDMARKS];
    for (int i = 0; i < CF_LANDMARKS; i++)
        points[i] = cf_homography_apply(map, face->points[i]);
    if (face->from_eyes) {
        CfFace moved = cf_face_from_points(points, 2);
        moved.from_eyes = true;
        moved.confidence = face->confidence;
        return moved;
    }
    CfFace moved = *face;
    cf_face_move(&moved, cf_similarity_fit(face->points, points, CF_LANDMARKS));
    memcpy(moved.points, points, sizeof points);
    return moved;
}

bool cf_restore_face(CfDetector *detector, CfPicture *picture, CfFace *face, GError **error) {
    Faults faults = {0};
    if (!find_faults(picture, face, &faults, error))
        return false;
    if (faults.light >= DARK && !faults.is_ruled && !faults.is_on_desk)
        return true;
    g_auto(CfPatch) patch = {0};
    CfHomography to_picture;
    if (!make_patch(picture, face, &faults, &patch, &to_picture, error))
        return false;
    if (faults.is_in_order)
        return true;
    g_autoptr(CfPicture) restored = cf_picture_from_image(patch.image);
    patch.image = (CfImage){0};
    CfHomography to_patch = cf_homography_invert(&to_picture);
    CfFace inside = face_through(&to_patch, face), again = inside;
    if (detector && !cf_face_confirm(detector, restored, &again, error))
        return false;
    if (again.confidence >= fminf(inside.confidence, CF_CONVINCING))
        inside = again;
    if (faults.is_on_desk)
        patch.placement =
            cf_similarity_fit(inside.points, face_through(&to_picture, &inside).points, 2);
    cf_face_move(&inside, patch.placement);
    if (cf_picture_add_patch(picture, g_steal_pointer(&restored), patch.placement,
                             cf_face_centre(&inside), inside.width / 2))
        *face = inside;
    return true;
}
