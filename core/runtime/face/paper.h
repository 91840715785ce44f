/* A drawing that was photographed on a desk: its sheet, and the undoing of perspective and shade.
 */
#pragma once

#include "core/runtime/face/face.h"
#include "core/runtime/image/homography.h"
#include "core/runtime/image/patch.h"

typedef struct {
    CfPoint corners[4]; /* in the picture, clockwise from the face's top left */
    float aspect;       /* the sheet's true width over its height */
} CfPaper;

/* Sets `*found` if the face is drawn on a sheet with all four sides in the picture. */
bool cf_paper_find(CfPicture *picture, const CfFace *face, CfPaper *paper, bool *found,
                   GError **error);

/* Replaces the RGB patch's image by the sheet within `reach` face sizes of the face, seen from
 * straight above and evenly lit, and says where its points lie in the picture. False if
 * that is how it was seen already. */
bool cf_paper_straighten(const CfPaper *paper, const CfFace *face, float reach, CfPatch *patch,
                         CfHomography *to_picture);
