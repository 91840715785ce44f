#include "core/runtime/feature/network_spec.h"

#include "core/runtime/base/file.h"
#include "core/runtime/network/quantize.h"
#include "core/runtime/network/sface.h"

#include <math.h>
#include <string.h>

#define RETAIL_0095_BIN_SHA256 "241229ca3d206321868d46ce74a3c0b06c49cea58db7dc70b2e842ff287545d1"
#define GROUP "network"
#define OWN_DESCRIPTION "embedding.conf"

enum { LARGEST_DESCRIPTION = 1 << 16 };

/* The makers put pixel centres at whole numbers, as descriptions do. */
static const struct {
    const char *name, *description;
} known_networks[] = {
    {"sface",
     "[network]\n"
     "file=face_recognition_sface_2021dec_int8bq.onnx\n"
     "sha256=" CF_SFACE_SHA256 "\n"
     "size=112\n"
     "outputs=128\n"
     "channels=rgb\n"
     "template=38.2946,51.6963,73.5318,51.5014,56.0252,71.7366,41.5493,92.3655,70.7299,92.2041\n"},
    {"retail-0095",
     "[network]\n"
     "file=face-reidentification-retail-0095.xml\n"
     "sha256=" CF_RETAIL_0095_SHA256 "\n"
     "bin_sha256=" RETAIL_0095_BIN_SHA256 "\n"
     "size=128\n"
     "outputs=256\n"
     "channels=bgr\n"
     "template=40.393,59.081,87.375,59.081,64.033,81.985,44.732,105.56,83.64,105.56\n"},
};

#include "core/runtime/network/ranges.inc"

/* The name of an IR's .bin, or NULL for ONNX. */
static char *bin_name(const CfNetworkSpec *spec) {
    int stem = (int)(strlen(spec->file) - strlen(".xml"));
    if (!g_str_has_suffix(spec->file, ".xml"))
        return NULL;
    return g_strdup_printf("%.*s.bin", stem, spec->file);
}

bool cf_network_spec_load(const CfNetworkSpec *spec, CfNetworkFiles *files, GError **error) {
    g_autofree char *bin = bin_name(spec);
    *files = (CfNetworkFiles){cf_weights_read(spec->file, spec->sha256, error)};
    if (files->graph && bin)
        files->weights = cf_weights_read(bin, spec->bin_sha256, error);
    return files->graph && (!bin || files->weights);
}

static bool is_sface(const CfNetworkSpec *spec) {
    return g_str_equal(spec->sha256, CF_SFACE_SHA256);
}

CfLayers *cf_network_spec_layers(const CfNetworkSpec *spec, GError **error) {
    g_auto(CfNetworkFiles) files;
    if (!cf_network_spec_load(spec, &files, error))
        return NULL;
    return is_sface(spec) ? cf_sface_layers(files.graph) : cf_layers_read(&files, error);
}

/* They hold only for the weights that they were measured on, fed with plain pixels. */
static const CfRange *measured_ranges(const CfNetworkSpec *spec) {
    for (int channel = 0; channel < 3; channel++)
        if (spec->input.mean[channel] != 0 || spec->input.scale[channel] != 1)
            return NULL;
    if (g_str_equal(spec->sha256, CF_RETAIL_0095_SHA256) &&
        g_str_equal(spec->bin_sha256, RETAIL_0095_BIN_SHA256))
        return retail_0095_ranges;
    return is_sface(spec) ? sface_ranges : NULL;
}

static GBytes *quantized(const CfNetworkSpec *spec, GError **error) {
    g_autoptr(CfLayers) layers = cf_network_spec_layers(spec, error);
    return layers ? cf_layers_to_onnx(layers, measured_ranges(spec)) : NULL;
}

CfNetwork *cf_network_spec_open(const CfNetworkSpec *spec, GBytes *tuned, const char *provider,
                                GError **error) {
    if (!tuned && measured_ranges(spec) && cf_network_prefers_8_bits(provider)) {
        g_autoptr(GBytes) onnx = quantized(spec, error);
        return onnx ? cf_network_open(onnx, NULL, provider, error) : NULL;
    }
    g_auto(CfNetworkFiles) files;
    if (!cf_network_spec_load(spec, &files, error))
        return NULL;
    if (tuned && (!files.weights || g_bytes_get_size(tuned) != g_bytes_get_size(files.weights)))
        return cf_fail_null(error, CF_ERROR_BAD_MODEL, "the model's tuned weights do not fit %s",
                            spec->file);
    return cf_network_open(files.graph, tuned ? tuned : files.weights, provider, error);
}

static bool read_text(GKeyFile *keys, const char *key, char *out, size_t size) {
    g_autofree char *text = g_key_file_get_string(keys, GROUP, key, NULL);
    return text && g_strlcpy(out, g_strstrip(text), size) < size;
}

/* Fills `count` numbers from a list of that many, or from a single one. */
static bool read_numbers(GKeyFile *keys, const char *key, float *out, size_t count) {
    size_t found = 0;
    g_auto(GStrv) values = g_key_file_get_string_list(keys, GROUP, key, &found, NULL);
    if (found != 1 && found != count)
        return false;
    for (size_t i = 0; i < count; i++) {
        char *text = g_strstrip(values[i % found]), *end = NULL;
        out[i] = (float)g_ascii_strtod(text, &end);
        if (end == text || *end || !isfinite(out[i]))
            return false;
    }
    return true;
}

static bool read_optional_numbers(GKeyFile *keys, const char *key, float out[3]) {
    return !g_key_file_has_key(keys, GROUP, key, NULL) || read_numbers(keys, key, out, 3);
}

static bool read_template(GKeyFile *keys, CfCrop *crop) {
    float values[2 * CF_LANDMARKS];
    crop->point_count = read_numbers(keys, "template", values, 4) ? 2 : CF_LANDMARKS;
    if (!read_numbers(keys, "template", values, 2 * crop->point_count))
        return false;
    for (int i = 0; i < crop->point_count; i++)
        crop->points[i] = (CfPoint){values[2 * i] + 0.5f, values[2 * i + 1] + 0.5f};
    return true;
}

/* What is wrong with the description, or NULL. */
static const char *read_fields(GKeyFile *keys, CfFeature *feature) {
    CfNetworkSpec *spec = &feature->network;
    char channels[4];
    feature->crop.width = feature->crop.height = g_key_file_get_integer(keys, GROUP, "size", NULL);
    spec->outputs = g_key_file_get_integer(keys, GROUP, "outputs", NULL);
    if (!read_text(keys, "file", spec->file, sizeof spec->file))
        return "'file' must name an ONNX file, or the .xml of an OpenVINO IR, in the weights "
               "folder";
    if (feature->crop.width <= 0)
        return "'size' must be the side of the input in pixels";
    if (spec->outputs <= 0)
        return "'outputs' must be the length of the embedding";
    if (!read_text(keys, "channels", channels, sizeof channels) ||
        (g_ascii_strcasecmp(channels, "rgb") != 0 && g_ascii_strcasecmp(channels, "bgr") != 0))
        return "'channels' must be rgb or bgr";
    spec->input = (CfNetworkInput){.bgr = g_ascii_tolower(*channels) == 'b', .scale = {1, 1, 1}};
    if (!read_optional_numbers(keys, "mean", spec->input.mean) ||
        !read_optional_numbers(keys, "scale", spec->input.scale))
        return "'mean' and 'scale' must each be one number or three";
    if (!read_template(keys, &feature->crop))
        return "'template' must be x,y in pixels for the two eyes or for five landmarks";
    return NULL;
}

static bool check_keys(GKeyFile *keys, GError **error) {
    static const char *const known[] = {"file",     "sha256", "bin_sha256", "size",     "outputs",
                                        "channels", "mean",   "scale",      "template", NULL};
    g_auto(GStrv) names = g_key_file_get_keys(keys, GROUP, NULL, NULL);
    if (!names)
        return cf_fail(error, CF_ERROR_INVALID, "the [" GROUP "] section is missing");
    for (char **name = names; *name; name++)
        if (!g_strv_contains(known, *name))
            return cf_fail(error, CF_ERROR_INVALID, "unknown setting '%s'", *name);
    return true;
}

static bool pin(GKeyFile *keys, const char *key, const char *file, char sha256[CF_SHA256_SIZE],
                GError **error) {
    return read_text(keys, key, sha256, CF_SHA256_SIZE) || cf_weights_hash(file, sha256, error);
}

static bool parse(const char *text, size_t size, CfFeature *feature, GError **error) {
    g_autoptr(GKeyFile) keys = g_key_file_new();
    g_autoptr(GError) cause = NULL;
    g_key_file_set_list_separator(keys, ',');
    size_t mark = g_str_has_prefix(text, "\uFEFF") ? 3 : 0;
    if (!g_key_file_load_from_data(keys, text + mark, size - mark, G_KEY_FILE_NONE, &cause))
        return cf_fail(error, CF_ERROR_INVALID, "%s", cause->message);
    if (!check_keys(keys, error))
        return false;
    *feature = (CfFeature){.kind = CF_FEATURE_NETWORK};
    const char *fault = read_fields(keys, feature);
    if (fault)
        return cf_fail(error, CF_ERROR_INVALID, "%s", fault);
    CfNetworkSpec *spec = &feature->network;
    g_autofree char *bin = bin_name(spec);
    return cf_feature_check(feature, error) &&
           pin(keys, "sha256", spec->file, spec->sha256, error) &&
           (!bin || pin(keys, "bin_sha256", bin, spec->bin_sha256, error));
}

static bool read_file(const char *path, CfFeature *feature, GError **error) {
    g_autoptr(GBytes) bytes = cf_file_read(path, LARGEST_DESCRIPTION, error);
    if (!bytes)
        return false;
    if (parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), feature, error))
        return true;
    g_prefix_error(error, "%s: ", path);
    return false;
}

bool cf_network_is_chosen(const char *name) {
    g_autofree char *own = cf_weights_find(OWN_DESCRIPTION, NULL);
    return name || own;
}

bool cf_network_spec_read(const char *name, CfFeature *feature, GError **error) {
    g_autofree char *own = name ? NULL : cf_weights_find(OWN_DESCRIPTION, NULL);
    const char *chosen = name ? name : own ? own : known_networks[0].name;
    for (size_t i = 0; i < G_N_ELEMENTS(known_networks); i++) {
        const char *description = known_networks[i].description;
        if (g_ascii_strcasecmp(chosen, known_networks[i].name) == 0)
            return parse(description, strlen(description), feature, error);
    }
    return read_file(chosen, feature, error);
}
