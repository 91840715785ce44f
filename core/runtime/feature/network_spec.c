#include "core/runtime/feature/network_spec.h"

#include "core/runtime/base/file.h"
#include "core/runtime/linalg/matrix.h"
#include "core/runtime/network/formats/readers.h"
#include "core/runtime/network/quantize.h"

#include <math.h>
#include <string.h>

#define GROUP "network"
#define OWN_DESCRIPTION "embedding.conf"

enum { LARGEST_DESCRIPTION = 1 << 16 };

#include "core/runtime/network/ranges.inc"

/* The makers put pixel centres at whole numbers, as descriptions do. */
#define ARCFACE_CROP                                                                               \
    "size=112\nchannels=rgb\n"                                                                     \
    "template=38.2946,51.6963,73.5318,51.5014,56.0252,71.7366,41.5493,92.3655,70.7299,92.2041\n"

typedef struct {
    const char *name, *description;
    const CfRange *ranges;
    CfLayers *(*read)(GBytes *file); /* NULL for an IR */
    bool is_foreign;                 /* OpenVINO cannot read the file */
} KnownNetwork;

static const KnownNetwork known_networks[] = {
    {"retail-0095",
     "[network]\n"
     "file=face-reidentification-retail-0095.xml\n"
     "sha256=ce53d2c9c08c0bd1c1660fb8a5b6d0e3e4ec19eb92f1036d2d83a85e83082dce\n"
     "bin_sha256=241229ca3d206321868d46ce74a3c0b06c49cea58db7dc70b2e842ff287545d1\n"
     "outputs=256\nsize=128\nchannels=bgr\n"
     "template=40.393,59.081,87.375,59.081,64.033,81.985,44.732,105.56,83.64,105.56\n",
     retail_0095_ranges},
    {"mobilefacenet",
     "[network]\n"
     "file=human_face_feat_mbf_s8_v1.espdl\n"
     "sha256=0cd2629f7111b821f419531d0d3ff33d81018391fa57039acd1022a4531cfd48\n"
     "outputs=512\n" ARCFACE_CROP,
     mobilefacenet_ranges, cf_espdl_layers, true},
    {"sface",
     "[network]\n"
     "file=face_recognition_sface_2021dec_int8bq.onnx\n"
     "sha256=fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee\n"
     "outputs=128\n" ARCFACE_CROP,
     sface_ranges, cf_sface_layers},
};

static bool parse(const char *text, size_t size, CfFeature *feature, GError **error);

static CfFeature feature_of(const KnownNetwork *known) {
    CfFeature feature = {0};
    parse(known->description, strlen(known->description), &feature, NULL);
    return feature;
}

/* The one with these very files, whatever they are called. */
static const KnownNetwork *find_known(const CfNetworkSpec *spec) {
    for (size_t i = 0; i < G_N_ELEMENTS(known_networks); i++) {
        CfFeature known = feature_of(&known_networks[i]);
        if (g_str_equal(spec->sha256, known.network.sha256) &&
            g_str_equal(spec->bin_sha256, known.network.bin_sha256))
            return &known_networks[i];
    }
    return NULL;
}

const char *cf_network_spec_name(const CfNetworkSpec *spec) {
    const KnownNetwork *known = find_known(spec);
    for (int channel = 0; channel < 3; channel++)
        if (spec->input.mean[channel] != 0 || spec->input.scale[channel] != 1)
            return NULL;
    return known ? known->name : NULL;
}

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

CfLayers *cf_network_spec_layers(const CfNetworkSpec *spec, GError **error) {
    const KnownNetwork *known = find_known(spec);
    g_auto(CfNetworkFiles) files;
    if (!cf_network_spec_load(spec, &files, error))
        return NULL;
    return known && known->read ? known->read(files.graph) : cf_ir_layers(&files, error);
}

static CfNetwork *open_layers(const CfLayers *layers, const CfRange *ranges, const char *provider,
                              GError **error) {
    g_autoptr(GBytes) onnx = layers ? cf_layers_to_onnx(layers, ranges) : NULL;
    return onnx ? cf_network_open(onnx, NULL, provider, error) : NULL;
}

CfNetwork *cf_network_spec_open(const CfNetworkSpec *spec, const char *provider, GError **error) {
    const KnownNetwork *known = find_known(spec);
    bool in_8_bits = known && cf_network_spec_name(spec) && cf_network_prefers_8_bits(provider);
    if (in_8_bits || (known && known->is_foreign)) {
        g_autoptr(CfLayers) layers = cf_network_spec_layers(spec, error);
        return open_layers(layers, in_8_bits ? known->ranges : NULL, provider, error);
    }
    g_auto(CfNetworkFiles) files;
    return cf_network_spec_load(spec, &files, error)
               ? cf_network_open(files.graph, files.weights, provider, error)
               : NULL;
}

static CfNetwork *refuse_tuned(const CfNetworkSpec *spec, const char *fault, GError **error) {
    return cf_fail_null(error, CF_ERROR_BAD_MODEL, "the model's tuned weights for %s %s",
                        spec->file, fault);
}

CfNetwork *cf_network_spec_open_tuned(const CfNetworkSpec *spec, GBytes *parameters,
                                      const char *provider, GError **error) {
    g_autoptr(CfLayers) layers = cf_network_spec_layers(spec, error);
    size_t size = g_bytes_get_size(parameters);
    if (!layers)
        return NULL;
    if (size > layers->parameter_count * sizeof(float))
        return refuse_tuned(spec, "do not fit it", error);
    memcpy(layers->parameters, g_bytes_get_data(parameters, NULL), size);
    return open_layers(layers, NULL, provider, error);
}

CfNetwork *cf_network_spec_open_bin(const CfNetworkSpec *spec, GBytes *bin, const char *provider,
                                    GError **error) {
    g_auto(CfNetworkFiles) files;
    if (!cf_network_spec_load(spec, &files, error))
        return NULL;
    if (!files.weights || g_bytes_get_size(bin) != g_bytes_get_size(files.weights))
        return refuse_tuned(spec, "do not fit it", error);
    g_autoptr(CfLayers) layers = cf_ir_layers(&(CfNetworkFiles){files.graph, bin}, NULL);
    if (layers && !cf_all_finite(layers->parameters, layers->parameter_count))
        return refuse_tuned(spec, "are not finite", error);
    return cf_network_open(files.graph, bin, provider, error);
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

char *cf_network_choice(const char *chosen) {
    return chosen ? g_strdup(chosen) : cf_weights_find(OWN_DESCRIPTION, NULL);
}

bool cf_network_spec_read(const char *name, CfFeature *feature, GError **error) {
    g_autofree char *choice = cf_network_choice(name);
    for (size_t i = 0; i < G_N_ELEMENTS(known_networks); i++)
        if (g_ascii_strcasecmp(choice ? choice : "sface", known_networks[i].name) == 0) {
            *feature = feature_of(&known_networks[i]);
            return true;
        }
    return read_file(choice, feature, error);
}
