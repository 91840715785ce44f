#include "core/runtime/face/restore.h"

#include "core/runtime/face/confirm.h"
#include "core/runtime/face/paper.h"
#include "core/runtime/image/pattern.h"
#include "core/runtime/image/ruling.h"
#include "core/runtime/image/tone.h"

#include <math.h>

/* Sides of samples, in pixels. */
enum { SAMPLE = 128, LEAST_SAMPLE = 40, COLOUR_SAMPLE = 33 };
static const float FACE_REACH = 0.45f, HEAD_REACH = 0.9f; /* of samples, in the face's widths */

static const float HIGHLIGHTS = 0.99f;

/* A patch holds all that features and stored crops take, at a finer scale than theirs. */
enum { PATCH_FACE = 176 };
static const float PATCH_REACH = 1.25f; /* from the face's centre, in its sizes */

typedef struct {
    int light; /* the face's brightest level, short of glints */
    bool is_ruled, has_pattern, is_on_desk;
    CfPaper paper;
} Faults;

static bool cut_sample(CfPicture *picture, const CfFace *face, float share, int side, int channels,
                       CfPatch *sample, GError **error) {
    float reach = share * fminf(face->width, face->height);
    return cf_patch_cut(picture, cf_point_mean(face->points, CF_LANDMARKS), reach,
                        fmaxf(2 * reach / side, cf_picture_decoded_step(picture)), channels, sample,
                        error);
}

/* A pattern is printed under drawings in one ink, so a photo in colour is spared the search. */
static bool find_pattern(CfPicture *picture, const CfFace *face, bool *has_pattern,
                         GError **error) {
    g_auto(CfPatch) colours = {0}, marks = {0};
    if (!cut_sample(picture, face, HEAD_REACH, COLOUR_SAMPLE, 3, &colours, error))
        return false;
    if (cf_image_has_colour(&colours.image, &(CfTint){0}))
        return true;
    if (!cut_sample(picture, face, HEAD_REACH, SAMPLE, 1, &marks, error))
        return false;
    *has_pattern = cf_pattern_is_present(&marks.image);
    return true;
}

/* Lines count only if they cross the face, so that a wall or a height chart behind it does not. */
static bool find_faults(CfPicture *picture, const CfFace *face, int revision, Faults *faults,
                        GError **error) {
    g_auto(CfPatch) sample = {0};
    if (!cut_sample(picture, face, FACE_REACH, SAMPLE, 1, &sample, error))
        return false;
    faults->light = cf_tone_quantile(&sample.image, HIGHLIGHTS);
    if (MIN(sample.image.width, sample.image.height) < LEAST_SAMPLE)
        return true;
    faults->is_ruled = cf_ruling_is_present(&sample.image);
    return (revision < 1 || find_pattern(picture, face, &faults->has_pattern, error)) &&
           cf_paper_find(picture, face, &faults->paper, &faults->is_on_desk, error);
}

/* Says where the patch's points then lie in the picture. False if nothing had to change, as for a
 * sheet that proves to be straight and evenly lit. */
static bool undo_faults(const Faults *faults, const CfFace *face, CfPatch *patch,
                        CfHomography *to_picture) {
    CfSimilarity at = patch->placement;
    *to_picture = (CfHomography){{{at.a, 0, at.dx}, {0, at.a, at.dy}, {0, 0, 1}}};
    bool has_changed = !faults->is_on_desk || faults->is_ruled || faults->has_pattern;
    if (faults->has_pattern)
        cf_pattern_erase(&patch->image);
    if (faults->is_ruled)
        cf_ruling_erase(&patch->image, 2 * cf_face_size(face) / at.a);
    if (faults->is_on_desk)
        has_changed |= cf_paper_straighten(&faults->paper, face, PATCH_REACH, patch, to_picture);
    else if (faults->light < CF_DARK)
        cf_tone_stretch(&patch->image, faults->light, CF_WELL_LIT);
    return has_changed;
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

/* Finds the face in the patch, and lays a straightened patch so that the eyes stay where they are.
 */
static bool place_face(CfDetector *detector, const CfHomography *to_picture, bool is_straightened,
                       CfPatch *patch, CfFace *face, GError **error) {
    g_autoptr(CfPicture) alone = cf_picture_from_image(cf_image_copy(&patch->image));
    CfHomography to_patch = cf_homography_invert(to_picture);
    *face = face_through(&to_patch, face);
    if (!cf_face_confirm_again(detector, alone, face, error))
        return false;
    if (is_straightened)
        patch->placement =
            cf_similarity_fit(face->points, face_through(to_picture, face).points, 2);
    cf_face_move(face, patch->placement);
    return true;
}

CfPicture *cf_restore_face(CfFrame *frame, CfPicture *picture, CfDetector *detector, CfFace *face,
                           GError **error) {
    Faults faults = {0};
    if (!find_faults(picture, face, frame->revision, &faults, error))
        return NULL;
    if (faults.light >= CF_DARK && !faults.is_ruled && !faults.has_pattern && !faults.is_on_desk)
        return cf_picture_corrected(picture, CF_AS_IT_IS);
    float size = cf_face_size(face), reach = (faults.is_on_desk ? 1.3f : 1) * PATCH_REACH * size;
    g_auto(CfPatch) patch = {0};
    CfHomography to_picture;
    if (!cf_patch_cut(picture, cf_face_centre(face), reach, size / PATCH_FACE, 3, &patch, error))
        return NULL;
    bool has_changed = undo_faults(&faults, face, &patch, &to_picture);
    size_t pixels = (size_t)patch.image.width * patch.image.height;
    if (!has_changed || pixels > frame->room)
        return cf_picture_corrected(picture, CF_AS_IT_IS);
    frame->room -= pixels;
    return place_face(detector, &to_picture, faults.is_on_desk, &patch, face, error)
               ? cf_patch_lay_on(&patch, picture)
               : NULL;
}
