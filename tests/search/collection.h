/* An index beside the vectors it was made from, and brute force to judge it by. */
#pragma once

#include "core/runtime/search/index.h"
#include "tests/search/vectors.h"

#include <stdatomic.h>

enum { SPARE_VECTORS = 70 };

/* A template's id is its row. */
typedef struct {
    size_t count, dimension;
    float *vectors; /* `count` templates, then SPARE_VECTORS queries */
    CfEntry *entries;
    atomic_bool *deleted; /* from the source, and from brute force */
    atomic_size_t fetched, fetches;
    CfIndex *index;
} Collection;

/* Subjects have `per_subject` templates each, far apart, and fall as rows rise. */
Collection *collection_new(Shape shape, size_t count, size_t dimension, size_t per_subject);
void collection_free(Collection *collection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Collection, collection_free)

float *collection_vector(const Collection *collection, size_t row);
float *collection_query(const Collection *collection, size_t number);
CfSource collection_source(Collection *collection);

/* Puts rows into the index, where collection_new() has put them all. */
void collection_add(Collection *collection, size_t first, size_t count);

/* Asserts that a finished search holds just what brute force finds. */
void assert_exact_hits(const Collection *collection, const CfSearch *search);
void assert_exact_search(Collection *collection, const float *query, size_t top_k, CfFilter filter);
