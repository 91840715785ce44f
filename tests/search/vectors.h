/* Seeded vectors of the shapes that strain a search's bounds. Uses only libc. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum {
    SHAPE_RANDOM,
    SHAPE_CLUSTERS,
    SHAPE_NEAR_COPIES,
    SHAPE_COPIES,     /* of a few vectors, some of them doubled, so that scores tie */
    SHAPE_TWO_BLOCKS, /* a weak block and a strong one, each with a decaying spectrum */
    SHAPE_SPIKES,     /* one or two values, and zeros */
    SHAPE_ANY_LENGTH, /* from 1e-36 to 1e36, all values positive */
    SHAPE_WEAK_TAIL,  /* copies of a few, told apart only by groups weak enough to be skipped */
    SHAPE_COUNT,
} Shape;

/* The caller frees them. The same arguments give the same vectors. */
float *make_vectors(Shape shape, size_t count, size_t dimension);

/* Written apart from the product's, as the reference. */
double true_cosine(const float *a, const float *b, size_t dimension);
