/* Which subjects pass a filter. Metadata is not held in memory, so the answer comes from the
 * database as a bitmap. The filters in use are remembered, and after a write only the subjects that
 * it touched are looked at again.
 *
 * Threads: any may select, and the follower reports writes. The cache's mutex is never held while
 * the database is read, and no other lock is taken under it. */
#pragma once

#include "server/gallery/condition.h"
#include "server/gallery/gallery_index.h"
#include "server/gallery/subject_set.h"
#include "server/store/store.h"

typedef struct FilterCache FilterCache;

FilterCache *filter_cache_new(void);
void filter_cache_free(FilterCache *cache);

/* Call it once the index has a change to the subject's metadata or templates. */
void filter_cache_touch(FilterCache *cache, int64_t gallery, int64_t subject);
void filter_cache_clear(FilterCache *cache);

/* Those of a gallery's subjects who pass a filter. It is shared by reference, and never changes. */
typedef struct {
    SubjectSet members;
    size_t subjects;
    size_t templates, by_modality[CF_INDEX_KINDS];
} Selection;

Selection *selection_new(void); /* of nobody */
void selection_unref(Selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selection, selection_unref)

/* NULL stands for everyone. */
static inline bool selection_has(const Selection *selection, int64_t subject) {
    return !selection || subject_set_has(&selection->members, subject);
}

/* It borrows the selection. */
CfFilter selection_filter(const Selection *selection);

/* A gallery to choose from. All of it is borrowed. */
typedef struct {
    FilterCache *cache;
    Store *store;
    const GalleryIndex *index;
} FilterTarget;

/* There is at least one condition. The caller unrefs the answer. */
Selection *filter_select(const FilterTarget *from, const Condition *conditions, size_t count,
                         GError **error);

/* Counts the subjects outside `chosen` who would pass if every condition had `or_missing`. Only
 * those in `within` count, unless that is NULL. There is at least one condition. */
bool filter_count_missing(const FilterTarget *from, const Condition *conditions, size_t count,
                          const Selection *chosen, const Selection *within, size_t *missing,
                          GError **error);
