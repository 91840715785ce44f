/* Finds the templates of other subjects that a template resembles more than strangers do.
 *
 * Each of the two templates is taken as the probe in turn, and the recogniser must match the other
 * to it as it would in a search. The higher of the two chances counts. A gallery grows while its
 * pairs are kept, so a pair's chance is that against one of the gallery's subjects. */
#pragma once

#include "server/gallery/gallery_index.h"
#include "server/store/store.h"

typedef struct {
    double chance;
    CfEntry earlier, later; /* by id */
    float score;
} TemplatePair;

/* One gallery as it was at some moment. All of it is borrowed. */
typedef struct {
    Store *store;
    const GalleryIndex *index;
    const CfModel *model;
    const GArray *entries; /* from cf_index_entries() */
    double max_chance;
} PairSearch;

/* The entry with that id, or NULL. */
const CfEntry *entries_find(const GArray *entries, int64_t id);

/* Compares up to CF_RANGE_BATCH of the entries with all earlier ones, and appends at most
 * CF_RANGE_HITS TemplatePairs for each. Templates that have been erased are passed over. */
bool pairs_find(const PairSearch *search, const CfEntry *batch, size_t count, GArray *pairs,
                GError **error);
