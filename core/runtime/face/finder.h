/* From a picture to its faces. A finder may be used from several threads at once. Each face comes
 * as a view (view.h), which the caller clears, also on failure. */
#pragma once

#include "core/runtime/face/view.h"

typedef enum { CF_DETECTOR_NONE, CF_DETECTOR_YUNET, CF_DETECTOR_DLIB } CfDetectorKind;

typedef struct CfFinder CfFinder;

/* `revision` as for cf_frame_of(), and `provider` as for cf_network_open(). The caller owns it. */
CfFinder *cf_finder_open(CfDetectorKind kind, int revision, const char *provider, GError **error);
void cf_finder_free(CfFinder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CfFinder, cf_finder_free)

/* An array of views of the `limit` largest faces, largest first, with refined points and quality.
 * It is never empty: finding none is CF_ERROR_NO_FACE. `left_out` says whether there are more. The
 * caller owns the array. */
GArray *cf_finder_find(CfFinder *finder, CfPicture *picture, int limit, bool *left_out,
                       GError **error);

/* The largest face. Unless `take_largest`, another of comparable size is
 * CF_ERROR_SEVERAL_FACES. */
bool cf_finder_find_one(CfFinder *finder, CfPicture *picture, bool take_largest, CfFaceView *view,
                        GError **error);

/* The face with these eye points; refuses points that cannot be a face in this picture. */
bool cf_face_from_eyes(CfPicture *picture, int revision, const CfPoint eyes[2], CfFaceView *view,
                       GError **error);

/* How well the detector sees the faces of a modality. */
typedef enum { CF_VISIBLE_UNKNOWN, CF_VISIBLE_FAINTLY, CF_VISIBLE_CLEARLY } CfVisibility;

/* CF_ERROR_POOR_FACE unless the detector sees a face at given eye points, or is convinced of one
 * that it found where faces are clearly visible. It passes what that detector cannot judge: an
 * unknown visibility, and faces too small for it. */
bool cf_face_check_present(CfFinder *finder, const CfFaceView *view, CfVisibility visibility,
                           GError **error);
