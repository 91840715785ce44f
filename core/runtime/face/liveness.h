/* Whether a face is in front of the camera or on a print: the mean of two MiniFASNets' chances,
 * each from a square window of 2.7 or 4 face boxes. They can judge only pictures in colour.
 *
 * Any thread may enter. The first to need the networks loads them, under a lock of the judge's. */
#pragma once

#include "core/runtime/face/face.h"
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
bool cf_liveness_has_surround(const CfPicture *picture, const CfFace *face);

typedef struct {
    float live; /* from 0 to 1 */
    float logits[CF_LIVENESS_NETWORKS][CF_MINIFASNET_CLASSES];
} CfLivenessScore;

/* The judge must be loaded. */
bool cf_liveness_score(const CfLiveness *judge, CfPicture *picture, const CfFace *face,
                       CfLivenessScore *score, GError **error);
