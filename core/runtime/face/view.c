#include "core/runtime/face/view.h"

#include "core/runtime/face/confirm.h"
#include "core/runtime/face/restore.h"
#include "core/runtime/image/interlace.h"
#include "core/runtime/image/patch.h"

#include <math.h>

/* Sides of samples, in pixels. */
enum { SKIN_SAMPLE = 16, LIGHT_SAMPLE = 40, ROW_SAMPLE = 96 };

/* White is sought within this many sizes of the face. Warm light is what makes a pale print look
 * like skin, so where a cold window sets the wider white, the nearer one holds. */
static const float WIDE_LIGHT = 4, NEAR_LIGHT = 1.8f, WARMER = 1.2f;

CfFaceView cf_face_view_copy(const CfFaceView *view) {
    CfFaceView copy = *view;
    copy.frame = cf_picture_corrected(view->frame, CF_AS_IT_IS);
    copy.picture = cf_picture_corrected(view->picture, CF_AS_IT_IS);
    return copy;
}

void cf_face_view_clear(CfFaceView *view) {
    g_clear_pointer(&view->frame, cf_picture_free);
    g_clear_pointer(&view->picture, cf_picture_free);
}

static void clear_element(void *view) {
    cf_face_view_clear(view);
}

GArray *cf_face_views_new(guint count) {
    GArray *views = g_array_new(false, true, sizeof(CfFaceView));
    g_array_set_clear_func(views, clear_element);
    return g_array_set_size(views, count);
}

CfFaceView cf_face_view_plain(const CfPicture *picture, const CfFace *face) {
    return (CfFaceView){cf_picture_corrected(picture, CF_AS_IT_IS),
                        cf_picture_corrected(picture, CF_AS_IT_IS), *face,
                        .white = {CF_WHITE, CF_WHITE, CF_WHITE}};
}

CfFace cf_face_view_found(const CfFaceView *view) {
    CfPoint pixel = cf_picture_pixel(view->frame);
    return cf_face_scaled(&view->face, (CfPoint){1 / pixel.x, 1 / pixel.y});
}

static void correct(CfFaceView *view, CfCorrections corrections) {
    g_autoptr(CfPicture) before = view->frame;
    view->frame = cf_picture_corrected(before, corrections);
}

static bool cut_rows(CfFrame *frame, const CfFace *found, float step, CfPatch *rows,
                     GError **error) {
    return cf_patch_cut(frame->file, cf_point_mean(found->points, 2),
                        fminf(found->width, step * ROW_SAMPLE) / 2, step, 1, rows, error);
}

/* The comb shows only in the file's own rows. Decoding at a smaller scale blends the two fields,
 * so a picture is decoded again only if it shows their echo. */
static bool deinterlace(CfFrame *frame, CfFaceView *view, bool *has_changed, GError **error) {
    CfFace found = cf_face_view_found(view);
    size_t pixels = (size_t)cf_picture_width(frame->file) * cf_picture_height(frame->file);
    float step = cf_picture_decoded_step(frame->file);
    if (!cf_interlace_is_possible(frame->file))
        return true;
    g_auto(CfPatch) blended = {0}, rows = {0};
    if (step > 1 && !cut_rows(frame, &found, step, &blended, error))
        return false;
    if (step > 1 && !cf_interlace_has_echo(&blended.image))
        return true;
    if (!cut_rows(frame, &found, 1, &rows, error))
        return false;
    if ((*has_changed = cf_interlace_is_combed(&rows.image))) {
        correct(view, CF_ONE_FIELD);
        frame->room -= MIN(frame->room, pixels / 4);
    }
    return true;
}

/* From the brows to the mouth. */
static bool cut_skin(const CfFaceView *view, CfImage *skin, GError **error) {
    CfSimilarity pose = cf_similarity_fit(cf_mean_face, view->face.points, CF_LANDMARKS);
    float step = 0.5f / SKIN_SAMPLE;
    *skin = cf_image_new(SKIN_SAMPLE, SKIN_SAMPLE, 3);
    return cf_picture_warp(view->frame,
                           cf_similarity_pinned(step * pose.a, step * pose.b,
                                                (CfPoint){SKIN_SAMPLE / 2.f, SKIN_SAMPLE / 2.f},
                                                cf_point_mean(view->face.points, CF_LANDMARKS)),
                           skin, error);
}

/* A face is a small part of a frame, and before a grey wall it may be all the colour there is. */
static bool tell_night(const CfFrame *frame, CfFaceView *view, GError **error) {
    g_auto(CfImage) skin = {0};
    if (frame->has_colour)
        return true;
    if (!cut_skin(view, &skin, error))
        return false;
    view->is_night = !cf_tint_differs(&skin, &frame->tint);
    if (view->is_night && frame->revision >= 1)
        correct(view, CF_NO_COLOUR);
    return true;
}

/* Whole pixels from `first`, about `centre` but slid to lie within `limit`. */
typedef struct {
    int first, count;
} Extent;

static Extent extent_of(float centre, float side, int limit) {
    float start = fmaxf(fminf(centre - side / 2, (float)limit - 1 - side), 0);
    return (Extent){(int)start, (int)(start + side) - (int)start + 1};
}

bool cf_face_view_window(const CfFaceView *view, float side, int most, CfImage *window,
                         GError **error) {
    static const CfPoint turns[] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
    int width = cf_picture_width(view->frame), height = cf_picture_height(view->frame);
    side = fminf(side, MIN(width, height) - 1);
    CfPoint centre = cf_face_centre(&view->face);
    Extent x = extent_of(centre.x, side, width), y = extent_of(centre.y, side, height);
    CfPoint turn = turns[lroundf(cf_face_roll(&view->face) / 90) & 3];
    float step = fmaxf(side / most, 1);
    *window = cf_image_new((turn.x ? x : y).count / step, (turn.x ? y : x).count / step, 3);
    return cf_picture_warp(
        view->frame,
        cf_similarity_pinned(step * turn.x, step * turn.y,
                             (CfPoint){window->width / 2.f, window->height / 2.f},
                             (CfPoint){x.first + x.count / 2.f, y.first + y.count / 2.f}),
        window, error);
}

static bool white_within(const CfFaceView *view, float sizes, int white[3], GError **error) {
    g_auto(CfImage) window = {0};
    if (!cf_face_view_window(view, sizes * cf_face_size(&view->face), LIGHT_SAMPLE, &window, error))
        return false;
    cf_tone_white(&window, white);
    return true;
}

static bool measure_light(CfFaceView *view, GError **error) {
    int wide[3], near[3];
    if (!white_within(view, WIDE_LIGHT, wide, error) ||
        !white_within(view, NEAR_LIGHT, near, error))
        return false;
    memcpy(view->white, near[0] * wide[2] > WARMER * wide[0] * near[2] ? near : wide, sizeof wide);
    return true;
}

bool cf_face_view_open(CfFrame *frame, CfDetector *detector, const CfFace *face, CfFaceView *view,
                       GError **error) {
    *view = (CfFaceView){cf_picture_corrected(frame->picture, CF_AS_IT_IS), .face = *face};
    bool was_combed = false;
    if ((frame->revision >= 1 && !deinterlace(frame, view, &was_combed, error)) ||
        !tell_night(frame, view, error) ||
        (was_combed && !cf_face_confirm_again(detector, view->frame, &view->face, error)))
        return false;
    view->picture = cf_restore_face(frame, view->frame, detector, &view->face, error);
    return view->picture && measure_light(view, error);
}

bool cf_face_view_again(const CfPicture *picture, int revision, const CfFace *found,
                        CfFaceView *view, GError **error) {
    g_auto(CfFrame) frame = cf_frame_of(picture, revision);
    CfFace face = cf_face_scaled(found, cf_picture_pixel(frame.picture));
    return cf_frame_measure(&frame, error) && cf_face_view_open(&frame, NULL, &face, view, error);
}
