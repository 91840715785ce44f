/* What a build --without-openvino has in the place of openvino.c. */
#include "core/runtime/network/network.h"

CfNetwork *cf_network_open(G_GNUC_UNUSED GBytes *graph, G_GNUC_UNUSED GBytes *weights,
                           G_GNUC_UNUSED const char *provider, GError **error) {
    return cf_fail_null(error, CF_ERROR_BAD_MODEL,
                        "this build has no OpenVINO: run `./setup build`, or configure "
                        "--with-openvino=DIR");
}

CfNetwork *cf_network_for_size(G_GNUC_UNUSED const CfNetwork *network, G_GNUC_UNUSED int width,
                               G_GNUC_UNUSED int height, G_GNUC_UNUSED GError **error) {
    g_assert_not_reached();
}

void cf_network_free(G_GNUC_UNUSED CfNetwork *network) {
}

bool cf_network_run(G_GNUC_UNUSED CfNetwork *network, G_GNUC_UNUSED const CfNetworkInput *input,
                    G_GNUC_UNUSED const CfImage *image,
                    G_GNUC_UNUSED const CfNetworkOutput *outputs, G_GNUC_UNUSED int output_count,
                    G_GNUC_UNUSED GError **error) {
    g_assert_not_reached();
}

bool cf_network_prefers_8_bits(G_GNUC_UNUSED const char *provider) {
    return false;
}
