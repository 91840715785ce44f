#include "core/runtime/face/frame.h"

#include "core/runtime/image/interlace.h"
#include "core/runtime/image/patch.h"
#include "core/runtime/image/pattern.h"
#include "core/runtime/image/ruling.h"
#include "core/runtime/image/tone.h"

#include <math.h>

/* Sides, in pixels. */
enum { THUMBNAIL = 96, SAMPLE = 256, LEAST_SAMPLE = 40, PAPER_COPY = 640, DARK_COPY = 1920 };

static const float HIGHLIGHTS = 0.99f, MOST_OF_A_SCENE = 0.9f;

CfFrame cf_frame_of(const CfPicture *picture, int revision) {
    return (CfFrame){cf_picture_corrected(picture, CF_AS_IT_IS),
                     cf_picture_corrected(picture, revision >= 1 ? CF_SQUARE_PIXELS : CF_AS_IT_IS),
                     revision, cf_picture_room(picture)};
}

void cf_frame_clear(CfFrame *frame) {
    g_clear_pointer(&frame->file, cf_picture_free);
    g_clear_pointer(&frame->picture, cf_picture_free);
    cf_image_clear(&frame->thumbnail);
}

static bool cut_whole(CfPicture *picture, int side, CfPatch *patch, GError **error) {
    float longer = MAX(cf_picture_width(picture), cf_picture_height(picture));
    return cf_patch_cut(picture, (CfPoint){0, 0}, INFINITY, longer / side, 3, patch, error);
}

bool cf_frame_measure(CfFrame *frame, GError **error) {
    CfPatch whole;
    bool is_cut = cut_whole(frame->picture, THUMBNAIL, &whole, error);
    frame->thumbnail = whole.image;
    frame->has_colour = is_cut && cf_image_has_colour(&frame->thumbnail, &frame->tint);
    return is_cut;
}

bool cf_frame_is_dark(const CfFrame *frame) {
    g_auto(CfImage) grey = cf_image_grey(&frame->thumbnail);
    return cf_tone_quantile(&grey, 1) < CF_DARK;
}

CfPicture *cf_frame_untinted(const CfFrame *frame) {
    bool is_tinted = frame->revision >= 1 && !frame->has_colour && !cf_tint_is_grey(&frame->tint);
    return cf_picture_corrected(frame->picture, is_tinted ? CF_NO_COLOUR : CF_AS_IT_IS);
}

/* The level that a copy of a dark frame should make well lit; 0 for any other frame. */
static int light_to_raise(const CfFrame *frame) {
    g_auto(CfImage) grey = cf_image_grey(&frame->thumbnail);
    int light = cf_tone_quantile(&grey, MOST_OF_A_SCENE);
    if (light >= CF_DARK || cf_tone_quantile(&grey, 1) == cf_tone_quantile(&grey, 0))
        return 0;
    return MAX(MAX(light, 1), MIN(cf_tone_quantile(&grey, HIGHLIGHTS), 2 * light));
}

typedef struct {
    float ruled_length; /* 0 if there are no lines */
    bool has_pattern;
} Print;

/* A sheet may fill the picture, or lie near its middle. */
static bool find_print(const CfFrame *frame, Print *print, GError **error) {
    static const float shares[] = {0.8f, 0.45f, 0.25f}; /* of the shorter side */
    CfPicture *picture = frame->picture;
    CfPoint middle = {cf_picture_width(picture) / 2.f, cf_picture_height(picture) / 2.f};
    for (size_t i = 0; i < G_N_ELEMENTS(shares) && print->ruled_length == 0; i++) {
        float reach = shares[i] * fminf(middle.x, middle.y);
        float step = fmaxf(2 * reach / SAMPLE, cf_picture_decoded_step(picture));
        g_auto(CfPatch) sample = {0};
        if (!cf_patch_cut(picture, middle, reach, step, 1, &sample, error))
            return false;
        if (sample.image.width >= LEAST_SAMPLE && cf_ruling_is_present(&sample.image))
            print->ruled_length = 2.5f * reach;
        if (i == 0 && frame->revision >= 1)
            print->has_pattern = cf_pattern_is_present(&sample.image);
    }
    return true;
}

bool cf_frame_restore(const CfFrame *frame, CfPicture **copy, GError **error) {
    int light = light_to_raise(frame);
    Print print = {0};
    if (!light && !find_print(frame, &print, error))
        return false;
    if (!light && print.ruled_length == 0 && !print.has_pattern)
        return true;
    g_auto(CfPatch) whole = {0};
    g_autoptr(CfPicture) untinted = cf_frame_untinted(frame);
    if (!cut_whole(untinted, light ? DARK_COPY : PAPER_COPY, &whole, error))
        return false;
    if (light)
        cf_tone_stretch(&whole.image, light, CF_WELL_LIT);
    if (print.has_pattern)
        cf_pattern_erase(&whole.image);
    if (print.ruled_length > 0)
        cf_ruling_erase(&whole.image, print.ruled_length / whole.placement.a);
    *copy = cf_patch_lay_on(&whole, frame->picture);
    return true;
}

bool cf_frame_field(const CfFrame *frame, CfPicture **copy, GError **error) {
    g_auto(CfPatch) rows = {0};
    if (frame->revision < 1 || !cf_interlace_is_possible(frame->file))
        return true;
    if (!cf_patch_cut(frame->file, (CfPoint){0, 0}, INFINITY, 1, 1, &rows, error))
        return false;
    g_autoptr(CfPicture) untinted = cf_frame_untinted(frame);
    if (cf_interlace_has_comb(&rows.image))
        *copy = cf_picture_corrected(untinted, CF_ONE_FIELD);
    return true;
}
