#include "tests/search/vectors.h"

#include <math.h>
#include <stdlib.h>

enum { CENTRES = 7 };

/* Nearly normal, and a function of its arguments alone. */
static float noise(size_t row, size_t column) {
    uint64_t bits = (row << 20) + column + 1;
    for (int round = 0; round < 3; round++)
        bits = (bits ^ bits >> 29) * 0xD1342543DE82EF95U;
    int sum = (int)(bits >> 48) + (uint16_t)(bits >> 32) + (uint16_t)(bits >> 16);
    return ((float)sum - 98302.5f) / 32768;
}

static float two_blocks_scale(size_t column, size_t dimension) {
    size_t weak = dimension * 3 / 4;
    return column < weak ? 0.2f / sqrtf(1 + column % 85) : 1 / sqrtf(1 + column - weak);
}

static float value_at(Shape shape, size_t row, size_t column, size_t dimension) {
    float own = noise(CENTRES + row, column), centre = noise(row % CENTRES, column);
    switch (shape) {
    case SHAPE_CLUSTERS:
        return centre + 0.5f * own;
    case SHAPE_NEAR_COPIES:
        return centre + 0.002f * own;
    case SHAPE_COPIES:
        return row % 3 ? centre : 2 * centre;
    case SHAPE_TWO_BLOCKS:
        return own * two_blocks_scale(column, dimension);
    case SHAPE_SPIKES:
        return column == row % dimension || column == row * row % dimension ? own : 0;
    case SHAPE_ANY_LENGTH:
        return fabsf(own) * powf(10, (float)(row % 73) - 36);
    case SHAPE_WEAK_TAIL:
        return column < 128 ? centre : 0.05f * own;
    default:
        return own;
    }
}

float *make_vectors(Shape shape, size_t count, size_t dimension) {
    float *vectors = calloc(count * dimension, sizeof *vectors);
    if (!vectors)
        abort();
    for (size_t row = 0; row < count; row++)
        for (size_t column = 0; column < dimension; column++)
            vectors[row * dimension + column] = value_at(shape, row, column, dimension);
    return vectors;
}

double true_cosine(const float *a, const float *b, size_t dimension) {
    double ab = 0, aa = 0, bb = 0;
    for (size_t i = 0; i < dimension; i++) {
        ab += (double)a[i] * b[i];
        aa += (double)a[i] * a[i];
        bb += (double)b[i] * b[i];
    }
    return ab / sqrt(aa * bb);
}
