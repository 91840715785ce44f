/* One face of a probe against one person. */
#pragma once

#include "server/api/verdict.h"

typedef struct {
    Verdict verdict;
    CfComparison best;
} Outcome;

/* Against a subject of the call's gallery, whom it notes in the call's audit entry. */
bool verify_subject(Call *call, const Sample *probe, const Embedded *face, const char *name,
                    Outcome *outcome, GError **error);

Outcome verify_reference(const Sample *probe, const Embedded *face, const Sample *reference);
