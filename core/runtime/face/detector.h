/* What the finder asks of a detector: the faces in one view of a picture. */
#pragma once

#include "core/runtime/face/face.h"

/* A detector sees upright faces in an image whose sides are multiples of this. */
enum { CF_VIEW_MULTIPLE = 32 };

/* The sides of the square views in which one face is confirmed. */
enum { CF_CLOSE_VIEW = 160, CF_SMALL_VIEW = 96 };

typedef struct CfDetector CfDetector;
struct CfDetector {
    /* Appends the faces of an RGB view that have at least this confidence, the most confident
     * first, in the view's coordinates and without quality. Several threads may call it. */
    bool (*detect)(CfDetector *detector, const CfImage *view, float confidence, GArray *faces,
                   GError **error);
    void (*free)(CfDetector *detector);
    int smallest_face; /* the width, in a view, from which it finds faces reliably */
};

/* The caller ends a detector with its `free`. */
CfDetector *cf_yunet_open(const char *provider, GError **error);
CfDetector *cf_dlib_open(GError **error);
