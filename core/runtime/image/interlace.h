/* Signs that a picture is woven from two fields of video, between which something moved. The images
 * are grey. */
#pragma once

#include "core/runtime/image/picture.h"

/* No interlaced video is larger. */
static inline bool cf_interlace_is_possible(const CfPicture *picture) {
    return (size_t)cf_picture_width(picture) * cf_picture_height(picture) <= 2048 * 1152;
}

/* Whether these rows of the file are a comb as a whole, or in any part. */
bool cf_interlace_is_combed(const CfImage *rows);
bool cf_interlace_has_comb(const CfImage *rows);

/* Whether rows that were decoded at a smaller scale, which blends the fields, show double. */
bool cf_interlace_has_echo(const CfImage *rows);
