/* Times training from features, and prints the seconds for learning_rows.py.
 *
 * Usage: time_learn FEATURES BANDS ROWS_A_PERSON METHOD [SETTING...]
 *
 * FEATURES holds float32 rows, person by person. With BANDS 0 they alternate between two
 * modalities. The method "lasso" is RTPP's graph alone, and its setting is the penalty. */
#include "core/runtime/base/file.h"
#include "core/runtime/base/memory.h"
#include "core/trainer/learn/graph.h"
#include "core/trainer/learn/train.h"

#include <stdio.h>
#include <stdlib.h>

static CfSamples label(GBytes *bytes, const CfRecipe *recipe, size_t rows_a_person) {
    size_t columns = cf_recipe_length(recipe), size = g_bytes_get_size(bytes);
    CfSamples samples = cf_samples_new(size / sizeof(float) / columns, columns);
    memcpy(samples.features.values, g_bytes_get_data(bytes, NULL), size);
    samples.subject_count = (int)(samples.features.rows / rows_a_person);
    samples.modality_count = recipe->band_count ? 1 : 2;
    for (int m = 0; m < samples.modality_count; m++)
        g_snprintf(samples.modality_names[m], CF_NAME_SIZE, "kind-%d", m);
    for (size_t row = 0; row < samples.features.rows; row++) {
        samples.subjects[row] = (int)(row / rows_a_person);
        samples.modalities[row] = (int)(row % samples.modality_count);
    }
    return samples;
}

static bool run(char **arguments, GError **error) {
    bool lasso = g_str_equal(arguments[3], "lasso");
    CfTrainOptions options = {.method = lasso ? "rtpp" : arguments[3],
                              .settings = lasso ? NULL : (const char *const *)arguments + 4};
    CfRecipe recipe;
    g_autoptr(GBytes) bytes = cf_file_read(arguments[0], G_MAXINT, error);
    if (!bytes || !cf_train_recipe(&options, (const char *[]){"photo", "nir"},
                                   strtol(arguments[1], NULL, 10) ? 2 : 0, &recipe, error))
        return false;
    g_auto(CfSamples) samples = label(bytes, &recipe, strtoul(arguments[2], NULL, 10));

    gint64 start = g_get_monotonic_time();
    g_autoptr(CfGraph) graph =
        lasso ? cf_graph_of_lasso(&samples.features, strtod(arguments[4], NULL), NULL, error)
              : NULL;
    g_autoptr(CfModel) model = lasso ? NULL : cf_train(&samples, &recipe, &options, error);
    printf("%f\n", (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC);
    return graph || model;
}

int main(int count, char **arguments) {
    g_autoptr(GError) error = NULL;
    cf_reuse_freed_memory(); /* as crossface does */
    if (count > 4 && run(arguments + 1, &error))
        return 0;
    fprintf(stderr, "time_learn: %s\n", error ? error->message : "too few arguments");
    return 1;
}
