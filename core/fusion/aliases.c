/* Training sets often hold one person under two names, or twins. In a small set, that one couple is
 * the whole tail of the impostor scores, and would raise every threshold. One high score is what
 * the tail is made of and must stay; only a high mean over many pictures marks an alias. */
#include "core/fusion/aliases.h"

#include "core/learn/learner.h"

#include <math.h>

enum { FEWEST_PICTURES = 4 }; /* of each of the two */

/* The couple's mean score must be this many standard deviations above the impostors' mean, and
 * this share of the way to the genuine pairs' mean. */
static const double LEAST_DISTANCE = 3, LEAST_SHARE = 0.75;

typedef struct {
    gint64 key;
    double sum, count;
} Couple;

/* In the network's own scores, which no training has touched. */
static double distance(const CfPairs *pairs, const CfPair *pair) {
    double mean = pairs->mean[CF_NETWORK_BLOCK][CF_UNTRAINED];
    double variance = pairs->square[CF_NETWORK_BLOCK][CF_UNTRAINED] - mean * mean;
    return (pair->scores[CF_NETWORK_BLOCK][CF_UNTRAINED] - mean) / sqrt(fmax(variance, 1e-12));
}

static gint64 key_of(const CfPair *pair) {
    return (gint64)MIN(pair->person, pair->other) * G_MAXINT + MAX(pair->person, pair->other);
}

static void add_couples(GHashTable *couples, const CfPairs *pairs, const int *pictures) {
    for (guint i = 0; i < pairs->impostor->len; i++) {
        const CfPair *pair = &g_array_index(pairs->impostor, CfPair, i);
        if (MIN(pictures[pair->person], pictures[pair->other]) < FEWEST_PICTURES)
            continue;
        Couple first = {.key = key_of(pair)}, *couple = g_hash_table_lookup(couples, &first);
        if (!couple)
            g_hash_table_add(couples, couple = g_memdup2(&first, sizeof first));
        couple->sum += distance(pairs, pair);
        couple->count++;
    }
}

static void add_genuine(Couple *genuine, const CfPairs *pairs) {
    for (guint i = 0; pairs->impostor->len && i < pairs->genuine->len; i++, genuine->count++)
        genuine->sum += distance(pairs, &g_array_index(pairs->genuine, CfPair, i));
}

static gboolean is_two_people(gpointer key, G_GNUC_UNUSED gpointer value, gpointer least) {
    const Couple *couple = key;
    return couple->sum / couple->count < *(const double *)least;
}

static void drop(GArray *impostors, GHashTable *aliases) {
    guint kept = 0;
    for (guint i = 0; i < impostors->len; i++) {
        CfPair pair = g_array_index(impostors, CfPair, i);
        if (!g_hash_table_contains(aliases, &(gint64){key_of(&pair)}))
            g_array_index(impostors, CfPair, kept++) = pair;
    }
    g_array_set_size(impostors, kept);
}

int cf_evidence_drop_aliases(CfEvidence *evidence, const CfSamples *samples) {
    g_autofree int *pictures = cf_class_sizes(samples);
    g_autoptr(GHashTable) couples =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    Couple genuine = {0};
    for (int a = 0; a < evidence->modality_count; a++)
        for (int b = a; b < evidence->modality_count; b++) {
            add_couples(couples, &evidence->of[a][b], pictures);
            add_genuine(&genuine, &evidence->of[a][b]);
        }
    double least = fmax(LEAST_DISTANCE, LEAST_SHARE * genuine.sum / fmax(genuine.count, 1));
    g_hash_table_foreach_remove(couples, is_two_people, &least);
    for (int a = 0; a < evidence->modality_count; a++)
        for (int b = a; b < evidence->modality_count; b++)
            drop(evidence->of[a][b].impostor, couples);
    return (int)g_hash_table_size(couples);
}
