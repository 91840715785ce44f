/* Several frames or sketches of one person, and one decision on them.
 *
 * The probe is the mean of their unit embeddings. It is searched once, so the rate of false matches
 * is that of the whole passage. The frames then vote on whom it found. */
#pragma once

#include "server/api/verdict.h"

/* As input_embed(), for a probe that may have several frames. Its one face is then the clearest
 * frame's, with the mean as its values. */
bool passage_embed(FaceInput *probe, GError **error);

/* Makes the verdict stricter if the frames seem to show more than one person. */
void passage_weigh(const FaceInput *probe, Verdict *verdict);

/* Vetoes a match with these templates unless most frames resemble one of them. */
void passage_vote(const FaceInput *probe, const Vectors *templates, Verdict *verdict);
