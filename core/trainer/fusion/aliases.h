/* Training sets often hold one person under several names: FS2K has 25 of one actor. Left apart,
 * they would count as strangers who score high, and as held-out people who were in fact trained on.
 * Joined, they show what no traced pair can: a sketch beside another photo of its person. */
#pragma once

#include "core/runtime/linalg/matrix.h"

/* For each subject, the lowest-numbered subject who is the same person. Row i of `embeddings` is
 * that of a photo of subjects[i]. The caller frees the result. */
int *cf_find_aliases(const CfMatrix *embeddings, const int *subjects, int subject_count);
