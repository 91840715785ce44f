#include "core/trainer/learn/held_out.h"

#include "core/runtime/linalg/algebra.h"

#include <math.h>

enum { MOST_PEOPLE = 512, MOST_ROWS = 1024 };

/* The softmax's temperature, in standard deviations of a search's scores. */
static const double TEMPERATURE = 0.3;

void cf_held_out_clear(CfHeldOut *held_out) {
    for (int a = 0; a < CF_MAX_MODALITIES; a++)
        for (int b = a; b < CF_MAX_MODALITIES; b++)
            g_clear_pointer(&held_out->impostors[a][b], g_array_unref);
    *held_out = (CfHeldOut){0};
}

/* One modality's share of the strangers, with embeddings for features and people numbered without
 * gaps. The rows are spread evenly over people, so that none crowds the others out. */
static CfSamples embed(const CfModel *model, const CfSamples *strangers, int modality) {
    CfSamples numbered = *strangers;
    g_autofree int *people = cf_samples_number_people(strangers, &numbered.subject_count);
    numbered.subjects = people;
    numbered.subject_count = MIN(numbered.subject_count, MOST_PEOPLE);
    g_autofree int *taken = g_new0(int, numbered.subject_count);
    g_autofree int *wanted = g_new(int, strangers->features.rows);
    for (size_t row = 0; row < strangers->features.rows; row++)
        wanted[row] = strangers->modalities[row] == modality && people[row] < MOST_PEOPLE &&
                      taken[people[row]]++ < MOST_ROWS / numbered.subject_count;
    CfSamples embedded = cf_samples_with(&numbered, wanted, true);
    cf_matrix_replace(&embedded.features, cf_model_project(model, modality, &embedded.features));
    return embedded;
}

/* `best` holds each person's best score, or -INFINITY for those who are not in the gallery. */
static void add_search(CfHeldOut *held_out, const float *best, int people, int right) {
    double count = 0, sum = 0, squares = 0, top_impostor = -INFINITY;
    for (int person = 0; person < people; person++)
        if (isfinite(best[person])) {
            count++;
            sum += best[person];
            squares += (double)best[person] * best[person];
            top_impostor = person == right ? top_impostor : MAX(top_impostor, best[person]);
        }
    if (!isfinite(best[right]) || count < 2)
        return;
    double spread = sqrt(fmax(squares / count - pow(sum / count, 2), 1e-12)), odds = 0;
    for (int person = 0; person < people; person++)
        odds += expf((float)((best[person] - best[right]) / (TEMPERATURE * spread)));
    held_out->searches++;
    held_out->candidates += count;
    held_out->rank1 += best[right] > top_impostor;
    held_out->soft_rank1 += 1 / odds;
}

/* Searches with each probe. Its score against gallery row j is j * `step` past its first. */
static void add_searches(CfHeldOut *held_out, const CfSamples *probes, const CfSamples *gallery,
                         const float *scores, size_t probe_step, size_t step) {
    g_autofree float *best = g_new(float, gallery->subject_count);
    for (size_t i = 0; i < probes->features.rows; i++) {
        for (int person = 0; person < gallery->subject_count; person++)
            best[person] = -INFINITY;
        for (size_t j = 0; j < gallery->features.rows; j++)
            if (probes != gallery || i != j)
                best[gallery->subjects[j]] =
                    MAX(best[gallery->subjects[j]], scores[i * probe_step + j * step]);
        add_search(held_out, best, gallery->subject_count, probes->subjects[i]);
    }
}

static void add_impostors(GArray **impostors, const CfSamples *first, const CfSamples *second,
                          const CfMatrix *scores) {
    if (!*impostors)
        *impostors = g_array_new(false, false, sizeof(float));
    for (size_t i = 0; i < scores->rows; i++)
        for (size_t j = first == second ? i + 1 : 0; j < scores->columns; j++)
            if (first->subjects[i] != second->subjects[j])
                g_array_append_val(*impostors, cf_matrix_row(scores, i)[j]);
}

void cf_held_out_add(CfHeldOut *held_out, const CfModel *model, const CfSamples *strangers) {
    int count = strangers->modality_count;
    CfSamples embedded[CF_MAX_MODALITIES];
    for (int m = 0; m < count; m++)
        embedded[m] = embed(model, strangers, m);
    for (int a = 0; a < count; a++)
        for (int b = a; b < count; b++) {
            const CfSamples *first = &embedded[a], *second = &embedded[b];
            g_auto(CfMatrix) scores = a == b ? cf_matrix_gram(&first->features)
                                             : cf_matrix_dots(&first->features, &second->features);
            add_impostors(&held_out->impostors[a][b], first, second, &scores);
            if (a != b || count == 1)
                add_searches(held_out, first, second, scores.values, scores.columns, 1);
            if (a != b)
                add_searches(held_out, second, first, scores.values, 1, scores.columns);
        }
    for (int m = 0; m < count; m++)
        cf_samples_clear(&embedded[m]);
}

CfCalibration cf_held_out_calibration(CfHeldOut *held_out, int a, int b) {
    GArray *scores = held_out->impostors[MIN(a, b)][MAX(a, b)];
    return scores ? cf_calibration_fit(&g_array_index(scores, float, 0), scores->len)
                  : (CfCalibration){0};
}
