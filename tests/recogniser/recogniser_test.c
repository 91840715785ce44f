/* The recogniser on made-up embeddings, with no daemon. */
#include "core/runtime/recogniser/recogniser.h"
#include "core/runtime/search/code.h"
#include "tests/support/test.h"

enum { PHOTO, SKETCH, NIR };
enum { DIMENSION = 400, MOST_TEMPLATES = 400, STRANGER = 9999 };

static const CfPolicy SEARCH = {0.01, .top_k = 1}, VERIFY = {0.001};

typedef struct {
    float values[DIMENSION];
} Vector;

/* Two of different seeds score 0 with a deviation of 0.05. */
static Vector vector_of(unsigned seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Vector vector;
    for (int i = 0; i < DIMENSION; i++)
        vector.values[i] = (float)g_rand_double_range(random, -1, 1);
    cf_normalize(vector.values, DIMENSION);
    return vector;
}

/* A vector with just that score against `to`. */
static Vector scoring(float score, Vector to, unsigned seed) {
    Vector other = vector_of(seed), sum = {0};
    cf_add_scaled(other.values, -cf_dot(other.values, to.values, DIMENSION), to.values, DIMENSION);
    cf_normalize(other.values, DIMENSION);
    cf_add_scaled(sum.values, score, to.values, DIMENSION);
    cf_add_scaled(sum.values, sqrtf(1 - score * score), other.values, DIMENSION);
    return sum;
}

/* Sketches score 0.3 with each other. */
static CfModel *new_model(void) {
    CfModel *model = cf_model_new("made up", &(CfRecipe){0});
    for (int m = PHOTO; m <= NIR; m++) {
        cf_model_add_modality(model, (const char *[]){"photo", "sketch", "nir"}[m],
                              &(CfProjection){0});
        for (int other = PHOTO; other <= NIR; other++)
            model->calibration[m][other] =
                cf_calibration_of_moments(50000, m == SKETCH && other == SKETCH ? 0.3 : 0, 0.05);
    }
    model->dimension = DIMENSION;
    return model;
}

typedef struct {
    Vector vectors[MOST_TEMPLATES];
    int subjects[MOST_TEMPLATES], modalities[MOST_TEMPLATES];
    size_t count;
} Gallery;

static void enrol(Gallery *gallery, int subject, int modality, Vector vector) {
    gallery->subjects[gallery->count] = subject;
    gallery->modalities[gallery->count] = modality;
    gallery->vectors[gallery->count++] = vector;
}

/* Subject n has the photo vector_of(n). The caller frees it. */
static Gallery *gallery_of(int people) {
    Gallery *gallery = g_new0(Gallery, 1);
    for (int subject = 0; subject < people; subject++)
        enrol(gallery, subject, PHOTO, vector_of(subject));
    return gallery;
}

/* Among the rows before `end`, those of the subject and modality of row `like`. */
static size_t count_like(const Gallery *gallery, size_t like, size_t end) {
    size_t count = 0;
    for (size_t row = 0; row < end; row++)
        count += gallery->subjects[row] == gallery->subjects[like] &&
                 gallery->modalities[row] == gallery->modalities[like];
    return count;
}

static bool search(void *context, const float *probe, G_GNUC_UNUSED size_t top_k, int modality,
                   CfFound *found, G_GNUC_UNUSED GError **error) {
    const Gallery *gallery = context;
    CfCandidate best = {.comparison.score = -1};
    float scores[MOST_TEMPLATES];
    for (size_t row = 0; row < gallery->count; row++) {
        int m = gallery->modalities[row];
        scores[row] = cf_cosine(probe, gallery->vectors[row].values, DIMENSION);
        found->templates[m]++;
        found->people = MAX(found->people, (size_t)gallery->subjects[row] + 1);
        if ((modality == CF_EVERY_MODALITY || modality == m) && scores[row] > best.comparison.score)
            best = (CfCandidate){
                gallery->subjects[row],
                {scores[row], m, .templates = count_like(gallery, row, gallery->count)}};
    }
    found->candidates = g_memdup2(&best, sizeof best);
    found->count = gallery->count > 0;
    found->cohort.scores = g_new(CfCohortScore, gallery->count);
    for (size_t row = 0; row < gallery->count; row++)
        if (gallery->subjects[row] != best.subject_ref && !count_like(gallery, row, row))
            found->cohort.scores[found->cohort.count++] =
                (CfCohortScore){scores[row], gallery->modalities[row], true};
    return true;
}

static bool read_one(void *context, const CfCandidate *candidate, G_GNUC_UNUSED size_t count,
                     G_GNUC_UNUSED size_t limit, CfTemplates *templates,
                     G_GNUC_UNUSED GError **error) {
    const Gallery *gallery = context;
    *templates = (CfTemplates){cf_matrix_new(gallery->count, DIMENSION),
                               .modalities = g_new(int, gallery->count)};
    templates->values.rows = 0;
    for (size_t row = 0; row < gallery->count; row++)
        if (gallery->subjects[row] == candidate->subject_ref) {
            size_t place = templates->values.rows++;
            templates->modalities[place] = gallery->modalities[row];
            memcpy(cf_matrix_row(&templates->values, place), &gallery->vectors[row],
                   sizeof(Vector));
        }
    return true;
}

/* A decision without what it owns. */
typedef struct {
    int match; /* the subject, or -1 */
    CfCandidate first;
    double threshold;
    const char *reason;
} Outcome;

static Outcome outcome_of(CfDecision decision) {
    Outcome outcome = {decision.match ? (int)cf_match(&decision)->subject_ref : -1,
                       decision.found.count ? decision.found.candidates[0] : (CfCandidate){0},
                       decision.threshold.score, decision.reason};
    cf_decision_clear(&decision);
    return outcome;
}

static Outcome identify_by(CfPolicy policy, Gallery *gallery, const CfProbe *probe) {
    g_autoptr(CfModel) model = new_model();
    CfDecision decision = {0};
    ck_assert(cf_identify(model, &policy, probe, &(CfGallery){search, read_one, gallery}, &decision,
                          NULL));
    return outcome_of(decision);
}

static Outcome identify(Gallery *gallery, int modality, Vector vector) {
    return identify_by(SEARCH, gallery, &(CfProbe){vector.values, modality});
}

/* Against subject 0, with everyone else as the cohort. */
static Outcome verify(Gallery *gallery, const CfProbe *probe) {
    g_autoptr(CfModel) model = new_model();
    g_auto(CfTemplates) templates = {0};
    read_one(gallery, &(CfCandidate){0}, 1, SIZE_MAX, &templates, NULL);
    CfCohortScore scores[MOST_TEMPLATES];
    CfClaim claim = {&templates, {scores}};
    for (size_t row = 0; row < gallery->count; row++)
        if (gallery->subjects[row])
            scores[claim.cohort.count++] =
                (CfCohortScore){cf_cosine(probe->values, gallery->vectors[row].values, DIMENSION),
                                gallery->modalities[row], true};
    return outcome_of(cf_verify(model, &VERIFY, probe, &claim));
}

START_TEST(a_match_is_a_chance_within_the_rate_and_a_score_past_the_threshold) {
    g_autofree Gallery *gallery = gallery_of(50);
    int matches = 0;
    for (int step = 10; step < 50; step++) {
        Outcome outcome = identify(gallery, PHOTO, scoring(step / 100.f, vector_of(7), STRANGER));
        ck_assert((outcome.match == 7) == (outcome.first.chance <= SEARCH.rate));
        ck_assert((outcome.match == 7) == (outcome.first.comparison.score >= outcome.threshold));
        matches += outcome.match == 7;
    }
    ck_assert(matches > 10 && matches < 30);
    gallery->count = 0;
    Outcome empty = identify(gallery, PHOTO, vector_of(7));
    ck_assert(empty.match < 0 && isnan(empty.threshold) && strstr(empty.reason, "no templates"));
}
END_TEST

/* The stranger is of the person's own group, and stands out by six deviations from the rest. */
START_TEST(no_majority_lowers_what_a_person_needs) {
    g_autofree Gallery *gallery = gallery_of(1);
    Vector face = scoring(0.2f, vector_of(0), STRANGER);
    for (int subject = 1; subject < 300; subject++)
        enrol(gallery, subject, PHOTO, scoring(-0.1f - subject * 1e-4f, face, subject));
    ck_assert_int_lt(verify(gallery, &(CfProbe){face.values, PHOTO}).match, 0);
    ck_assert_int_lt(identify(gallery, PHOTO, face).match, 0);
}
END_TEST

START_TEST(one_person_matches_under_any_number_of_names) {
    int names = (int[]){2, 5, 30, 300}[_i];
    g_autofree Gallery *staff = gallery_of(20), *alone = gallery_of(0);
    Vector face = vector_of(STRANGER);
    double usual = identify(staff, PHOTO, face).threshold;
    for (int name = 0; name < names; name++) {
        enrol(staff, 20 + name, PHOTO, scoring(0.5f + 0.3f * name / names, face, 100 + name));
        enrol(alone, name, PHOTO, scoring(0.6f, face, 100));
    }
    ck_assert_int_eq(identify(staff, PHOTO, face).match, 20 + names - 1);
    ck_assert_double_lt(identify(staff, PHOTO, face).threshold, usual + 0.15);
    ck_assert_int_eq(identify(alone, PHOTO, face).match, 0);
}
END_TEST

START_TEST(a_persons_templates_cost_nobody_else_anything) {
    g_autofree Gallery *gallery = gallery_of(30);
    Vector other = scoring(0.5f, vector_of(1), STRANGER), own = scoring(0.5f, vector_of(2), 99);
    double others = identify(gallery, PHOTO, other).threshold;
    double owns = identify(gallery, PHOTO, own).threshold;
    for (int copy = 0; copy < 300; copy++)
        enrol(gallery, 2, PHOTO, scoring(0.9f, vector_of(2), 100 + copy));
    ck_assert_double_eq(identify(gallery, PHOTO, other).threshold, others);
    ck_assert_double_gt(identify(gallery, PHOTO, own).threshold, owns + 0.05);
}
END_TEST

/* The sketch scores higher than the photo, and shows less. At 0.6 it would match too. */
START_TEST(a_person_has_their_best_evidence_across_modalities) {
    g_autofree Gallery *gallery = gallery_of(30);
    Vector face = scoring(0.42f, vector_of(0), STRANGER);
    CfProbe probe = {face.values, SKETCH};
    Outcome before[] = {identify(gallery, SKETCH, face), verify(gallery, &probe)};
    enrol(gallery, 0, SKETCH, scoring(_i ? 0.6f : 0.45f, face, 99));
    Outcome after[] = {identify(gallery, SKETCH, face), verify(gallery, &probe)};
    for (int i = 0; i < 2; i++) {
        ck_assert(after[i].match == 0 && after[i].first.comparison.modality == PHOTO);
        ck_assert_double_eq(after[i].first.chance, before[i].first.chance);
    }
}
END_TEST

START_TEST(a_doubt_yields_to_a_threshold_and_liveness_to_nothing) {
    g_autofree Gallery *gallery = gallery_of(5);
    Vector face = vector_of(3);
    CfPolicy loose = {.by_threshold = true, .threshold = 0.5, .top_k = 1};
    CfProbe thing = {face.values, PHOTO, .doubt = "a cat"};
    CfProbe print = {face.values, PHOTO, .not_live = "a print"};
    Outcome doubted = identify_by(SEARCH, gallery, &thing);
    ck_assert(doubted.match < 0 && isnan(doubted.first.chance) && doubted.reason == thing.doubt);
    ck_assert_int_eq(identify_by(loose, gallery, &thing).match, 3);
    ck_assert_int_eq(identify_by(loose, gallery, &print).match, 3);
    loose.live = true;
    Outcome refused = identify_by(loose, gallery, &print);
    ck_assert(refused.match < 0 && refused.reason == print.not_live);
}
END_TEST

/* Each character is a frame of that subject; a letter is a print of subject 0. */
static CfProbe passage_of(const char *script) {
    g_autoptr(CfModel) model = new_model();
    Vector vectors[CF_MAX_FRAMES];
    CfProbe frames[CF_MAX_FRAMES];
    for (size_t i = 0; script[i]; i++) {
        bool is_live = g_ascii_isdigit(script[i]);
        vectors[i] = scoring(0.8f, vector_of(is_live ? script[i] - '0' : 0), 100 + i);
        frames[i] = (CfProbe){vectors[i].values, NIR, .not_live = is_live ? NULL : "a print"};
    }
    return cf_probe_of_passage(model, frames, strlen(script), true);
}

START_TEST(most_frames_of_a_passage_must_be_live_and_of_its_match) {
    static const struct {
        const char *script;
        int match;
    } cases[] = {{"000", 0}, {"001", 0}, {"0011", -1}, {"012", -1},
                 {"00p", 0}, {"0p", -1}, {"11p", 1}};
    g_autofree Gallery *gallery = gallery_of(30);
    g_auto(CfProbe) passage = passage_of(cases[_i].script);
    CfPolicy live = {0.01, .live = true, .top_k = 1};
    ck_assert_int_eq(identify_by(live, gallery, &passage).match, cases[_i].match);
    if (!passage.not_live)
        ck_assert((verify(gallery, &passage).match == 0) == (cases[_i].match == 0));
}
END_TEST

/* By night. Each pair of characters is a subject, and a yaw: l, f or r, or e for given eyes. */
static CfProbe night_passage_of(const char *script) {
    g_autoptr(CfModel) model = new_model();
    Vector vectors[CF_MAX_FRAMES];
    CfProbe frames[CF_MAX_FRAMES];
    size_t count = strlen(script) / 2;
    for (size_t i = 0; i < count; i++) {
        char pose = script[2 * i + 1];
        vectors[i] = scoring(0.8f, vector_of(script[2 * i] - '0'), 100 + i);
        frames[i] = (CfProbe){vectors[i].values, NIR, .not_live = cf_turn_is_needed,
                              .test = CF_TEST_TURN, .is_night = true};
        frames[i].face.quality.yaw = pose == 'l' ? -30 : pose == 'r' ? 30 : 0;
        frames[i].face.from_eyes = pose == 'e';
    }
    return cf_probe_of_passage(model, frames, count, true);
}

START_TEST(by_night_the_matched_person_must_turn) {
    static const struct {
        const char *script;
        bool opens, is_not_live;
    } cases[] = {{"0f0l0r", true},        {"0f0r", true},          {"0f0f0f", false, true},
                 {"0l0l0l", false, true}, {"0l0e0e", false, true}, {"0f0f0f0f1l1r", false, true},
                 {"9f9l9r", false, false}};
    g_autoptr(CfModel) model = new_model();
    g_autofree Gallery *gallery = gallery_of(9);
    g_auto(CfProbe) passage = night_passage_of(cases[_i].script);
    g_auto(CfDecision) decision = {0};
    CfPolicy live = {0.01, .live = true, .top_k = 1};
    ck_assert(cf_identify(model, &live, &passage, &(CfGallery){search, read_one, gallery},
                          &decision, NULL));
    ck_assert(decision.match == cases[_i].opens && decision.is_not_live == cases[_i].is_not_live);
    ck_assert(cf_refusal(&live, &passage, &decision) ==
              (decision.match ? NULL : cf_turn_is_needed));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_match_is_a_chance_within_the_rate_and_a_score_past_the_threshold);
    tcase_add_test(tests, no_majority_lowers_what_a_person_needs);
    tcase_add_loop_test(tests, one_person_matches_under_any_number_of_names, 0, 4);
    tcase_add_test(tests, a_persons_templates_cost_nobody_else_anything);
    tcase_add_loop_test(tests, a_person_has_their_best_evidence_across_modalities, 0, 2);
    tcase_add_test(tests, a_doubt_yields_to_a_threshold_and_liveness_to_nothing);
    tcase_add_loop_test(tests, most_frames_of_a_passage_must_be_live_and_of_its_match, 0, 7);
    tcase_add_loop_test(tests, by_night_the_matched_person_must_turn, 0, 7);
}
