/* Drawn faces of people who do not exist, for trying Crossface and for its tests. They are never
 * the source of an accuracy figure. Equal arguments always give the same picture. */
#pragma once

#include "core/runtime/base/error.h"
#include "core/runtime/base/progress.h"
#include "core/runtime/image/image.h"

enum { CF_SYNTHETIC_WIDTH = 200, CF_SYNTHETIC_HEIGHT = 250 };

typedef enum {
    CF_SYNTHETIC_PHOTO,
    CF_SYNTHETIC_SKETCH,
    CF_SYNTHETIC_NIR,
    CF_SYNTHETIC_MODALITIES,
} CfSyntheticModality;

/* `seed` and `person` fix the face, and `capture` its pose, expression and light. The photo and
 * the nir picture of one capture are registered, so they also serve as two bands. */
typedef struct {
    unsigned seed, person, capture;
    CfSyntheticModality modality;
} CfSyntheticShot;

/* "photo", "sketch" or "nir". */
const char *cf_synthetic_modality_name(CfSyntheticModality modality);

/* A photo is RGB, and the others are grey. `eyes`, which may be NULL, receives the eye points. */
CfImage cf_synthetic_draw(CfSyntheticShot shot, CfPoint eyes[2]);
GBytes *cf_synthetic_jpeg(CfSyntheticShot shot, CfPoint eyes[2]);

typedef struct {
    unsigned seed, people, captures; /* at least 4 people and 2 captures */
} CfSyntheticSet;

/* Writes FOLDER/MODALITY/subject-001/1.jpg and so on, and manifests with eye points:
 *
 *   train.csv                       the first half of the people, every picture
 *   gallery.csv                     the other half, first photo
 *   probe.csv, probe-nir.csv        the other half, later sketches and later nir pictures
 *   bands-{train,gallery,probe}.csv the same split, as photo + nir captures
 */
bool cf_synthetic_write(const char *folder, CfSyntheticSet set, const CfProgress *progress,
                        GError **error);
