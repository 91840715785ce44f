/* A part of a picture, cut out to be examined or restored. */
#pragma once

#include "core/runtime/image/picture.h"

typedef struct {
    CfImage image;
    CfSimilarity placement; /* from the image to the picture */
} CfPatch;

static inline void cf_patch_clear(CfPatch *patch) {
    cf_image_clear(&patch->image);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfPatch, cf_patch_clear)

/* The part within `reach` of `centre`, as far as the picture goes. At a step of 1, which is the
 * least, its pixels are copied. The caller clears the patch, also on failure. */
bool cf_patch_cut(CfPicture *picture, CfPoint centre, float reach, float step, int channels,
                  CfPatch *patch, GError **error);

/* The patch as a picture in place of `under`. The patch is left empty. */
CfPicture *cf_patch_lay_on(CfPatch *patch, const CfPicture *under);
