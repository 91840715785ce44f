#include "core/trainer/eval/decisions.h"
#include "core/runtime/recogniser/recogniser.h"

enum { USUAL_COHORT = CF_MAX_COHORT / 2 }; /* as large as the daemon's cohort gets */

/* Whoever has the least chance comes first. */
static const CfPolicy ANY_RATE = {.rate = 1, .top_k = 1};

typedef struct Job Job;
struct Job {
    const CfTrial *trial;
    const CfGroups *groups;
    size_t size;
    int most_draws;
    /* The first candidate's chance against the members, and who that is. */
    float (*try)(Job *job, int *named);
    int *order;      /* the subjects, shuffled */
    CfDrift *drifts; /* of the templates */
    CfSearches *searches;

    /* Of the present try. */
    CfProbe probe;
    const float *cosines;
    int own; /* the probe's subject, or -1 */
    int *members;
    size_t count;
};

static int modality_of(const Job *job, int row) {
    return job->trial->gallery.modalities[row];
}

/* The first template of each modality, of all these subjects but two. */
static CfCohort draw_cohort(const Job *job, const int *subjects, size_t count, int except,
                            int absent) {
    const CfScores *scores = job->trial->scores;
    CfCohort cohort = {g_new(CfCohortScore, USUAL_COHORT + CF_MAX_MODALITIES)};
    for (size_t i = 0; i < count && cohort.count < USUAL_COHORT; i++) {
        /* A bit for each modality. */
        unsigned taken = subjects[i] == except || subjects[i] == absent ? ~0U : 0;
        for (int row = scores->first_templates[subjects[i]]; row >= 0;
             row = scores->next_templates[row]) {
            int modality = modality_of(job, row);
            if (!(taken >> modality & 1))
                cohort.scores[cohort.count++] = (CfCohortScore){job->cosines[row], modality, true};
            taken |= 1U << modality;
        }
    }
    return cohort;
}

static size_t count_like(const Job *job, int like) {
    const CfScores *scores = job->trial->scores;
    size_t count = 0;
    for (int row = scores->first_templates[scores->owners[like]]; row >= 0;
         row = scores->next_templates[row])
        count += modality_of(job, row) == modality_of(job, like);
    return count;
}

/* The members as a CfGallery, for a `top_k` of 1. The probe's cosines are known already. */
static bool search_members(void *context, G_GNUC_UNUSED const float *probe,
                           G_GNUC_UNUSED size_t top_k, int modality, CfFound *found,
                           G_GNUC_UNUSED GError **error) {
    const Job *job = context;
    const CfScores *scores = job->trial->scores;
    int best = -1;
    for (size_t i = 0; i < job->count; i++)
        for (int row = scores->first_templates[job->members[i]]; row >= 0;
             row = scores->next_templates[row]) {
            found->templates[modality_of(job, row)]++;
            if ((modality == CF_EVERY_MODALITY || modality == modality_of(job, row)) &&
                (best < 0 || job->cosines[row] > job->cosines[best]))
                best = row;
        }
    CfCandidate candidate = {
        scores->owners[best],
        {job->cosines[best], modality_of(job, best), job->drifts[best], count_like(job, best)}};
    found->candidates = g_memdup2(&candidate, sizeof candidate);
    found->count = 1;
    found->people = job->count;
    found->cohort = draw_cohort(job, job->members, job->count, scores->owners[best], -1);
    return true;
}

static float search(Job *job, int *named) {
    g_auto(CfDecision) decision = {0};
    cf_identify(job->trial->model, &ANY_RATE, &job->probe,
                &(CfGallery){search_members, .context = job}, &decision, NULL);
    *named = (int)decision.found.candidates->subject_ref;
    return (float)decision.found.candidates->chance;
}

static CfTemplates templates_of(const Job *job, int subject) {
    const CfScores *scores = job->trial->scores;
    const CfMatrix *all = &job->trial->gallery.embeddings;
    size_t count = 0;
    for (int row = scores->first_templates[subject]; row >= 0; row = scores->next_templates[row])
        count++;
    CfTemplates templates = {cf_matrix_new(count, all->columns), .modalities = g_new(int, count)};
    for (int row = scores->first_templates[subject]; row >= 0; row = scores->next_templates[row]) {
        templates.modalities[--count] = modality_of(job, row);
        memcpy(cf_matrix_row(&templates.values, count), cf_matrix_row(all, row),
               all->columns * sizeof(float));
    }
    return templates;
}

static float verify(Job *job, int *named) {
    *named = job->members[0];
    g_auto(CfTemplates) templates = templates_of(job, *named);
    CfClaim claim = {&templates, draw_cohort(job, job->order, job->trial->scores->subject_count,
                                             *named, job->own)};
    g_auto(CfDecision) decision = cf_verify(job->trial->model, &ANY_RATE, &job->probe, &claim);
    g_free(claim.cohort.scores);
    return (float)decision.found.candidates->chance;
}

/* The subjects to whom the probe is a stranger, from a place in the order that is its own. */
static size_t list_others(const Job *job, size_t probe, int *others) {
    size_t subjects = job->trial->scores->subject_count, count = 0;
    for (size_t i = 0; i < subjects; i++) {
        int subject = job->order[(probe * job->size + i) % subjects];
        if (subject != job->own &&
            (!job->groups || job->groups->subjects[subject] == job->groups->probes[probe]))
            others[count++] = subject;
    }
    return count;
}

/* The probe's own subject takes the place of one stranger, or joins them if they are too few. */
static void try_probe(size_t probe, const float *cosines, void *context) {
    Job *job = context;
    const CfTrial *trial = job->trial;
    g_autofree int *others = g_new(int, trial->scores->subject_count + 1);
    job->probe =
        (CfProbe){cf_matrix_row(&trial->probes.embeddings, probe), trial->probes.modalities[probe]};
    job->cosines = cosines;
    job->own = trial->scores->subjects[trial->probes.people[probe]];
    size_t count = list_others(job, probe, others), size = MIN(job->size, count);
    CfSearches *searches = &job->searches[probe];
    searches->draws = size ? MIN((int)(count / size), job->most_draws) : 1;
    for (int draw = 0, named = -1; draw < searches->draws; draw++) {
        job->members = others + draw * size;
        job->count = size;
        searches->stranger[draw] = size ? job->try(job, &named) : NAN;
        job->count = MIN(job->size, size + 1);
        job->members[job->count - 1] = job->own;
        float chance = job->own >= 0 ? job->try(job, &named) : INFINITY;
        searches->own[draw] = named == job->own ? chance : INFINITY;
    }
}

static CfSearches *run(Job job) {
    const CfTrial *trial = job.trial;
    const CfMatrix *templates = &trial->gallery.embeddings;
    g_autofree int *order = cf_permutation((int)trial->scores->subject_count, 0);
    job.order = order;
    g_autofree CfDrift *drifts = job.drifts = g_new(CfDrift, templates->rows);
    for (size_t row = 0; row < templates->rows; row++)
        drifts[row] = cf_drift_of(trial->model, cf_matrix_row(templates, row));
    job.searches = g_new0(CfSearches, trial->probes.embeddings.rows + 1);
    cf_scores_visit_cosines(trial->scores, try_probe, &job);
    return job.searches;
}

CfSearches *cf_decisions_search(const CfTrial *trial, size_t size, const CfGroups *groups) {
    return run(
        (Job){trial, groups, MIN(size, trial->scores->subject_count), CF_MOST_DRAWS, search});
}

CfSearches *cf_decisions_verify(const CfTrial *trial, const CfGroups *groups) {
    return run((Job){trial, groups, 1, CF_MOST_CLAIMS, verify});
}

/* Not a number if there was nobody to try. */
static double share_within(const float *chances, int draws, double rate) {
    double share = 0;
    for (int draw = 0; draw < draws; draw++)
        share += isnan(chances[draw]) ? NAN : (double)(chances[draw] <= rate);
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
