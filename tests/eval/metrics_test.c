#include "core/trainer/eval/figure.h"
#include "tests/support/test.h"

#include <math.h>

/* People from ENROLLED on are strangers. */
enum { PEOPLE = 70, ENROLLED = 60, TEMPLATES = 100, PROBES = 140, MATED = 120, LENGTH = 12 };

typedef struct {
    CfMatrix templates, probes;
    int owners[TEMPLATES], people[PROBES];
    float scores[PROBES][ENROLLED]; /* by brute force */
} World;

static void draw_near(float *row, int person, GRand *noise) {
    g_autoptr(GRand) own = g_rand_new_with_seed(person);
    for (int i = 0; i < LENGTH; i++)
        row[i] = g_rand_double_range(own, -1, 1) + g_rand_double_range(noise, -0.7, 0.7);
    cf_normalize(row, LENGTH);
}

static void fill_world(World *world, int seed) {
    g_autoptr(GRand) noise = g_rand_new_with_seed(1000 + seed);
    world->templates = cf_matrix_new(TEMPLATES, LENGTH);
    world->probes = cf_matrix_new(PROBES, LENGTH);
    for (int t = 0; t < TEMPLATES; t++)
        draw_near(cf_matrix_row(&world->templates, t), world->owners[t] = 7 * t % ENROLLED, noise);
    for (int p = 0; p < PROBES; p++) {
        draw_near(cf_matrix_row(&world->probes, p), world->people[p] = p % PEOPLE, noise);
        for (int t = 0; t < TEMPLATES; t++) {
            float score = cf_dot(cf_matrix_row(&world->probes, p),
                                 cf_matrix_row(&world->templates, t), LENGTH);
            float *best = &world->scores[p][world->owners[t]];
            *best = t < ENROLLED ? score : fmaxf(*best, score);
        }
    }
}

static void clear_world(World *world) {
    cf_matrix_clear(&world->templates);
    cf_matrix_clear(&world->probes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(World, clear_world)

static CfMetrics *measure(const World *world, CfClassifier classifier) {
    CfLabelled gallery = {&world->templates, world->owners, NULL, 0};
    CfLabelled probes = {&world->probes, world->people, NULL, 0};
    g_autoptr(CfScores) scores = cf_scores_new(&gallery, &probes, classifier);
    return cf_metrics_of(scores);
}

static int impostors_reaching(const World *world, int probe, float score) {
    int count = 0;
    for (int person = 0; person < ENROLLED; person++)
        count += person != world->people[probe] && world->scores[probe][person] >= score - 1e-6F;
    return count;
}

typedef struct {
    double rank1, rank5, auc, verified, found;
} Expected;

static Expected by_brute_force(const World *world, double pairs) {
    Expected sums = {0};
    for (int p = 0; p < PROBES; p++) {
        if (world->people[p] >= ENROLLED)
            continue;
        float genuine = world->scores[p][world->people[p]];
        int before = impostors_reaching(world, p, genuine), above = 0, alarms = 0;
        for (int other = 0; other < PROBES; other++) {
            above += impostors_reaching(world, other, genuine);
            alarms += impostors_reaching(world, other, genuine) > 0;
        }
        sums.rank1 += before == 0;
        sums.rank5 += before < 5;
        sums.auc += 1 - above / pairs;
        sums.verified += above <= 0.01 * pairs;
        sums.found += before == 0 && alarms <= PROBES / 10;
    }
    return sums;
}

START_TEST(rates_equal_brute_force) {
    g_auto(World) world;
    fill_world(&world, _i);
    g_autoptr(CfMetrics) metrics = measure(&world, CF_CLASSIFIER_COSINE);
    ck_assert_uint_eq(metrics->impostor_count, PROBES * ENROLLED - MATED);
    Expected sums = by_brute_force(&world, metrics->impostor_count);
    ck_assert(sums.found > 0 && sums.rank1 < MATED);
    ck_assert_double_eq_tol(cf_metrics_rank(metrics, 1).value, sums.rank1 / MATED, 1e-9);
    ck_assert_double_eq_tol(cf_metrics_rank(metrics, 5).value, sums.rank5 / MATED, 1e-9);
    ck_assert_double_eq_tol(cf_metrics_auc(metrics).value, sums.auc / MATED, 1e-5);
    ck_assert_double_eq_tol(cf_metrics_verified(metrics, 0.01).value, sums.verified / MATED, 1e-9);
    ck_assert_double_eq_tol(cf_metrics_found(metrics, 0.1).value, sums.found / MATED, 1e-9);
}
END_TEST

START_TEST(thresholds_give_the_rates_asked_for) {
    g_auto(World) world;
    fill_world(&world, 0);
    g_autoptr(CfMetrics) metrics = measure(&world, CF_CLASSIFIER_COSINE);
    CfRate eer = cf_metrics_eer(metrics);
    double false_matches = 0, misses = 0;
    for (int p = 0; p < PROBES; p++) {
        false_matches += impostors_reaching(&world, p, eer.threshold);
        misses += world.people[p] < ENROLLED && world.scores[p][world.people[p]] < eer.threshold;
    }
    ck_assert_double_eq_tol(false_matches / metrics->impostor_count, eer.value, 0.001);
    ck_assert_double_eq_tol(misses / MATED, eer.value, 1.5 / MATED);
    double threshold = cf_metrics_found(metrics, 0.1).threshold, alarms = 0;
    for (int p = 0; p < PROBES; p++)
        alarms += metrics->outcomes[p].impostor_score > threshold;
    ck_assert_double_eq_tol(alarms / PROBES, 0.1, 1e-9);
    ck_assert(cf_metrics_verified(metrics, 0.001).supported);
    ck_assert(!cf_metrics_verified(metrics, 0.0001).supported);
    ck_assert(!cf_metrics_found(metrics, 0.01).supported);
}
END_TEST

/* Person 0 is right, 1's probe was refused, 2 was not enrolled, 3 ties with 4, and 5 is a
 * stranger. */
START_TEST(refusals_and_ties_are_misses_and_strangers_are_not) {
    CfMatrix templates = {4, 3, (float[]){1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1}};
    CfMatrix probes = {4, 3, (float[]){1, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0}};
    g_autoptr(CfMetrics) metrics =
        cf_metrics_new(&(CfLabelled){&templates, (int[]){0, 1, 3, 4}, (int[]){2}, 1},
                       &(CfLabelled){&probes, (int[]){0, 2, 3, 5}, (int[]){1}, 1});
    ck_assert_double_eq(cf_metrics_rank(metrics, 1).value, 0.25);
    ck_assert_double_eq(cf_metrics_rank(metrics, 100).value, 0.5);
    ck_assert_double_eq(cf_metrics_verified(metrics, 1).value, 0.5);
}
END_TEST

/* Wilson's interval for 81 of 263 runs from 0.2553 to 0.3662. */
START_TEST(the_interval_is_wilsons_and_copies_of_probes_do_not_narrow_it) {
    enum { COUNT = 263, HITS = 81 };
    int copies = _i;
    g_autoptr(CfMetrics) metrics = g_new0(CfMetrics, 1);
    metrics->person_count = COUNT;
    metrics->probe_count = COUNT * copies;
    metrics->outcomes = g_new0(CfOutcome, metrics->probe_count);
    for (int i = 0; i < COUNT * copies; i++)
        metrics->outcomes[i] =
            (CfOutcome){.person = i % COUNT, .mated = true, .rank = i % COUNT < HITS};
    ck_assert_double_eq_tol(cf_metrics_rank(metrics, 1).low, 0.2553, 1e-4);
    ck_assert_double_eq_tol(cf_metrics_rank(metrics, 1).high, 0.3662, 1e-4);
}
END_TEST

/* The probe lies between person 0's two templates, and nearer than either to person 1's. */
START_TEST(the_sparse_classifier_joins_a_subjects_templates) {
    CfMatrix templates = {3, 3, (float[]){1, 0, 0, 0, 1, 0, 0.55F, 0.55F, 0.6285F}};
    CfMatrix probe = {1, 3, (float[]){0.7071F, 0.7071F, 0}};
    CfLabelled gallery = {&templates, (int[]){0, 0, 1}, NULL, 0},
               probes = {&probe, (int[]){0}, NULL, 0};
    g_autoptr(CfMetrics) nearest = cf_metrics_new(&gallery, &probes);
    g_autoptr(CfScores) scores = cf_scores_new(&gallery, &probes, CF_CLASSIFIER_SPARSE);
    g_autoptr(CfMetrics) sparse = cf_metrics_of(scores);
    ck_assert_uint_eq(nearest->outcomes[0].rank, 2);
    ck_assert_uint_eq(sparse->outcomes[0].rank, 1);
}
END_TEST

START_TEST(an_estimate_has_the_mean_and_deviation_of_its_runs) {
    CfEstimate estimate = {0};
    for (int run = 1; run <= 3; run++)
        cf_estimate_add(&estimate, (CfRate){.supported = true, .value = run / 10.0});
    CfFigure figure = cf_figure(CF_FIGURE_VERIFIED, 0.001);
    g_autofree char *text = cf_estimate_text(&estimate, &figure, "+-");
    ck_assert_str_eq(text, "20.0 +-10.0");
    ck_assert_str_eq(figure.key, "verified_at_0.001");
    cf_estimate_add(&estimate, (CfRate){.supported = false});
    ck_assert(!estimate.mean.supported);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, rates_equal_brute_force, 0, 4);
    tcase_add_test(tests, thresholds_give_the_rates_asked_for);
    tcase_add_test(tests, refusals_and_ties_are_misses_and_strangers_are_not);
    tcase_add_loop_test(tests, the_interval_is_wilsons_and_copies_of_probes_do_not_narrow_it, 1, 4);
    tcase_add_test(tests, the_sparse_classifier_joins_a_subjects_templates);
    tcase_add_test(tests, an_estimate_has_the_mean_and_deviation_of_its_runs);
}
