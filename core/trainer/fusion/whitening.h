/* The linear step of the default recipe, for one block of one probe modality.
 *
 * DSR regresses onto the C - 1 directions that separate its training people, and so discards most
 * of what tells other people apart. Here every direction stays, and those that mislead are shrunk:
 *
 *   y = M (x - mean),   M = (a I + S_w + S_t / 4)^-1,   d x d for a block of d values
 *
 * S_w is the scatter of the differences between probes and their photos: the cross-modal same-class
 * term of the DSR paper's Eq. 9, which its Eq. 11 drops. S_t is the total scatter, whose few large
 * directions are what makes strangers alike. Both are scaled to a mean eigenvalue of 1.
 *
 * Whitening both sides by W, with W'W = M, would give the same products y.p. All of M goes to the
 * probe instead, so photos keep their embeddings and the other modalities their scores.
 *
 * A small set is one artist or one camera. So `a` grows as people get fewer, and a stored mean
 * moves only part of the way to the set's. At CF_AMPLE_PEOPLE, `a` is 1 and it moves half way. */
#pragma once

#include "core/trainer/fusion/pairing.h"

/* Moves the mean of `part`, which is a block's part for the pairing's probes. */
void cf_centre_part(const CfPairing *pairing, CfPart *part);

/* Sets the style directions of `part`, which is centred and has no M. They are M with all but the
 * largest eigenvalues of S_w + S_t / 4 replaced by their mean. So they hold only what many artists
 * share, and are few enough to be shipped. */
bool cf_find_style(const CfPairing *pairing, int block, CfPart *part, GError **error);

/* Moves the mean, and sets M, with `a` multiplied by `caution`. `part` has no M yet. */
bool cf_whiten_part(const CfPairing *pairing, int block, float caution, CfPart *part,
                    GError **error);
