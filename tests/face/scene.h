/* Pictures composed from others, and the checks that every detector must pass on them. */
#pragma once

#include "core/runtime/face/finder.h"
#include "core/runtime/face/quality.h"

/* A face, and where its eyes are. */
typedef struct {
    CfPicture *picture;
    CfPoint eyes[2];
} Portrait;

/* The portrait, scaled and turned clockwise about the point between its eyes. */
typedef struct {
    CfPoint at;
    float eye_distance, degrees;
} Placement;

/* A grey scene with copies of the portrait in it. */
CfPicture *scene_with(const Portrait *portrait, int width, int height, const Placement *placements,
                      int count);

void expect_face_at(const CfFace *face, Placement placement);

/* Finds one placed face, and checks its eyes. */
void expect_found(CfFinder *finder, const Portrait *portrait, int width, int height,
                  Placement placement);

/* Of two faces, one is chosen only if it is much the larger or the caller says so. */
void expect_several_faces_handled(CfFinder *finder, const Portrait *portrait);
