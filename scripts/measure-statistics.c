/* Usage: measure-statistics PAIRS... -- PHOTOS...
 *
 * Prints core/runtime/model/statistics.inc, measured as `crossface calibrate` measures a user's
 * network: means and style directions on the first manifests, and drift on the others. */
#include "core/runtime/linalg/algebra.h"
#include "core/runtime/model/built_in.h"
#include "core/trainer/calibrate/recalibration.h"
#include "core/trainer/calibrate/statistics.h"
#include "core/trainer/data/features.h"
#include "core/trainer/data/source.h"

#include <stdio.h>

enum { LINE_WIDTH = 100 };

/* The samples borrow their paths from `dataset`. */
static bool read_samples(const CfModel *model, char **paths, CfDataset *dataset, CfSamples *samples,
                         GError **error) {
    for (; *paths && !g_str_equal(*paths, "--"); paths++) {
        CfManifest *manifest = cf_manifest_open(*paths, "photo", error);
        if (!manifest || !cf_dataset_add(dataset, manifest, 0, error))
            return false;
    }
    g_auto(CfFeatures) features = {.recipe = model->recipe};
    if (!cf_features_measure(dataset, &features, 1, "cpu", NULL, error))
        return false;
    *samples = cf_features_take_samples(&features, dataset);
    return cf_samples_renumber(model, samples, error);
}

static void print_values(const CfMatrix *rows) {
    int column = 0;
    for (size_t i = 0; i < rows->rows * rows->columns; i++) {
        column += printf("%ld,", lroundf(CF_STATISTICS_UNIT * rows->values[i]));
        if (column > LINE_WIDTH - 7 || (i + 1) % rows->columns == 0) {
            putchar('\n');
            column = 0;
        }
    }
}

static void print_entry(const CfFeature *block, const char *kind, const CfMatrix *rows,
                        const CfMatrix *more) {
    printf("{\"%s\", \"%s\", %zu, (const int16_t[]){\n", cf_built_in_block_name(block), kind,
           rows->rows + more->rows);
    print_values(rows);
    print_values(more);
    puts("}},");
}

static void print_block(const CfModel *model, int b, const CfMatrix *drift) {
    const CfFeature *block = &model->recipe.blocks[b];
    for (int m = 0; m < model->modality_count; m++) {
        const CfProjection *projection = &model->modalities[m].parts[b].projection;
        print_entry(block, model->modalities[m].name, &projection->mean, &projection->style);
    }
    const CfPart *part = &model->modalities[cf_model_gallery_modality(model)].parts[b];
    g_auto(CfMatrix) own = cf_matrix_columns(drift, part->offset, part->projection.inputs);
    cf_matrix_scale_columns(&own, 0, own.columns, 1 / part->weight);
    if (block->kind == CF_FEATURE_NETWORK)
        print_entry(block, "drift", &own, &(CfMatrix){0});
}

static bool print_statistics(char **pair_paths, char **photo_paths, GError **error) {
    g_autoptr(CfModel) model = cf_built_in_model("built-in", error);
    g_autoptr(CfDataset) pair_set = cf_dataset_new((CfBands){0});
    g_autoptr(CfDataset) photo_set = cf_dataset_new((CfBands){0});
    g_auto(CfSamples) pairs = {0};
    g_auto(CfSamples) photos = {0};
    g_auto(CfMatrix) drift = {0};
    bool wanted[CF_MAX_BLOCKS];
    memset(wanted, true, sizeof wanted);
    if (!model || !read_samples(model, pair_paths, pair_set, &pairs, error) ||
        !read_samples(model, photo_paths, photo_set, &photos, error) ||
        !cf_measure_blocks(model, wanted, &pairs, error) ||
        !cf_measure_drift(model, &photos, "cpu", NULL, &drift, error))
        return false;
    puts("/* Made by scripts/measure-statistics.c; CONTRIBUTING.md has the command and the sets. "
         "*/");
    for (int b = 0; b < model->recipe.block_count; b++)
        print_block(model, b, &drift);
    return true;
}

int main(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    int divider = 1;
    while (divider < argc && !g_str_equal(argv[divider], "--"))
        divider++;
    if (divider > 1 && divider + 1 < argc && print_statistics(argv + 1, argv + divider + 1, &error))
        return 0;
    fprintf(stderr, "%s\n",
            error ? error->message : "usage: measure-statistics PAIRS... -- PHOTOS...");
    return 1;
}
