/* Whether a face is in front of the camera or on a print. It is the mean of two MiniFASNets'
 * chances, each from a window of 2.7 or 4 face boxes, upright and in white light. They need colour.
 *
 * Any thread may enter. The first to need the networks loads them, under a lock of the judge's. */
#pragma once

#include "core/runtime/face/view.h"
#include "core/runtime/network/formats/minifasnet.h"

enum { CF_LIVENESS_NETWORKS = 2 };

#define CF_LIVE_FROM 0.5f

typedef struct CfLiveness CfLiveness;

CfLiveness *cf_liveness_new(void);
void cf_liveness_free(CfLiveness *judge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CfLiveness, cf_liveness_free)

/* Loads the networks unless that is done. After a failure it may be tried again. */
bool cf_liveness_load(CfLiveness *judge, GError **error);

/* Whether the picture has enough round the face to judge it by. */
bool cf_liveness_has_surround(const CfFaceView *view);

typedef struct {
    float live; /* from 0 to 1 */
    float logits[CF_LIVENESS_NETWORKS][CF_MINIFASNET_CLASSES];
} CfLivenessScore;

/* The judge must be loaded. */
bool cf_liveness_score(const CfLiveness *judge, const CfFaceView *view, CfLivenessScore *score,
                       GError **error);
