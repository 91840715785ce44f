/* Simulates the built-in model's photo searches in galleries larger than any test set, from what
 * `crossface eval --scores` wrote, on standard input.
 *
 * Each probe's impostor scores are standardised, and all are pooled. Their top thousandth gives an
 * exponential tail, from which a gallery of any size is taken to be drawn. Thresholds are the real
 * rule's on each probe's real scores, less the drift, which scores do not show. */
#include "core/runtime/model/built_in.h"
#include "core/runtime/recogniser/decision.h"

#include <stdio.h>

enum { COHORT = 512 };

static const double RATE = 0.01, TAIL = 0.001;

typedef struct {
    GArray *impostors; /* of float */
    float genuine;
    double mean, deviation; /* of atanh(impostors) */
} Probe;

/* A row ends in `mated,score`, and its third field names the probe. */
static GArray *read_probes(void) {
    GArray *probes = g_array_new(false, true, sizeof(Probe));
    g_autofree char *current = NULL;
    for (char line[4096]; fgets(line, sizeof line, stdin);) {
        g_auto(GStrv) fields = g_strsplit(line, ",", -1);
        unsigned count = g_strv_length(fields);
        if (count < 7 || !g_ascii_isdigit(*fields[count - 2]))
            continue;
        if (g_strcmp0(current, fields[2]) != 0) {
            g_free(current);
            current = g_strdup(fields[2]);
            Probe probe = {g_array_new(false, false, sizeof(float)), -1};
            g_array_append_val(probes, probe);
        }
        Probe *probe = &g_array_index(probes, Probe, probes->len - 1);
        float score = (float)g_ascii_strtod(fields[count - 1], NULL);
        if (*fields[count - 2] == '1')
            probe->genuine = score;
        else
            g_array_append_val(probe->impostors, score);
    }
    return probes;
}

static void standardise(Probe *probe, GArray *pool) {
    const float *scores = &g_array_index(probe->impostors, float, 0);
    unsigned count = probe->impostors->len;
    double squares = 0;
    for (unsigned i = 0; i < count; i++)
        probe->mean += cf_fisher_z(scores[i]) / (double)count;
    for (unsigned i = 0; i < count; i++)
        squares += pow(cf_fisher_z(scores[i]) - probe->mean, 2);
    probe->deviation = sqrt(squares / count);
    for (unsigned i = 0; i < count; i++)
        g_array_append_vals(pool,
                            &(float){(cf_fisher_z(scores[i]) - probe->mean) / probe->deviation}, 1);
}

typedef struct {
    double start, mean_excess;
} Tail;

static Tail fit_tail(GArray *pool) {
    float *values = &g_array_index(pool, float, 0);
    Tail tail = {cf_score_exceeded_by(values, pool->len, TAIL), 0};
    for (unsigned i = 0; i < pool->len; i++)
        tail.mean_excess += fmax(values[i] - tail.start, 0) / (TAIL * pool->len);
    return tail;
}

static double threshold_for(const CfModel *model, const Probe *probe, size_t size) {
    CfCohortScore scores[COHORT];
    CfCohort cohort = {scores, MIN(probe->impostors->len, COHORT)};
    for (size_t i = 0; i < cohort.count; i++)
        scores[i] = (CfCohortScore){g_array_index(probe->impostors, float, i), 0, true};
    CfImpostors impostors = cf_impostors_of(model, 0, (CfDrift){0}, cohort, size);
    return cf_threshold(&impostors, &(CfComparison){0}, RATE).score;
}

static double alarm_chance(const Probe *probe, Tail tail, double threshold, size_t size) {
    double excess = (atanh(threshold) - probe->mean) / probe->deviation - tail.start;
    return -expm1(-(double)size * TAIL * exp(-excess / tail.mean_excess));
}

static void print_row(const CfModel *model, const GArray *probes, Tail tail, size_t size) {
    double thresholds = 0, found = 0, alarms = 0, heavier = 0, count = probes->len;
    for (unsigned i = 0; i < probes->len; i++) {
        const Probe *probe = &g_array_index(probes, Probe, i);
        double threshold = threshold_for(model, probe, size);
        thresholds += threshold;
        found += probe->genuine >= threshold;
        alarms += alarm_chance(probe, tail, threshold, size);
        heavier += alarm_chance(probe, (Tail){tail.start, 1.1 * tail.mean_excess}, threshold, size);
    }
    printf("| %zu | %.2f | %.0f | %.1f | %.1f |\n", size, thresholds / count, 100 * found / count,
           100 * alarms / count, 100 * heavier / count);
}

int main(void) {
    g_autoptr(CfModel) model = cf_built_in_model(NULL, NULL);
    g_autoptr(GArray) probes = read_probes();
    g_autoptr(GArray) pool = g_array_new(false, false, sizeof(float));
    for (unsigned i = 0; i < probes->len; i++)
        standardise(&g_array_index(probes, Probe, i), pool);
    if (!model || pool->len * TAIL < 100) {
        fputs("usage: simulate-galleries < SCORES.csv, with 100,000 pairs or more\n", stderr);
        return 1;
    }
    Tail tail = fit_tail(pool);
    printf("%u pairs; tenfold rarer every %.2f deviations\n", pool->len, tail.mean_excess * G_LN10);
    puts("| Templates | Threshold | Found | Strangers | With a tail 10% heavier |");
    for (size_t size = 1000; size <= 1000000; size *= 10)
        print_row(model, probes, tail, size);
    return 0;
}
