/* Usage: write_networks FOLDER
 * Writes as float32 ONNX the networks whose makers' files ONNX Runtime cannot read, or reads only
 * by unpacking their weights for every face. */
#include "core/runtime/base/file.h"
#include "core/runtime/feature/network_spec.h"
#include "core/runtime/network/formats/minifasnet.h"
#include "core/runtime/network/quantize.h"

#include <stdio.h>

static GBytes *embedder(const char *name, GError **error) {
    CfFeature feature;
    if (!cf_network_spec_read(name, &feature, error))
        return NULL;
    g_autoptr(CfLayers) layers = cf_network_spec_layers(&feature.network, error);
    return layers ? cf_layers_to_onnx(layers, NULL) : NULL;
}

static GBytes *liveness(const char *name, GError **error) {
    g_autofree char *path = cf_weights_find(name, error);
    g_autoptr(GBytes) checkpoint = path ? cf_file_read(path, 1 << 24, error) : NULL;
    return checkpoint ? cf_minifasnet_convert(checkpoint, error) : NULL;
}

/* Takes `onnx` over. */
static bool save(const char *folder, const char *name, GBytes *onnx, GError **error) {
    g_autoptr(GBytes) owned = onnx;
    g_autofree char *path = g_strdup_printf("%s/%s.onnx", folder, name);
    return owned && g_file_set_contents(path, g_bytes_get_data(owned, NULL),
                                        (gssize)g_bytes_get_size(owned), error);
}

int main(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    if (argc == 2 && save(argv[1], "retail", embedder("retail-0095", &error), &error) &&
        save(argv[1], "mobilefacenet", embedder("mobilefacenet", &error), &error) &&
        save(argv[1], "sface", embedder("sface", &error), &error) &&
        save(argv[1], "live-near", liveness("2.7_80x80_MiniFASNetV2.pth", &error), &error) &&
        save(argv[1], "live-wide", liveness("4_0_0_80x80_MiniFASNetV1SE.pth", &error), &error))
        return 0;
    fprintf(stderr, "%s\n", error ? error->message : "usage: write_networks FOLDER");
    return 1;
}
