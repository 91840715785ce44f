/* All that Crossface uses of dlib: its HOG face detector and a landmark predictor. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { CF_DLIB_MAX_POINTS = 68 };

typedef struct CfDlib CfDlib;

/* In dlib's coordinates, which count from the centre of the first pixel. */
typedef struct {
    float score;
    int count;
    float points[CF_DLIB_MAX_POINTS][2];
} CfDlibFace;

/* NULL unless the file is a predictor of 5 or 68 points. */
CfDlib *cf_dlib_shim_open(const char *predictor_path);
void cf_dlib_shim_free(CfDlib *shim);

/* Reports each face, the best first. False when there is no memory. Safe from several threads. */
bool cf_dlib_shim_detect(const CfDlib *shim, const uint8_t *rgb, int width, int height,
                         float min_score, void (*report)(const CfDlibFace *face, void *context),
                         void *context);

#ifdef __cplusplus
}
#endif
