/* The padded picture of a face that is kept with a template, so that another model can embed it
 * again: a JPEG for each band and the face's place in them, packed into one opaque value. */
#pragma once

#include "core/runtime/model/model.h"

enum { MAX_CROP_BYTES = 4 << 20 };

/* The caller unrefs the bytes, here and in crop_picture(). */
GBytes *crop_make(const CfRecipe *recipe, const CfCapture *capture, const CfFaceView *view,
                  GError **error);

/* Checks the packing of a crop that came from outside, without decoding its pictures. */
bool crop_check(GBytes *crop, GError **error);

/* One band's JPEG; NULL means the first. `eyes`, which may be NULL, is set in its pixels. */
GBytes *crop_picture(GBytes *crop, const char *band, CfPoint eyes[2], GError **error);

/* Writes `model->dimension` values. */
bool crop_embed(GBytes *crop, const CfModel *model, const CfExtractor *extractor, int modality,
                float *embedding, GError **error);
