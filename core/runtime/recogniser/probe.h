/* From frames to the probe that is compared: its face, modality, embedding and liveness.
 *
 * Each picture goes through cf_probe_views() and then cf_probe_measure(). The frames of a passage
 * may do so side by side, and cf_probe_of_passage() then makes one probe of them. */
#pragma once

#include "core/runtime/face/liveness.h"
#include "core/runtime/model/model.h"

enum { CF_MAX_FRAMES = 32, CF_MAX_FACES = 64, CF_UNKNOWN_MODALITY = -1 };

/* The test of liveness that was made. A face in colour shows its texture to the networks. They
 * cannot judge one without, so by night a passage must show that the head has depth. */
typedef enum { CF_TEST_NONE, CF_TEST_TEXTURE, CF_TEST_TURN } CfLivenessTest;

/* It owns `values` and `frames`. An embedding with no picture needs only the first two members. */
typedef struct {
    float *values; /* the model's dimension, of any length but zero */
    int modality;
    bool has_face, is_night;
    CfMatrix frames;   /* of a passage: the unit embeddings of the frames that count */
    const char *doubt; /* why it may show no face at all, else NULL */
    /* Where liveness was judged: */
    const char *not_live; /* why the face is not shown to be live, else NULL */
    float liveness;       /* not a number if the networks had no say */
    CfLivenessTest test;
    float yaws[CF_MAX_FRAMES]; /* of those frames; not a number where the nose was not seen */

    CfFace face; /* in the pixels of the file */
} CfProbe;

/* Why a probe that must show a turn matches nobody. */
extern const char cf_turn_is_needed[];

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
    bool is_camera;    /* then no picture is taken for a drawing */
    bool trusts_night; /* a frame with no colour meets no test */
} CfReading;

/* The capture's faces, largest first, as CfFaceView. The caller owns the array. `left_out` is set
 * if there are more than CF_MAX_FACES. */
GArray *cf_probe_views(const CfReading *reading, const CfCapture *capture, bool *left_out,
                       GError **error);

/* The modality of all those faces, told from the largest. It may be CF_UNKNOWN_MODALITY. */
bool cf_probe_modality(const CfReading *reading, const CfFaceView *view, int *modality,
                       GError **error);

/* Fills in a probe that has only its modality. */
bool cf_probe_measure(const CfReading *reading, const CfCapture *capture, const CfFaceView *view,
                      CfProbe *probe, GError **error);

/* The mean of one person's frames, with the clearest one's face. There are from 1 to CF_MAX_FRAMES.
 * Those unlike most in modality, or in being taken by night, are skipped, as with `live_only` are
 * prints. */
CfProbe cf_probe_of_passage(const CfModel *model, const CfProbe *frames, size_t count,
                            bool live_only);

/* Of a passage of several frames: the mean score between the two groups that they fall into. */
float cf_probe_coherence(const CfProbe *probe);

/* Whether the head turns between those of a passage's frames that are `chosen`, or all if NULL. */
bool cf_probe_shows_turn(const CfProbe *probe, const bool *chosen);
