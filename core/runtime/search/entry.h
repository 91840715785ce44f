/* What an index holds, and what a search chooses and finds. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t id; /* the template's; the caller keeps it unique and never reuses it */
    int64_t subject;
    uint8_t kind; /* what cf_index_count() counts by, such as the modality */
} CfEntry;

/* Chooses subjects; all of them where `accepts` is NULL. It is called on any thread, with the
 * index locked, so it must be quick (a bit test) and must not call the index. */
typedef struct {
    bool (*accepts)(int64_t subject, const void *context);
    const void *context;
    uint32_t skipped_kinds; /* a bit for each of the first 32 kinds whose templates are left out */
} CfFilter;

static inline bool cf_filter_accepts(CfFilter filter, int64_t subject) {
    return !filter.accepts || filter.accepts(subject, filter.context);
}

static inline bool cf_filter_skips(CfFilter filter, unsigned kind) {
    return kind < 32 && filter.skipped_kinds >> kind & 1;
}

typedef struct {
    int64_t subject;
    int64_t id; /* the subject's best template; the lowest id among equals */
    float score;
} CfHit;

enum { CF_INDEX_KINDS = 256, CF_RANGE_HITS = 8, CF_RANGE_BATCH = 64, CF_INDEX_COHORT = 1024 };

/* A search for other subjects' templates with a lower id than `own.id` and a high score. */
typedef struct {
    const float *values; /* of `own`; finite and not all zero */
    CfEntry own;
    const float *min_scores; /* by kind, CF_INDEX_KINDS of them; INFINITY leaves a kind out */
    /* Set by the search. Each hit's score is a lower bound, within 0.02 of the cosine. */
    CfHit hits[CF_RANGE_HITS];
    size_t hit_count;
} CfRangeSearch;

/* A query's score against one template of the cohort. */
typedef struct {
    int64_t subject;
    float score;
    uint8_t kind;
} CfIndexScore;
