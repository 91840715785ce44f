#include "tests/search/scanner_checks.h"

#include "core/runtime/search/scan.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* 15 queries take every width of pass: 8, 4, 2 and 1. The first is also a template. */
enum { ROWS = 150, BLOCKS = (ROWS + CF_BLOCK - 1) / CF_BLOCK, QUERIES = 15, TOP_K = 5 };
enum { MOST_GROUPS = 8 };
static const double COARSE_MARGIN = 0.25, FINE_MARGIN = 0.04, BYTE_MARGIN = 0.06;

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

static const char *check_tight_bounds(const CfScanner *scanner, const CfTable *table,
                                      const CfQuery *query, size_t row, double score) {
    CfBounds bounds = scanner->tight_bounds(table, query, row);
    if (!(bounds.lower <= score && score <= bounds.upper))
        return "the two-sided bounds are wrong";
    return bounds.upper - bounds.lower < 0.035 ? NULL : "the two-sided bounds are loose";
}

static bool all_bound(const CfPass *pass, const double *scores, double margin) {
    for (size_t row = 0; row < ROWS; row++)
        if (pass->rows[row] != row || !(pass->uppers[row] >= scores[row]) ||
            !(pass->uppers[row] < scores[row] + margin))
            return false;
    return pass->count == BLOCKS * CF_BLOCK;
}

static bool keeps_those_reaching(const CfPass *all, size_t count, float cutoff, CfSurvivors some) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (all->uppers[i] >= cutoff &&
            (some.rows[kept] != all->rows[i] || some.uppers[kept++] != all->uppers[i]))
            return false;
    return some.count == kept;
}

/* The cutoff is one row's own bound, since a row that only equals it must stay. */
static const char *check_cutoffs(const CfScanner *scanner, const CfTable *table,
                                 const CfQuery *query) {
    static CfPass all, some;
    cf_pass_start(&all, query, -INFINITY);
    scanner->coarse_pass(&(CfChunk){.table = table, .blocks = BLOCKS}, &all, 1);
    float cutoff = all.uppers[ROWS / 2];
    cf_pass_start(&some, query, cutoff);
    scanner->coarse_pass(&(CfChunk){.table = table, .blocks = BLOCKS}, &some, 1);
    if (!keeps_those_reaching(&all, all.count, cutoff, cf_pass_found(&some)))
        return "a pass keeps the wrong rows";
    some = all;
    CfSurvivors pruned = {some.uppers, some.rows, ROWS};
    scanner->prune(&pruned, cutoff);
    return keeps_those_reaching(&all, ROWS, cutoff, pruned) ? NULL : "pruning keeps the wrong rows";
}

static const char *check_refining(const CfScanner *scanner, const CfTable *table, CfPass *pass,
                                  const double *scores) {
    for (const CfQueryGroup *group = pass->query->first; group; group = group->next) {
        scanner->refine(table, group, &(CfSurvivors){pass->uppers, pass->rows, ROWS});
        if (!all_bound(pass, scores, group->next ? COARSE_MARGIN : FINE_MARGIN))
            return "a refined bound is wrong";
    }
    return NULL;
}

static const char *check_pass(const CfScanner *scanner, const CfTable *table, CfPass *pass,
                              const double *scores) {
    static CfPass portable;
    cf_pass_start(&portable, pass->query, -INFINITY);
    cf_scanner_portable.coarse_pass(&(CfChunk){.table = table, .blocks = BLOCKS}, &portable, 1);
    const char *fault = all_bound(pass, scores, COARSE_MARGIN) ? NULL : "a coarse bound is wrong";
    for (size_t row = 0; !fault && row < ROWS; row++)
        fault = fabsf(pass->uppers[row] - portable.uppers[row]) < 2e-5f
                    ? check_tight_bounds(scanner, table, pass->query, row, scores[row])
                    : "a pass differs from the portable one";
    fault = fault ? fault : check_cutoffs(scanner, table, pass->query);
    return fault ? fault : check_refining(scanner, table, pass, scores);
}

static void start_passes(const Trial *trial, CfPass passes[QUERIES]) {
    for (size_t q = 0; q < QUERIES; q++)
        cf_pass_start(&passes[q], &trial->lists[q].query, -INFINITY);
}

/* Only the best row's bound must be close, since a 16-bit sum may wrap for a row that points away.
 */
static double excess_of_best(const CfPass *pass, const double *scores) {
    size_t best = 0;
    for (size_t row = 1; row < ROWS; row++)
        best = scores[row] > scores[best] ? row : best;
    return pass->uppers[best] - scores[best];
}

static const char *check_joined(const CfScanner *scanner, Trial *trial, CfPass *passes) {
    CfByteTile joined[BLOCKS * MOST_GROUPS];
    start_passes(trial, passes);
    CfChunk chunk = {.table = &trial->table, .blocks = BLOCKS, .joined = joined};
    for (size_t q = 0; scanner->prepare_bytes && q < QUERIES; q++)
        scanner->prepare_bytes(&trial->lists[q].query, &trial->table);
    scanner->join(&chunk);
    for (size_t done = 0, count = CF_PASS_QUERIES; done < QUERIES; done += count--)
        scanner->byte_pass(&chunk, passes + done, count);
    for (size_t q = 0; q < QUERIES; q++)
        if (!all_bound(&passes[q], trial->scores[q], INFINITY) ||
            excess_of_best(&passes[q], trial->scores[q]) > BYTE_MARGIN)
            return "a bound from joined planes is wrong";
    return NULL;
}

static const char *check_bounds(const CfScanner *scanner, Trial *trial) {
    CfPass passes[QUERIES];
    start_passes(trial, passes);
    scanner->coarse_pass(&(CfChunk){.table = &trial->table, .blocks = BLOCKS}, passes,
                         CF_PASS_QUERIES);
    scanner->coarse_pass(&(CfChunk){.table = &trial->table, .blocks = BLOCKS},
                         passes + CF_PASS_QUERIES, QUERIES - CF_PASS_QUERIES);
    const char *fault = NULL;
    for (size_t q = 0; !fault && q < QUERIES; q++)
        fault = check_pass(scanner, &trial->table, &passes[q], trial->scores[q]);
    return fault || !scanner->join ? fault : check_joined(scanner, trial, passes);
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

static const char *check_scan(const CfScanner *scanner, Shape shape, Trial *trial) {
    CfScan scan = {.table = &trial->table, .scanner = scanner, .count = QUERIES};
    for (size_t q = 0; q < QUERIES; q++)
        scan.lists[q] = &trial->lists[q];
    cf_scan_start(&scan, 0, ROWS);
    if (shape == SHAPE_WEAK_TAIL && trial->table.groups > 1 && !scan.skipped)
        return "a scan reads groups that are too weak to matter";
    cf_scan_work(&scan);
    for (size_t q = 0; q < QUERIES; q++) {
        cf_shortlist_finish(&trial->lists[q]);
        if (!lists_the_best(&trial->lists[q], trial->scores[q]))
            return "a scan lost one of brute force's best";
    }
    return NULL;
}

const char *check_scanner(const CfScanner *scanner, Shape shape) {
    static const size_t dimensions[] = {1, 3, 87, 128, 129, 255, 1021};
    static char message[128];
    for (size_t i = 0; i < sizeof dimensions / sizeof *dimensions; i++) {
        Trial trial;
        start_trial(&trial, shape, dimensions[i]);
        const char *fault = check_bounds(scanner, &trial);
        fault = fault ? fault : check_scan(scanner, shape, &trial);
        end_trial(&trial);
        if (fault) {
            snprintf(message, sizeof message, "%s, shape %d, %zu values: %s", scanner->name, shape,
                     dimensions[i], fault);
            return message;
        }
    }
    return NULL;
}
