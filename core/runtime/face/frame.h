/* A picture as a whole, before its faces are known: with square pixels, and with its brightness and
 * tint measured once. A frame serves one thread, like its picture. */
#pragma once

#include "core/runtime/image/picture.h"
#include "core/runtime/image/tint.h"

/* The present revision of all that a recipe's settings leave to the code: decoding, restoring,
 * aligning, the views of a small face, and the features' formulas. A change there that changes
 * embeddings raises this, and applies only to recipes of that revision or later. New models then
 * get new ids, and stored ones go on matching their templates. tests/model/preprocessing_test.c
 * holds each revision to its embeddings.
 *
 *     0  dark faces, ruled paper, and sheets on a desk
 *     1  also oblong pixels, interlacing, a tint, and patterned paper */
enum { CF_PREPROCESSING = 1 };

/* Levels. The faces of the research sets all reach 80 somewhere. */
enum { CF_DARK = 64, CF_WELL_LIT = 170 };

typedef struct {
    CfPicture *file, *picture; /* as it came, and with square pixels */
    int revision;
    size_t room;       /* the pixels that restored copies may still take */
    CfImage thumbnail; /* RGB; it and the next two are set by cf_frame_measure() */
    CfTint tint;
    bool has_colour; /* over more of it than overlays cover */
} CfFrame;

/* Nothing is decoded yet. The caller clears the frame, which may outlive the picture. */
CfFrame cf_frame_of(const CfPicture *picture, int revision);
void cf_frame_clear(CfFrame *frame);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfFrame, cf_frame_clear)

bool cf_frame_measure(CfFrame *frame, GError **error);

/* The rest need a measured frame, and the caller owns the pictures that they give. */

/* Whether even its brightest part is dark. */
bool cf_frame_is_dark(const CfFrame *frame);

/* The picture to seek faces in: without its tint, if that is all the colour it has. */
CfPicture *cf_frame_untinted(const CfFrame *frame);

/* A copy to seek faces in, if the frame is dark or on printed paper; else `*copy` stays NULL. */
bool cf_frame_restore(const CfFrame *frame, CfPicture **copy, GError **error);

/* The same for one field of a frame that is interlaced. This decodes the frame in full. */
bool cf_frame_field(const CfFrame *frame, CfPicture **copy, GError **error);
