/* Prints core/runtime/model/means.inc: each built-in modality's mean features over the manifests
 * given. A set counts by the root of its size, so that one large set's style does not decide alone.
 */
#include "core/runtime/model/built_in.h"
#include "core/trainer/data/features.h"
#include "core/trainer/data/source.h"

#include <math.h>
#include <stdio.h>

enum { PER_LINE = 16 };

static bool add_set(const char *path, const CfModel *model, CfMatrix *sums, float *shares,
                    GError **error) {
    CfManifest *manifest = cf_manifest_open(path, "photo", error);
    g_autoptr(CfDataset) dataset = cf_dataset_new((CfBands){0});
    g_auto(CfFeatures) features = {.recipe = model->recipe};
    if (!manifest || !cf_dataset_add(dataset, manifest, 0, error) ||
        !cf_features_measure(dataset, &features, 1, "cpu", NULL, error))
        return false;
    g_auto(CfSamples) samples = cf_features_take_samples(&features, dataset);
    for (size_t row = 0; row < samples.features.rows; row++) {
        int own = samples.modalities[row];
        int modality = cf_model_modality(model, samples.modality_names[own], error);
        if (modality < 0)
            return false;
        float share = 1 / sqrtf((float)cf_samples_in_modality(&samples, own));
        cf_add_scaled(cf_matrix_row(sums, modality), share, cf_matrix_row(&samples.features, row),
                      sums->columns);
        shares[modality] += share;
    }
    return true;
}

static void print_mean(const char *name, const float *sum, size_t count, float share) {
    printf("/* %s */\n{", name);
    for (size_t i = 0; i < count; i++)
        printf("%s%ld,", i % PER_LINE ? " " : "\n",
               share > 0 ? lroundf(CF_MEAN_UNIT * sum[i] / share) : 0);
    puts("\n},");
}

static bool print_means(char **manifests, GError **error) {
    g_autoptr(CfModel) model = cf_built_in_model(NULL, error);
    if (!model)
        return false;
    g_auto(CfMatrix) sums = cf_matrix_new(model->modality_count, model->dimension);
    float shares[CF_MAX_MODALITIES] = {0};
    for (; *manifests; manifests++)
        if (!add_set(*manifests, model, &sums, shares, error))
            return false;
    puts("/* Made by scripts/measure-means.c; CONTRIBUTING.md has the command and the sets. */");
    for (int m = 0; m < model->modality_count; m++)
        print_mean(model->modalities[m].name, cf_matrix_row(&sums, m), sums.columns, shares[m]);
    return true;
}

int main(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    if (argc > 1 && print_means(argv + 1, &error))
        return 0;
    fprintf(stderr, "%s\n", error ? error->message : "usage: measure-means MANIFEST...");
    return 1;
}
