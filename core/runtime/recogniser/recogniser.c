#include "core/runtime/recogniser/recogniser.h"

#include "core/runtime/search/code.h"
#include "core/runtime/search/sparse.h"

/* A frame votes for a template at a score that so few strangers reach. At the second, it counts as
 * that person's in a turn, and two groups of frames are of one person. */
static const double VOTE_RATE = 0.2, SAME_PERSON_RATE = 0.05;

/* A blend of two people may resemble a third, so its search and its votes are this many times
 * stricter. No more, since one badly found face makes a sixth of true passages look like blends. */
enum { BLEND_CAUTION = 10 };

static void keep_candidates(CfFound *found, size_t count) {
    while (found->count > count) {
        CfCandidate *last = &found->candidates[--found->count];
        g_free(last->subject);
        g_free(last->metadata);
        g_free(last->template_id);
    }
}

void cf_found_clear(CfFound *found) {
    keep_candidates(found, 0);
    g_free(found->candidates);
    g_free(found->cohort.scores);
    *found = (CfFound){0};
}

void cf_templates_clear(CfTemplates *templates) {
    cf_matrix_clear(&templates->values);
    g_clear_pointer(&templates->owners, g_free);
    g_clear_pointer(&templates->modalities, g_free);
}

void cf_decision_clear(CfDecision *decision) {
    cf_found_clear(&decision->found);
}

/* What one probe's scores are held against. */
typedef struct {
    const CfModel *model;
    const CfPolicy *policy;
    const CfProbe *probe;
    const char *doubt; /* why the chances of its scores are unknown, or NULL */
    CfImpostors impostors;
} Trial;

static Trial start_trial(const CfModel *model, const CfPolicy *policy, const CfProbe *probe,
                         CfCohort cohort, size_t people) {
    int modality = probe->modality;
    Trial trial = {
        model, policy, probe, probe->doubt,
        cf_impostors_of(model, modality, cf_drift_of(model, probe->values), cohort, people)};
    if (probe->frames.rows > 1 &&
        cf_probe_coherence(probe) < cf_pair_threshold(model, modality, modality, SAME_PERSON_RATE))
        trial.impostors.caution = BLEND_CAUTION;
    return trial;
}

static double chance_of(const Trial *trial, const CfComparison *comparison) {
    return cf_false_match_chance(&trial->impostors, comparison);
}

static bool suffices(const Trial *trial, const CfComparison *comparison) {
    const CfPolicy *policy = trial->policy;
    return policy->by_threshold ? comparison->score >= policy->threshold
                                : !trial->doubt && chance_of(trial, comparison) <= policy->rate;
}

/* Each modality's scores have their own scale, so chances and not scores tell which is stronger. */
static bool is_stronger(const Trial *trial, const CfComparison *one, const CfComparison *other) {
    double chance = chance_of(trial, one), others = chance_of(trial, other);
    return trial->policy->by_threshold || chance == others ? one->score > other->score
                                                           : chance < others;
}

/* `values` against one person's templates, of which there is at least one. */
static CfComparison best_evidence(const Trial *trial, const float *values,
                                  const CfTemplates *templates) {
    CfComparison bests[CF_MAX_MODALITIES] = {0}, *best = &bests[templates->modalities[0]];
    const float *nearest[CF_MAX_MODALITIES] = {0};
    for (size_t row = 0; row < templates->values.rows; row++) {
        int m = templates->modalities[row];
        const float *template = cf_matrix_row(&templates->values, row);
        float score = cf_cosine(values, template, trial->model->dimension);
        if (bests[m].templates++ == 0 || score > bests[m].score)
            bests[m].score = score, bests[m].modality = m, nearest[m] = template;
    }
    for (int m = 0; m < CF_MAX_MODALITIES; m++)
        if (nearest[m])
            bests[m].drift = cf_drift_of(trial->model, nearest[m]);
    for (int m = 0; m < CF_MAX_MODALITIES; m++)
        if (nearest[m] && is_stronger(trial, &bests[m], best))
            best = &bests[m];
    return *best;
}

static void refuse(CfDecision *decision, const char *reason) {
    decision->match = false;
    decision->reason = reason;
}

static void refuse_as_not_live(CfDecision *decision, const char *reason) {
    refuse(decision, reason);
    decision->is_not_live = true;
}

static bool needs_turn(const CfPolicy *policy, const CfProbe *probe) {
    return policy->live && probe->test == CF_TEST_TURN;
}

const char *cf_refusal(const CfPolicy *policy, const CfProbe *probe, const CfDecision *decision) {
    if (needs_turn(policy, probe) && !decision->match)
        return cf_turn_is_needed;
    return policy->live ? probe->not_live : NULL;
}

/* A person who has been erased meanwhile has no templates, and gets no votes. */
static void put_to_vote(const Trial *trial, const CfTemplates *templates, CfDecision *decision) {
    const CfMatrix *frames = &trial->probe->frames;
    Trial vote = *trial;
    vote.policy = &(CfPolicy){.rate = VOTE_RATE};
    vote.impostors.people = 1;
    size_t in_favour = 0;
    bool is_theirs[CF_MAX_FRAMES] = {0};
    for (size_t row = 0; row < frames->rows && templates->values.rows; row++) {
        CfComparison best = best_evidence(&vote, cf_matrix_row(frames, row), templates);
        double chance = chance_of(&vote, &best);
        in_favour += chance <= VOTE_RATE;
        is_theirs[row] = chance <= SAME_PERSON_RATE;
    }
    if (2 * in_favour <= frames->rows)
        refuse(decision, "most of the frames do not resemble the person whom their mean matches");
    else if (needs_turn(trial->policy, trial->probe) &&
             !cf_probe_shows_turn(trial->probe, is_theirs))
        refuse_as_not_live(decision, cf_turn_is_needed);
}

static bool needs_vote(const Trial *trial, const CfDecision *decision) {
    return decision->match && trial->probe->frames.rows > 1;
}

static void weigh(const Trial *trial, CfFound *found) {
    for (size_t i = 0; i < found->count; i++) {
        CfCandidate *one = &found->candidates[i];
        one->chance = trial->doubt ? NAN : chance_of(trial, &one->comparison);
    }
}

void cf_weigh(const CfModel *model, const CfProbe *probe, CfFound *found) {
    Trial trial = start_trial(model, NULL, probe, found->cohort, found->people);
    weigh(&trial, found);
}

/* All but the vote. */
static void decide(const Trial *trial, CfDecision *decision) {
    const CfPolicy *policy = trial->policy;
    CfCandidate *first = decision->found.candidates;
    size_t count = decision->found.count;
    weigh(trial, &decision->found);
    decision->match = count && suffices(trial, &first->comparison);
    decision->threshold.score = NAN;
    if (policy->by_threshold)
        decision->threshold.score = policy->threshold;
    else if (!count || trial->doubt)
        refuse(decision, count ? trial->doubt : "there are no templates to compare with");
    else
        decision->threshold = cf_threshold(&trial->impostors, &first->comparison, policy->rate);
    if (policy->live && trial->probe->not_live)
        refuse_as_not_live(decision, trial->probe->not_live);
}

/* In place of its person's entry, or else of the last. `candidate` gets the one it displaces. */
static void put_first(CfFound *found, CfCandidate *candidate) {
    size_t place = 0;
    while (place + 1 < found->count &&
           found->candidates[place].subject_ref != candidate->subject_ref)
        place++;
    CfCandidate displaced = found->candidates[place];
    memmove(found->candidates + 1, found->candidates, place * sizeof displaced);
    found->candidates[0] = *candidate;
    *candidate = displaced;
}

static bool overtakes(const Trial *trial, const CfComparison *comparison, const CfFound *found) {
    return suffices(trial, comparison) &&
           is_stronger(trial, comparison, &found->candidates->comparison);
}

/* Strangers in one modality can outscore a match in another, and so can the person's own weaker
 * evidence. A modality gets a search of its own only if the highest score would win in it. */
static bool search_each_modality(const Trial *trial, const CfGallery *gallery, CfFound *found,
                                 GError **error) {
    CfComparison highest = found->candidates->comparison;
    for (int m = 0; m < trial->model->modality_count; m++) {
        if (m == highest.modality || !found->templates[m] ||
            !overtakes(trial, &(CfComparison){highest.score, m}, found))
            continue;
        g_auto(CfFound) other = {0};
        if (!gallery->search(gallery->context, trial->probe->values, 1, m, &other, error))
            return false;
        if (other.count && overtakes(trial, &other.candidates->comparison, found))
            put_first(found, other.candidates);
    }
    return true;
}

static int by_residual(const void *first, const void *second, G_GNUC_UNUSED void *unused) {
    const CfCandidate *a = first, *b = second;
    return (a->residual > b->residual) - (a->residual < b->residual);
}

/* The sort is stable, so scores break ties. */
static bool rank_by_residual(const Trial *trial, const CfGallery *gallery, CfFound *found,
                             GError **error) {
    g_auto(CfTemplates) templates = {0};
    if (!gallery->read(gallery->context, found->candidates, MIN(found->count, CF_SPARSE_SHORTLIST),
                       CF_SPARSE_SHORTLIST, &templates, error))
        return false;
    size_t dimension = trial->model->dimension;
    g_autofree float *unit = g_memdup2(trial->probe->values, dimension * sizeof *unit);
    g_autofree float *residuals = g_new(float, found->count);
    cf_normalize(unit, dimension);
    cf_sparse_residuals(unit, &templates.values, templates.owners, found->count, residuals);
    for (size_t i = 0; i < found->count; i++)
        found->candidates[i].residual = residuals[i];
    g_qsort_with_data(found->candidates, (int)found->count, sizeof(CfCandidate), by_residual, NULL);
    return true;
}

bool cf_identify(const CfModel *model, const CfPolicy *policy, const CfProbe *probe,
                 const CfGallery *gallery, CfDecision *decision, GError **error) {
    CfFound *found = &decision->found;
    size_t top_k = MAX(policy->top_k, policy->sparse ? CF_SPARSE_SHORTLIST : 1);
    if (!gallery->search(gallery->context, probe->values, top_k, CF_EVERY_MODALITY, found, error))
        return false;
    Trial trial = start_trial(model, policy, probe, found->cohort, found->people);
    if (found->count &&
        !(policy->sparse ? rank_by_residual : search_each_modality)(&trial, gallery, found, error))
        return false;
    keep_candidates(found, policy->top_k);
    decide(&trial, decision);
    if (!needs_vote(&trial, decision))
        return true;
    g_auto(CfTemplates) templates = {0};
    if (!gallery->read(gallery->context, found->candidates, 1, SIZE_MAX, &templates, error))
        return false;
    put_to_vote(&trial, &templates, decision);
    return true;
}

static CfDecision verify(const Trial *trial, const CfTemplates *templates) {
    CfDecision decision = {.found = {g_new0(CfCandidate, 1), templates->values.rows > 0}};
    if (decision.found.count)
        decision.found.candidates->comparison =
            best_evidence(trial, trial->probe->values, templates);
    decide(trial, &decision);
    if (needs_vote(trial, &decision))
        put_to_vote(trial, templates, &decision);
    return decision;
}

CfDecision cf_verify(const CfModel *model, const CfPolicy *policy, const CfProbe *probe,
                     const CfClaim *claim) {
    Trial trial = start_trial(model, policy, probe, claim->cohort, 1);
    return verify(&trial, claim->templates);
}

static bool is_too_poor_to_enrol(const CfProbe *probe) {
    return probe->has_face && !cf_face_check_usable(&probe->face, NULL);
}

CfDecision cf_compare(const CfModel *model, const CfPolicy *policy, const CfProbe *probe,
                      const CfProbe *reference) {
    Trial trial = start_trial(model, policy, probe, (CfCohort){0}, 1);
    if (is_too_poor_to_enrol(probe) && is_too_poor_to_enrol(reference))
        trial.doubt = "both faces are too small, blurred or turned to tell people apart; send a "
                      "better picture as either one";
    CfTemplates one = {{.rows = 1, .columns = model->dimension, .values = reference->values},
                       .modalities = &(int){reference->modality}};
    return verify(&trial, &one);
}
