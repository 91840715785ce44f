/* What a drawn person looks like. Lengths are in eye distances, from the point between the eyes,
 * with y downwards. */
#pragma once

#include "core/trainer/synthetic/canvas.h"
#include "core/trainer/synthetic/synthetic.h"

typedef struct {
    float face_width, chin, jaw;
    float eye_width, eye_height, eye_tilt;
    float brow_height, brow_arch, brow_width, brow_slope;
    float nose_length, nose_width;
    float mouth_height, mouth_width, lips, smile, folds;
    float hair_volume, hair_length, parting, fringe;
    float beard; /* 0 for none */
    bool glasses;
    float yaw; /* how far the nose has moved sideways */
} CfLooks;

typedef struct {
    CfColour backdrop, skin, shade, lips, hair, iris, sclera, shirt, line;
    float outlines, strands, shading;
} CfPalette;

typedef struct {
    CfLooks looks;
    CfPalette palette;
    CfPoint origin;
    float unit, turn;
    float light; /* brightness gained from left to right */
    uint32_t grain;
} CfScene;

CfScene cf_scene(CfSyntheticShot shot);
