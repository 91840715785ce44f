/* The search for faces: a quick look at the whole picture, and costlier ones only while they can
 * change the answer. Each proposal is confirmed close up before it counts. */
#pragma once

#include "core/runtime/face/detector.h"
#include "core/runtime/face/frame.h"

typedef struct {
    guint limit;
    float least_share; /* smaller faces than this share of the largest do not matter; or 0 */
} CfWanted;

/* The wanted faces of a measured frame, largest first and without quality; there may be none. The
 * caller owns the array. `left_out` is set if more were seen, or likely ones were not examined. */
GArray *cf_search_faces(CfDetector *detector, const CfFrame *frame, CfWanted wanted, bool *left_out,
                        GError **error);
