/* Times a network in ONNX Runtime and by the automatic choice.
 * Usage: time_network FILE WIDTH HEIGHT VALUES, the last being the size of its first output. */
#include "core/base/file.h"
#include "core/network/network.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { RUNS = 300 };

static bool report(GBytes *onnx, const char *provider, const CfImage *image, size_t count,
                   GError **error) {
    static const CfNetworkInput input = {.scale = {1, 1, 1}};
    g_autoptr(CfNetwork) network = cf_network_open(onnx, provider, error);
    g_autofree float *values = g_new(float, count);
    double best = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        gint64 start = g_get_monotonic_time();
        if (!network || !cf_network_embed(network, &input, image, values, count, error))
            return false;
        best = fmin(best, g_get_monotonic_time() - start);
    }
    printf("%s (%s): %.2f ms\n", provider,
           cf_network_is_fused(network) ? "fused kernels" : "ONNX Runtime", best / 1000);
    return true;
}

int main(int argc, char **argv) {
    if (argc != 5) {
        fputs("usage: time_network FILE WIDTH HEIGHT VALUES\n", stderr);
        return EXIT_FAILURE;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) onnx = cf_file_read(argv[1], G_MAXINT, &error);
    g_auto(CfImage) image = cf_image_new(atoi(argv[2]), atoi(argv[3]), 3);
    memset(image.pixels, 128, (size_t)image.width * image.height * 3);
    size_t count = atoi(argv[4]);
    if (onnx && report(onnx, "cpu", &image, count, &error) &&
        report(onnx, "auto", &image, count, &error))
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", error->message);
    return EXIT_FAILURE;
}
