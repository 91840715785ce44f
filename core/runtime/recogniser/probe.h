/* From frames to the probe that is compared: its face, modality, embedding and liveness.
 *
 * Each picture goes through cf_probes_find() and then cf_probe_measure(). The frames of a passage
 * may do so side by side, and cf_probe_of_passage() then makes one probe of them. */
#pragma once

#include "core/runtime/face/liveness.h"
#include "core/runtime/model/model.h"

enum { CF_MAX_FRAMES = 32, CF_MAX_FACES = 64, CF_UNKNOWN_MODALITY = -1 };

/* It owns `values` and `frames`. An embedding with no picture needs only the first two members. */
typedef struct {
    int modality;
    float *values;     /* the model's dimension, of any length but zero */
    CfMatrix frames;   /* of a passage: the unit embeddings of the frames that count */
    const char *doubt; /* why it may show no face at all, else NULL */
    /* Where liveness was judged: */
    const char *not_live; /* why the face is not shown to be live, else NULL */
    float liveness;       /* not a number if the networks had no say */

    bool has_face;
    CfFace face;
} CfProbe;

void cf_probe_clear(CfProbe *probe);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfProbe, cf_probe_clear)

typedef enum {
    CF_PURPOSE_EMBEDDING, /* any face will do */
    CF_PURPOSE_DECISION,  /* the same, but a match needs a face at given eye points */
    CF_PURPOSE_REFERENCE, /* the face must be beyond doubt */
    CF_PURPOSE_ENROLMENT, /* the same, and good enough to keep */
} CfPurpose;

/* What a picture has to say about its modality. */
typedef enum {
    CF_TELLS_NOTHING,
    CF_TELLS_DAYLIGHT, /* the modality is a night camera's, and holds only without colour */
    CF_TELLS_ALL,      /* it holds only where the picture fits none, and may be unknown */
} CfTelling;

/* How pictures are read. All of it is borrowed. */
typedef struct {
    const CfModel *model;
    const CfExtractor *extractor;
    CfPurpose purpose;
    bool all_faces;
    int modality;
    CfTelling telling;
    CfLiveness *judge; /* NULL unless liveness is to be judged */
    bool trusts_night; /* a frame with no colour passes for live */
} CfReading;

/* The capture's faces, largest first, as CfProbe with a face and a modality. The caller owns
 * them. `left_out` is set if there are more than CF_MAX_FACES. */
GArray *cf_probes_find(const CfReading *reading, const CfCapture *capture, bool *left_out,
                       GError **error);

/* Adds the rest to one whose modality is known. */
bool cf_probe_measure(const CfReading *reading, const CfCapture *capture, CfProbe *probe,
                      GError **error);

/* The mean of one person's frames, with the clearest one's face. There are from 1 to CF_MAX_FRAMES.
 * Those of another modality than the commonest are skipped, as with `live_only` are prints. */
CfProbe cf_probe_of_passage(const CfModel *model, const CfProbe *frames, size_t count,
                            bool live_only);

/* Of a passage of several frames: the mean score between the two groups that they fall into. */
float cf_probe_coherence(const CfProbe *probe);
