/* Networks learn from crisp colour photos, and a camera's small face is neither. It is soft on the
 * scale of its own pixels, and under infrared light its tones are flat as well. Such a face is
 * sharpened, and embedded twice: mirrored, and with its tones spread if it has no colour. */
#pragma once

#include "core/runtime/feature/settings.h"

bool cf_is_small_face(const CfAligned *aligned);

/* One of the two views of a small face's RGB crop. The caller clears it. */
CfImage cf_small_face_view(const CfAligned *aligned, bool mirrored);
