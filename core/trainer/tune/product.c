#include "core/trainer/tune/product.h"

#include <cblas.h>
#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,fma")))
#define AVX512 __attribute__((target("avx2,fma,avx512f")))

enum { TILE_ROWS = 6, TILE_COLUMNS = 16, MOST_INNER = 512, MOST_PANELS = 4 };

static bool suits_tiles(const CfProduct *product) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           product->columns % TILE_COLUMNS == 0 && product->inner <= MOST_INNER;
}

/* A panel is TILE_COLUMNS columns of B, contiguous so that it stays in the first cache. */
AVX2 static void copy_panel(const CfProduct *product, int first, float *panel) {
    const float *b = product->b.values + first;
    for (int k = 0; k < product->inner; k++, b += product->columns, panel += TILE_COLUMNS) {
        _mm256_store_ps(panel, _mm256_loadu_ps(b));
        _mm256_store_ps(panel + 8, _mm256_loadu_ps(b + 8));
    }
}

AVX2 static void transpose_panel(const CfProduct *product, int first, float *panel) {
    size_t inner = product->inner, k = 0;
    const float *b = product->b.values + first * inner;
    for (; k + 4 <= inner; k += 4)
        for (size_t column = 0; column < TILE_COLUMNS; column += 8) {
            /* Each half of the vectors holds a block of 4 x 4. */
            __m256 in[4];
            for (size_t i = 0; i < 4; i++)
                in[i] = _mm256_loadu2_m128(b + (column + 4 + i) * inner + k,
                                           b + (column + i) * inner + k);
            __m256 low01 = _mm256_unpacklo_ps(in[0], in[1]),
                   high01 = _mm256_unpackhi_ps(in[0], in[1]);
            __m256 low23 = _mm256_unpacklo_ps(in[2], in[3]),
                   high23 = _mm256_unpackhi_ps(in[2], in[3]);
            __m256 out[4] = {
                _mm256_shuffle_ps(low01, low23, 0x44), _mm256_shuffle_ps(low01, low23, 0xee),
                _mm256_shuffle_ps(high01, high23, 0x44), _mm256_shuffle_ps(high01, high23, 0xee)};
            for (size_t i = 0; i < 4; i++)
                _mm256_store_ps(panel + (k + i) * TILE_COLUMNS + column, out[i]);
        }
    for (; k < inner; k++)
        for (size_t column = 0; column < TILE_COLUMNS; column++)
            panel[k * TILE_COLUMNS + column] = b[column * inner + k];
}

/* `rows` is a constant at each call, so that the sums become registers. */
AVX2 __attribute__((always_inline)) static inline void sum_tile(const CfProduct *product,
                                                                size_t first, size_t rows,
                                                                size_t column, const float *panel,
                                                                float *c) {
    size_t down = product->a.transposed ? 1 : product->inner, width = product->columns;
    size_t across = product->a.transposed ? product->rows : 1;
    const float *a = product->a.values + first * down;
    __m256 left[TILE_ROWS], right[TILE_ROWS];
    c += first * width + column;
#pragma GCC unroll 6
    for (size_t i = 0; i < rows; i++) {
        left[i] = right[i] = _mm256_setzero_ps();
        __builtin_prefetch(c + i * width, 1);
    }
#pragma GCC unroll 4
    for (int k = product->inner; k > 0; k--, a += across, panel += TILE_COLUMNS) {
        __m256 b_left = _mm256_load_ps(panel), b_right = _mm256_load_ps(panel + 8);
#pragma GCC unroll 6
        for (size_t i = 0; i < rows; i++) {
            __m256 value = _mm256_set1_ps(a[i * down]);
            left[i] = _mm256_fmadd_ps(value, b_left, left[i]);
            right[i] = _mm256_fmadd_ps(value, b_right, right[i]);
        }
    }
    const float *d = product->d ? product->d + first * product->d_step + column : NULL;
#pragma GCC unroll 6
    for (size_t i = 0; i < rows; i++, c += width) {
        if (d) {
            left[i] += _mm256_loadu_ps(d + i * product->d_step);
            right[i] += _mm256_loadu_ps(d + i * product->d_step + 8);
        }
        _mm256_storeu_ps(c, left[i]);
        _mm256_storeu_ps(c + 8, right[i]);
    }
}

/* The same over MOST_PANELS panels, which lie one after the other. */
AVX512 __attribute__((always_inline)) static inline void
sum_wide_tile(const CfProduct *product, size_t first, size_t rows, size_t column,
              const float *panel, float *c) {
    size_t inner = product->inner, down = product->a.transposed ? 1 : inner;
    size_t across = product->a.transposed ? product->rows : 1;
    const float *a = product->a.values + first * down;
    __m512 sums[TILE_ROWS][MOST_PANELS] = {0};
    for (size_t k = 0; k < inner; k++, a += across, panel += TILE_COLUMNS) {
#pragma GCC unroll 6
        for (size_t i = 0; i < rows; i++)
#pragma GCC unroll 4
            for (size_t p = 0; p < MOST_PANELS; p++)
                sums[i][p] =
                    _mm512_fmadd_ps(_mm512_set1_ps(a[i * down]),
                                    _mm512_load_ps(panel + p * inner * TILE_COLUMNS), sums[i][p]);
    }
#pragma GCC unroll 6
    for (size_t i = 0; i < rows; i++)
#pragma GCC unroll 4
        for (size_t p = 0; p < MOST_PANELS; p++) {
            size_t row = first + i, at = column + p * TILE_COLUMNS;
            if (product->d)
                sums[i][p] += _mm512_loadu_ps(product->d + row * product->d_step + at);
            _mm512_storeu_ps(c + row * product->columns + at, sums[i][p]);
        }
}

/* Covers the rows with whole tiles, and what remains with tiles of 4, 2 and 1 rows. */
#define FOR_EACH_TILE(sum, product, ...)                                                           \
    for (int row = 0, left; (left = (product).rows - row) > 0;)                                    \
        if (left >= TILE_ROWS)                                                                     \
            sum(&(product), row, TILE_ROWS, __VA_ARGS__), row += TILE_ROWS;                        \
        else if (left >= 4)                                                                        \
            sum(&(product), row, 4, __VA_ARGS__), row += 4;                                        \
        else if (left >= 2)                                                                        \
            sum(&(product), row, 2, __VA_ARGS__), row += 2;                                        \
        else                                                                                       \
            sum(&(product), row++, 1, __VA_ARGS__)

static void pack_panel(const CfProduct *product, int first, float *panel) {
    (product->b.transposed ? transpose_panel : copy_panel)(product, first, panel);
}

/* From `column` on. */
AVX2 static void compute_by_tiles(CfProduct product, int column, float *c) {
    _Alignas(64) float panel[MOST_INNER * TILE_COLUMNS];
    for (; column < product.columns; column += TILE_COLUMNS) {
        pack_panel(&product, column, panel);
        FOR_EACH_TILE(sum_tile, product, column, panel, c);
    }
}

/* Returns how many columns it has done. */
AVX512 static int compute_by_wide_tiles(CfProduct product, float *c) {
    _Alignas(64) float panels[MOST_PANELS * MOST_INNER * TILE_COLUMNS];
    int column = 0;
    for (; column + MOST_PANELS * TILE_COLUMNS <= product.columns;
         column += MOST_PANELS * TILE_COLUMNS) {
        for (int p = 0; p < MOST_PANELS; p++)
            pack_panel(&product, column + p * TILE_COLUMNS,
                       panels + (size_t)p * product.inner * TILE_COLUMNS);
        FOR_EACH_TILE(sum_wide_tile, product, column, panels, c);
    }
    return column;
}
#endif

static void compute_by_blas(const CfProduct *product, float *c) {
    size_t width = product->columns;
    for (int row = 0; product->d && product->d != c && row < product->rows; row++)
        memcpy(c + row * width, product->d + row * product->d_step, width * sizeof *c);
    CfFactor a = product->a, b = product->b;
    int b_rows = b.transposed ? product->columns : product->inner;
    int b_columns = b.transposed ? product->inner : product->columns;
    if (product->rows == 1) /* a dense layer, whose weights are not worth packing */
        cblas_sgemv(CblasRowMajor, b.transposed ? CblasNoTrans : CblasTrans, b_rows, b_columns, 1,
                    b.values, b_columns, a.values, 1, product->d != NULL, c, 1);
    else
        cblas_sgemm(CblasRowMajor, a.transposed ? CblasTrans : CblasNoTrans,
                    b.transposed ? CblasTrans : CblasNoTrans, product->rows, product->columns,
                    product->inner, 1, a.values, a.transposed ? product->rows : product->inner,
                    b.values, b_columns, product->d != NULL, c, product->columns);
}

void cf_product_compute(const CfProduct *product, float *c) {
#ifdef __x86_64__
    if (product->rows > 1 && suits_tiles(product)) {
        bool is_wide = __builtin_cpu_supports("avx512f");
        compute_by_tiles(*product, is_wide ? compute_by_wide_tiles(*product, c) : 0, c);
        return;
    }
#endif
    compute_by_blas(product, c);
}
