/* One face of a probe against one person. */
#pragma once

#include "server/api/verdict.h"

typedef struct {
    Verdict verdict;
    CfComparison best;
} Verification;

/* Against a subject of the call's gallery, whom it notes in the call's audit entry. */
bool verify_subject(Call *call, const FaceInput *probe, const EmbeddedFace *face, const char *name,
                    Verification *outcome, GError **error);

Verification verify_reference(const FaceInput *probe, const EmbeddedFace *face,
                              const FaceInput *reference);
