/* Prints core/runtime/network/ranges.inc: for each layer of the built-in networks that runs in 8
 * bits, the range of its input that gives the least squared error on the manifests' faces. A wider
 * range has coarser steps, and a narrower one clips. */
#include "core/runtime/face/finder.h"
#include "core/runtime/feature/network_spec.h"
#include "core/runtime/network/quantize.h"
#include "core/trainer/data/source.h"

#include <math.h>
#include <stdio.h>

enum { FACES_PER_SET = 70, OCTAVE = 16, BINS = 24 * OCTAVE, PER_LINE = 4 };

/* Rounding errors cancel in the next layer's sums, and clipping errors, which have one sign and
 * come in patches, do not. */
static const double CLIPPING_COST = 30;

/* Counts of the values below and above 0, by the logarithm of their size. */
typedef struct {
    double counts[2][BINS], total;
} Histogram;

static float bin_size(int bin) {
    return exp2f((bin - BINS / 2.f) / OCTAVE);
}

static void count_values(Histogram *histogram, const float *values, size_t count) {
    for (size_t i = 0; i < count; i++, histogram->total++) {
        float bin = roundf(OCTAVE * log2f(fabsf(values[i]))) + BINS / 2.f;
        histogram->counts[values[i] > 0][(int)CLAMP(bin, 0, BINS - 1)]++;
    }
}

static double clipping_error(const double *counts, int limit) {
    double error = 0;
    for (int bin = limit + 1; bin < BINS; bin++)
        error += counts[bin] * pow(bin_size(bin) - bin_size(limit), 2);
    return CLIPPING_COST * error;
}

static CfRange best_range(const Histogram *histogram) {
    double clipped[2][BINS], least = INFINITY;
    for (int i = 0; i < 2 * BINS; i++)
        clipped[i % 2][i / 2] = clipping_error(histogram->counts[i % 2], i / 2);
    CfRange best = {0};
    for (int low = 0; low < BINS; low++)
        for (int high = 0; high < BINS; high++) {
            double step = (bin_size(low) + bin_size(high)) / 255;
            double error = histogram->total * step * step / 12 + clipped[0][low] + clipped[1][high];
            if (error < least) {
                least = error;
                best = (CfRange){-bin_size(low), bin_size(high)};
            }
        }
    return best;
}

/* Runs the network as far as the layer's input. */
static bool print_range(CfLayers head, const CfLayer *layer, const CfFeature *feature,
                        const GArray *faces, GError **error) {
    head.count = layer->input + 1;
    g_autoptr(GBytes) onnx = cf_layers_to_onnx(&head, NULL);
    g_autoptr(CfNetwork) network = cf_network_open(onnx, NULL, "cpu", error);
    size_t count = cf_layer_size(&head.layers[layer->input]);
    g_autofree float *values = g_new(float, count);
    Histogram histogram = {0};
    for (guint i = 0; i < faces->len; i++) {
        if (!network ||
            !cf_network_embed(network, &feature->network.input,
                              &g_array_index(faces, CfAligned, i).image, values, count, error))
            return false;
        count_values(&histogram, values, count);
    }
    CfRange range = best_range(&histogram);
    printf("{%.4g, %.4g},", range.low, range.high);
    return true;
}

/* Pictures that cannot be read or show no face are passed over. */
static bool add_faces(const char *path, const CfFeature *feature, GArray *faces, GError **error) {
    g_autoptr(CfManifest) manifest = cf_manifest_open(path, "photo", error);
    g_autoptr(CfFinder) finder =
        manifest ? cf_finder_open(CF_DETECTOR_YUNET, CF_PREPROCESSING, "cpu", error) : NULL;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; finder && i < FACES_PER_SET; i++) {
        const CfManifestEntry *entry =
            cf_manifest_entry(manifest, g_rand_int_range(random, 0, (int)manifest->entries->len));
        g_autoptr(CfPicture) picture = cf_picture_read(entry->path, NULL);
        g_auto(CfFaceView) view = {0};
        CfAligned aligned;
        if (picture && cf_finder_find_one(finder, picture, true, &view, NULL) &&
            cf_feature_align(feature, view.picture, &view.face, &aligned, NULL))
            g_array_append_val(faces, aligned);
    }
    return finder != NULL;
}

static bool print_ranges(const char *name, const char *array, char **manifests, GError **error) {
    CfFeature feature;
    g_autoptr(GArray) faces = g_array_new(false, false, sizeof(CfAligned));
    g_array_set_clear_func(faces, (GDestroyNotify)cf_aligned_clear);
    if (!cf_network_spec_read(name, &feature, error))
        return false;
    for (; *manifests; manifests++)
        if (!add_faces(*manifests, &feature, faces, error))
            return false;
    g_autoptr(CfLayers) network = cf_network_spec_layers(&feature.network, error);
    if (!network)
        return false;
    printf("static const CfRange %s[] = {", array);
    for (int i = 0, printed = 0; i < network->count; i++) {
        if (!cf_layer_is_quantized(network, &network->layers[i]))
            continue;
        printf(printed++ % PER_LINE ? " " : "\n    ");
        if (!print_range(*network, &network->layers[i], &feature, faces, error))
            return false;
    }
    puts("\n};");
    return true;
}

int main(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    puts("/* Made by scripts/measure-ranges.c; CONTRIBUTING.md has the command and the sets. */");
    if (argc > 1 && print_ranges("retail-0095", "retail_0095_ranges", argv + 1, &error) &&
        print_ranges("mobilefacenet", "mobilefacenet_ranges", argv + 1, &error) &&
        print_ranges("sface", "sface_ranges", argv + 1, &error))
        return 0;
    fprintf(stderr, "%s\n", error ? error->message : "usage: measure-ranges MANIFEST...");
    return 1;
}
