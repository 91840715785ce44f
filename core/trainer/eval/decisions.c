#include "core/trainer/eval/decisions.h"
#include "core/runtime/model/decision.h"

#include <math.h>

enum { USUAL_COHORT = CF_MAX_COHORT / 2 }; /* as large as the daemon's cohort gets */

typedef struct {
    const CfTrial *trial;
    size_t size;
    int *order;      /* the subjects, shuffled */
    CfDrift *drifts; /* of the templates */
    int *members;    /* room for one gallery's subjects */
    CfSearches *searches;
} Job;

/* The best template of each modality in one gallery, or -1. */
typedef struct {
    int rows[CF_MAX_MODALITIES], best;
    size_t templates;
} BestTemplates;

static BestTemplates find_best_templates(const Job *job, const float *cosines, size_t count) {
    const CfScores *scores = job->trial->scores;
    BestTemplates found = {.best = scores->first_templates[job->members[0]]};
    memset(found.rows, -1, sizeof found.rows);
    for (size_t i = 0; i < count; i++)
        for (int row = scores->first_templates[job->members[i]]; row >= 0;
             row = scores->next_templates[row], found.templates++) {
            int *best = &found.rows[job->trial->gallery.modalities[row]];
            *best = *best < 0 || cosines[row] > cosines[*best] ? row : *best;
            found.best = cosines[row] > cosines[found.best] ? row : found.best;
        }
    return found;
}

static void draw_cohort(const Job *job, const float *cosines, size_t count, int except,
                        CfCohort *cohort) {
    const CfScores *scores = job->trial->scores;
    for (size_t i = 0; i < count && cohort->count < USUAL_COHORT; i++) {
        unsigned taken = job->members[i] == except ? ~0U : 0; /* a bit for each modality */
        for (int row = scores->first_templates[job->members[i]]; row >= 0;
             row = scores->next_templates[row]) {
            int modality = job->trial->gallery.modalities[row];
            if (!(taken >> modality & 1))
                cohort->scores[cohort->count++] = (CfCohortScore){cosines[row], modality, true};
            taken |= 1U << modality;
        }
    }
}

/* The least chance among the first `count` members, and the subject who has it. */
static float search(const Job *job, CfDrift drift, const float *cosines, size_t count,
                    int *subject) {
    const CfTrial *trial = job->trial;
    BestTemplates found = find_best_templates(job, cosines, count);
    CfCohortScore room[CF_MAX_COHORT];
    CfCohort cohort = {room, 0};
    draw_cohort(job, cosines, count, trial->scores->owners[found.best], &cohort);
    CfImpostors impostors =
        cf_impostors_of(trial->model, trial->probes.modalities[0], drift, cohort, found.templates);
    double least = INFINITY;
    for (int m = 0; m < trial->model->modality_count; m++) {
        int row = found.rows[m];
        if (row < 0)
            continue;
        double chance =
            cf_false_match_chance(&impostors, &(CfComparison){cosines[row], m, job->drifts[row]});
        *subject = chance < least ? trial->scores->owners[row] : *subject;
        least = fmin(least, chance);
    }
    return (float)least;
}

/* The probe's own subject takes the place of one stranger, or joins them if they are too few. */
static void search_with_probe(size_t probe, const float *cosines, void *context) {
    const Job *job = context;
    const CfTrial *trial = job->trial;
    int own = trial->scores->subjects[trial->probes.people[probe]], named = -1;
    size_t subjects = trial->scores->subject_count, others = subjects - (own >= 0);
    size_t size = MIN(job->size, others), next = probe * job->size;
    CfDrift drift = cf_drift_of(trial->model, cf_matrix_row(&trial->probes.embeddings, probe));
    CfSearches *searches = &job->searches[probe];
    searches->draws = size ? (int)MIN(others / size, CF_MOST_DRAWS) : 1;
    for (int draw = 0; draw < searches->draws; draw++) {
        for (size_t count = 0; count < size; next++)
            if (job->order[next % subjects] != own)
                job->members[count++] = job->order[next % subjects];
        searches->stranger[draw] = size ? search(job, drift, cosines, size, &named) : INFINITY;
        size_t place = MIN(job->size - 1, size);
        job->members[place] = own;
        float chance = own >= 0 ? search(job, drift, cosines, place + 1, &named) : INFINITY;
        searches->own[draw] = named == own ? chance : INFINITY;
    }
}

CfSearches *cf_decisions_search(const CfTrial *trial, size_t size) {
    const CfMatrix *templates = &trial->gallery.embeddings;
    size_t subjects = trial->scores->subject_count;
    g_autofree int *order = cf_permutation((int)subjects, 0), *members = g_new(int, subjects + 1);
    g_autofree CfDrift *drifts = g_new(CfDrift, templates->rows);
    for (size_t row = 0; row < templates->rows; row++)
        drifts[row] = cf_drift_of(trial->model, cf_matrix_row(templates, row));
    Job job = {trial,   MIN(size, subjects),
               order,   drifts,
               members, g_new0(CfSearches, trial->probes.embeddings.rows + 1)};
    cf_scores_visit_cosines(trial->scores, search_with_probe, &job);
    return job.searches;
}

static double share_within(const float *chances, int draws, double rate) {
    double share = 0;
    for (int draw = 0; draw < draws; draw++)
        share += chances[draw] <= rate;
    return share / draws;
}

CfRate cf_decisions_found(const CfTrial *trial, const CfSearches *searches, const bool *chosen,
                          double rate) {
    g_autofree double *shares = g_new(double, trial->probes.count);
    for (size_t i = 0; i < trial->probes.count; i++)
        if (!trial->metrics->outcomes[i].mated || (chosen && !chosen[i]))
            shares[i] = NAN;
        else if (i < trial->probes.embeddings.rows)
            shares[i] = share_within(searches[i].own, searches[i].draws, rate);
        else
            shares[i] = 0;
    return cf_metrics_mean(trial->metrics, shares);
}

CfRate cf_decisions_false_alarms(const CfTrial *trial, const CfSearches *searches,
                                 const bool *chosen, double rate) {
    g_autofree double *shares = g_new(double, trial->probes.count);
    for (size_t i = 0; i < trial->probes.count; i++)
        shares[i] = trial->metrics->outcomes[i].impostor >= 0 && (!chosen || chosen[i])
                        ? share_within(searches[i].stranger, searches[i].draws, rate)
                        : NAN;
    return cf_metrics_mean(trial->metrics, shares);
}
