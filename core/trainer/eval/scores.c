#include "core/trainer/eval/scores.h"
#include "core/runtime/search/sparse.h"

enum { BLOCK_VALUES = 1 << 23 };

typedef struct {
    int index;
    float score;
} Scored;

/* The cosines of some probes with every template. */
typedef struct {
    const CfScores *scores;
    size_t first, count;
    const float *cosines;
} Block;

static void for_each_block(const CfScores *scores, void (*use)(Block *block, void *context),
                           void *context) {
    const CfMatrix *probes = scores->probes.embeddings, *templates = scores->gallery.embeddings;
    if (templates->rows == 0)
        return;
    size_t step = MIN(probes->rows, BLOCK_VALUES / templates->rows + 1);
    g_autofree float *cosines = g_new(float, step * templates->rows);
    for (size_t first = 0; first < probes->rows; first += step) {
        CfMatrix some = {MIN(step, probes->rows - first), probes->columns,
                         cf_matrix_row(probes, first)};
        cf_matrix_times_transposed(&some, templates, cosines);
        use(&(Block){scores, first, some.rows, cosines}, context);
    }
}

static int best_first(const void *a, const void *b) {
    const Scored *x = a, *y = b;
    return x->score != y->score ? (x->score < y->score) - (x->score > y->score)
                                : x->index - y->index;
}

static Scored *sorted(const float *cosines, size_t count) {
    Scored *order = g_new(Scored, count);
    for (size_t i = 0; i < count; i++)
        order[i] = (Scored){(int)i, cosines[i]};
    qsort(order, count, sizeof *order, best_first);
    return order;
}

static void represent_probe(size_t index, void *context) {
    const Block *block = context;
    const CfScores *scores = block->scores;
    const CfMatrix *templates = scores->gallery.embeddings;
    g_autofree Scored *nearest = sorted(block->cosines + index * templates->rows, templates->rows);
    g_auto(CfMatrix) shortlist =
        cf_matrix_new(MIN(templates->rows, CF_SPARSE_SHORTLIST), templates->columns);
    int owners[CF_SPARSE_SHORTLIST];
    for (size_t i = 0; i < shortlist.rows; i++) {
        memcpy(cf_matrix_row(&shortlist, i), cf_matrix_row(templates, nearest[i].index),
               templates->columns * sizeof(float));
        owners[i] = scores->owners[nearest[i].index];
    }
    size_t probe = block->first + index;
    g_autofree float *residuals = g_new(float, scores->subject_count);
    cf_sparse_residuals(cf_matrix_row(scores->probes.embeddings, probe), &shortlist, owners,
                        scores->subject_count, residuals);
    GArray *parts = scores->sparse[probe] = g_array_new(false, false, sizeof(Scored));
    for (size_t subject = 0; subject < scores->subject_count; subject++)
        if (residuals[subject] < 1 - 1e-6F)
            g_array_append_vals(parts, &(Scored){(int)subject, 1 - residuals[subject]}, 1);
}

static void represent_block(Block *block, G_GNUC_UNUSED void *context) {
    cf_parallel_for_blas(block->count, represent_probe, block);
}

static size_t people_in(const CfLabelled *set, size_t count) {
    for (size_t i = 0; i < set->embeddings->rows; i++)
        count = MAX(count, (size_t)set->people[i] + 1);
    for (size_t i = 0; i < set->refused_count; i++)
        count = MAX(count, (size_t)set->refused[i] + 1);
    return count;
}

static void number_subjects(CfScores *scores) {
    for (size_t person = 0; person < scores->person_count; person++)
        scores->subjects[person] = -1;
    for (size_t row = 0; row < scores->gallery.embeddings->rows; row++) {
        int person = scores->gallery.people[row], *subject = &scores->subjects[person];
        if (*subject < 0) {
            *subject = (int)scores->subject_count++;
            scores->people[*subject] = person;
            scores->first_templates[*subject] = -1;
        }
        scores->owners[row] = *subject;
        scores->next_templates[row] = scores->first_templates[*subject];
        scores->first_templates[*subject] = (int)row;
    }
}

CfScores *cf_scores_new(const CfLabelled *gallery, const CfLabelled *probes,
                        CfClassifier classifier) {
    size_t people = people_in(gallery, people_in(probes, 1)), rows = gallery->embeddings->rows;
    CfScores *scores = g_new(CfScores, 1);
    *scores = (CfScores){.gallery = *gallery,
                         .probes = *probes,
                         .person_count = people,
                         .people = g_new(int, people),
                         .subjects = g_new(int, people),
                         .owners = g_new(int, rows),
                         .first_templates = g_new(int, people),
                         .next_templates = g_new(int, rows)};
    number_subjects(scores);
    if (classifier == CF_CLASSIFIER_SPARSE && rows > 0) {
        scores->sparse = g_new0(GArray *, probes->embeddings->rows);
        for_each_block(scores, represent_block, NULL);
    }
    return scores;
}

void cf_scores_free(CfScores *scores) {
    for (size_t i = 0; scores->sparse && i < scores->probes.embeddings->rows; i++)
        g_array_unref(scores->sparse[i]);
    g_free(scores->sparse);
    g_free(scores->people);
    g_free(scores->subjects);
    g_free(scores->owners);
    g_free(scores->first_templates);
    g_free(scores->next_templates);
    g_free(scores);
}

/* Turns the cosines of `count` subjects from `first` on into the sparse classifier's scores. */
static void rescore(const GArray *parts, size_t first, size_t count, float *row) {
    for (size_t i = 0; i < count; i++)
        row[i] = (row[i] - 1) / 2;
    for (size_t i = 0; i < parts->len; i++) {
        Scored part = g_array_index(parts, Scored, i);
        if (part.index - first < count)
            row[part.index - first] = part.score;
    }
}

int cf_scores_nearest(const CfScores *scores, size_t probe, int subject, float *cosine) {
    const CfMatrix *templates = scores->gallery.embeddings;
    const float *embedding = cf_matrix_row(scores->probes.embeddings, probe);
    Scored best = {scores->first_templates[subject], -1};
    for (int row = best.index; row >= 0; row = scores->next_templates[row]) {
        float score = cf_dot(embedding, cf_matrix_row(templates, row), templates->columns);
        if (score > best.score)
            best = (Scored){row, score};
    }
    if (cosine)
        *cosine = best.score;
    return best.index;
}

float cf_scores_pair(const CfScores *scores, size_t probe, int subject) {
    float best = 0;
    cf_scores_nearest(scores, probe, subject, &best);
    if (scores->sparse)
        rescore(scores->sparse[probe], subject, 1, &best);
    return best;
}

typedef struct {
    void (*visit)(size_t probe, const float *row, void *context);
    void *context;
    float *row;
} Visitor;

static void visit_block(Block *block, void *context) {
    const CfScores *scores = block->scores;
    const Visitor *visitor = context;
    size_t templates = scores->gallery.embeddings->rows;
    float *row = visitor->row;
    for (size_t i = 0; i < block->count; i++) {
        const float *cosines = block->cosines + i * templates;
        for (size_t subject = 0; subject < scores->subject_count; subject++)
            row[subject] = -1;
        for (size_t t = 0; t < templates; t++)
            row[scores->owners[t]] = MAX(cosines[t], row[scores->owners[t]]);
        if (scores->sparse)
            rescore(scores->sparse[block->first + i], 0, scores->subject_count, row);
        visitor->visit(block->first + i, row, visitor->context);
    }
}

void cf_scores_visit(const CfScores *scores,
                     void (*visit)(size_t probe, const float *row, void *context), void *context) {
    g_autofree float *row = g_new0(float, scores->subject_count);
    for_each_block(scores, visit_block, &(Visitor){visit, context, row});
}

static void visit_cosines(Block *block, void *context) {
    const Visitor *visitor = context;
    size_t templates = block->scores->gallery.embeddings->rows;
    for (size_t i = 0; i < block->count; i++)
        visitor->visit(block->first + i, block->cosines + i * templates, visitor->context);
}

void cf_scores_visit_cosines(const CfScores *scores,
                             void (*visit)(size_t probe, const float *row, void *context),
                             void *context) {
    for_each_block(scores, visit_cosines, &(Visitor){visit, context, NULL});
}
