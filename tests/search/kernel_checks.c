#include "tests/search/kernel_checks.h"

#include "core/runtime/search/scan.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* 15 queries take every width of sweep: 8, 4, 2 and 1. The first is also a template. */
enum { ROWS = 150, BLOCKS = (ROWS + CF_BLOCK - 1) / CF_BLOCK, QUERIES = 15, TOP_K = 5 };
enum { MOST_GROUPS = 8 };
static const double COARSE_MARGIN = 0.25, FINE_MARGIN = 0.04;

typedef struct {
    CfTable table;
    CfShortlist lists[QUERIES];
    double scores[QUERIES][ROWS];
} Trial;

static void fill_table(CfTable *table, const float *vectors, size_t dimension) {
    *table = (CfTable){.groups = cf_group_count(dimension)};
    CfCode *code = calloc(1, cf_code_bytes(table->groups));
    if (!code || !cf_table_reserve(table, ROWS))
        abort();
    for (int64_t row = 0; row < ROWS; row++) {
        if (!cf_quantize(vectors + row * dimension, dimension, code))
            abort();
        cf_table_append(table, &(CfEntry){.id = row, .subject = row}, code);
    }
    free(code);
}

static void start_trial(Trial *trial, Shape shape, size_t dimension) {
    float *vectors = make_vectors(shape, ROWS + QUERIES, dimension);
    fill_table(&trial->table, vectors, dimension);
    for (size_t q = 0; q < QUERIES; q++) {
        const float *query = vectors + (ROWS - 1 + q) * dimension;
        if (!cf_shortlist_init(&trial->lists[q], query, dimension,
                               cf_inverse_length(query, dimension), TOP_K))
            abort();
        for (size_t row = 0; row < ROWS; row++)
            trial->scores[q][row] = true_cosine(query, vectors + row * dimension, dimension);
    }
    free(vectors);
}

static void end_trial(Trial *trial) {
    cf_table_clear(&trial->table);
    for (size_t q = 0; q < QUERIES; q++)
        cf_shortlist_clear(&trial->lists[q]);
}

static const char *check_measure(const CfKernel *kernel, const CfTable *table, const CfQuery *query,
                                 size_t row, double score) {
    CfBounds bounds = kernel->measure(table, query, row);
    if (!(bounds.lower <= score && score <= bounds.upper))
        return "the two-sided bounds are wrong";
    return bounds.upper - bounds.lower < 0.035 ? NULL : "the two-sided bounds are loose";
}

static bool all_bound(const CfSweep *sweep, const double *scores, double margin) {
    for (size_t row = 0; row < ROWS; row++)
        if (sweep->rows[row] != row || !(sweep->uppers[row] >= scores[row]) ||
            !(sweep->uppers[row] < scores[row] + margin))
            return false;
    return sweep->count == BLOCKS * CF_BLOCK;
}

static bool keeps_those_reaching(const CfSweep *all, size_t count, float floor, CfSurvivors some) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (all->uppers[i] >= floor &&
            (some.rows[kept] != all->rows[i] || some.uppers[kept++] != all->uppers[i]))
            return false;
    return some.count == kept;
}

/* The floor is one row's own bound, since a row that only equals it must stay. */
static const char *check_floors(const CfKernel *kernel, const CfTable *table,
                                const CfQuery *query) {
    static CfSweep all, some;
    cf_sweep_start(&all, query, -INFINITY);
    kernel->sweep(table, 0, BLOCKS, &all, 1);
    float floor = all.uppers[ROWS / 2];
    cf_sweep_start(&some, query, floor);
    kernel->sweep(table, 0, BLOCKS, &some, 1);
    if (!keeps_those_reaching(&all, all.count, floor, cf_sweep_found(&some)))
        return "a sweep keeps the wrong rows";
    some = all;
    CfSurvivors sifted = {some.uppers, some.rows, ROWS};
    kernel->sift(&sifted, floor);
    return keeps_those_reaching(&all, ROWS, floor, sifted) ? NULL : "sifting keeps the wrong rows";
}

static const char *check_refining(const CfKernel *kernel, const CfTable *table, CfSweep *sweep,
                                  const double *scores) {
    for (const CfQueryGroup *group = sweep->query->first; group; group = group->next) {
        kernel->refine(table, group, &(CfSurvivors){sweep->uppers, sweep->rows, ROWS});
        if (!all_bound(sweep, scores, group->next ? COARSE_MARGIN : FINE_MARGIN))
            return "a refined bound is wrong";
    }
    return NULL;
}

static const char *check_sweep(const CfKernel *kernel, const CfTable *table, CfSweep *sweep,
                               const double *scores) {
    static CfSweep portable;
    cf_sweep_start(&portable, sweep->query, -INFINITY);
    cf_kernel_portable.sweep(table, 0, BLOCKS, &portable, 1);
    const char *fault = all_bound(sweep, scores, COARSE_MARGIN) ? NULL : "a coarse bound is wrong";
    for (size_t row = 0; !fault && row < ROWS; row++)
        fault = fabsf(sweep->uppers[row] - portable.uppers[row]) < 2e-5f
                    ? check_measure(kernel, table, sweep->query, row, scores[row])
                    : "a sweep differs from the portable one";
    fault = fault ? fault : check_floors(kernel, table, sweep->query);
    return fault ? fault : check_refining(kernel, table, sweep, scores);
}

static void start_sweeps(const Trial *trial, CfSweep sweeps[QUERIES]) {
    for (size_t q = 0; q < QUERIES; q++)
        cf_sweep_start(&sweeps[q], &trial->lists[q].query, -INFINITY);
}

static const char *check_joined(const CfKernel *kernel, const Trial *trial, CfSweep *sweeps) {
    CfJoinedTile joined[BLOCKS * MOST_GROUPS];
    start_sweeps(trial, sweeps);
    kernel->join(&trial->table, 0, BLOCKS, joined);
    for (size_t done = 0, count = CF_SWEEP_QUERIES; done < QUERIES; done += count--)
        kernel->sweep_joined(&trial->table, 0, BLOCKS, joined, sweeps + done, count);
    for (size_t q = 0; q < QUERIES; q++)
        if (!all_bound(&sweeps[q], trial->scores[q], FINE_MARGIN))
            return "a bound from joined planes is wrong";
    return NULL;
}

static const char *check_bounds(const CfKernel *kernel, const Trial *trial) {
    CfSweep sweeps[QUERIES];
    start_sweeps(trial, sweeps);
    kernel->sweep(&trial->table, 0, BLOCKS, sweeps, CF_SWEEP_QUERIES);
    kernel->sweep(&trial->table, 0, BLOCKS, sweeps + CF_SWEEP_QUERIES, QUERIES - CF_SWEEP_QUERIES);
    const char *fault = NULL;
    for (size_t q = 0; !fault && q < QUERIES; q++)
        fault = check_sweep(kernel, &trial->table, &sweeps[q], trial->scores[q]);
    return fault || !kernel->join ? fault : check_joined(kernel, trial, sweeps);
}

/* Whether every row that fewer than TOP_K others beat is listed. */
static bool lists_the_best(const CfShortlist *list, const double *scores) {
    bool listed[ROWS] = {0};
    for (size_t i = 0; i < list->count; i++)
        listed[list->candidates[i].id] = true;
    for (size_t row = 0; row < ROWS; row++) {
        size_t better = 0;
        for (size_t other = 0; other < ROWS; other++)
            better += scores[other] > scores[row];
        if (better < TOP_K && !listed[row])
            return false;
    }
    return true;
}

static const char *check_scan(const CfKernel *kernel, Trial *trial) {
    CfScan scan = {.table = &trial->table, .kernel = kernel, .count = QUERIES, .end_row = ROWS};
    for (size_t q = 0; q < QUERIES; q++)
        scan.lists[q] = &trial->lists[q];
    cf_scan_work(&scan);
    for (size_t q = 0; q < QUERIES; q++) {
        cf_shortlist_finish(&trial->lists[q]);
        if (!lists_the_best(&trial->lists[q], trial->scores[q]))
            return "a scan lost one of brute force's best";
    }
    return NULL;
}

const char *check_kernel(const CfKernel *kernel, Shape shape) {
    static const size_t dimensions[] = {1, 3, 87, 128, 129, 255, 1021};
    static char message[128];
    for (size_t i = 0; i < sizeof dimensions / sizeof *dimensions; i++) {
        Trial trial;
        start_trial(&trial, shape, dimensions[i]);
        const char *fault = check_bounds(kernel, &trial);
        fault = fault ? fault : check_scan(kernel, &trial);
        end_trial(&trial);
        if (fault) {
            snprintf(message, sizeof message, "%s, shape %d, %zu values: %s", kernel->name, shape,
                     dimensions[i], fault);
            return message;
        }
    }
    return NULL;
}
