#include "core/runtime/image/patch.h"

#include <math.h>

bool cf_patch_cut(CfPicture *picture, CfPoint centre, float reach, float step, int channels,
                  CfPatch *patch, GError **error) {
    step = fmaxf(step, 1);
    CfPoint corner = {floorf(fmaxf(centre.x - reach, 0)), floorf(fmaxf(centre.y - reach, 0))};
    float width = fminf(centre.x + reach, cf_picture_width(picture)) - corner.x;
    float height = fminf(centre.y + reach, cf_picture_height(picture)) - corner.y;
    patch->image = cf_image_new(fmaxf(width / step, 1), fmaxf(height / step, 1), channels);
    patch->placement = (CfSimilarity){step, 0, corner.x, corner.y};
    return cf_picture_warp(picture, patch->placement, &patch->image, error);
}

CfPicture *cf_patch_lay_on(CfPatch *patch, const CfPicture *under) {
    CfPicture *picture = cf_picture_laid_on(under, patch->image, patch->placement);
    patch->image = (CfImage){0};
    return picture;
}
