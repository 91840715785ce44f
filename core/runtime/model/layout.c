#include "core/runtime/model/layout.h"

#include "core/runtime/model/codec.h"

#include <sodium.h>
#include <string.h>

enum { LARGEST_SETTING = 1 << 16 };

static void map_crop(CfCursor node, CfCrop *crop) {
    cf_codec_int(&node, "width", &crop->width, LARGEST_SETTING);
    cf_codec_int(&node, "height", &crop->height, LARGEST_SETTING);
    CfCursor points = cf_codec_list(&node, "points", &crop->point_count, CF_LANDMARKS);
    for (int i = 0; i < crop->point_count; i++) {
        CfCursor point = cf_codec_object(&points, NULL);
        cf_codec_float(&point, "x", &crop->points[i].x);
        cf_codec_float(&point, "y", &crop->points[i].y);
    }
}

static void map_network(CfCursor node, CfNetworkSpec *network) {
    cf_codec_text(&node, "file", network->file, sizeof network->file);
    cf_codec_text(&node, "sha256", network->sha256, sizeof network->sha256);
    if (cf_codec_has(&node, "bin_sha256", *network->bin_sha256))
        cf_codec_text(&node, "bin_sha256", network->bin_sha256, sizeof network->bin_sha256);
    cf_codec_int(&node, "outputs", &network->outputs, LARGEST_SETTING);
    cf_codec_bool(&node, "bgr", &network->input.bgr);
    cf_codec_floats(&node, "mean", network->input.mean, 3);
    cf_codec_floats(&node, "scale", network->input.scale, 3);
}

/* Assigns only when reading, since several threads may write out one model at once. */
#define MAP_CHOICE(node, name, field, names)                                                       \
    do {                                                                                           \
        int choice = cf_codec_choice(node, name, field, names, G_N_ELEMENTS(names));               \
        if ((node)->codec->reading)                                                                \
            (field) = choice;                                                                      \
    } while (0)

static void map_feature(CfCursor node, CfFeature *feature) {
    MAP_CHOICE(&node, "kind", feature->kind, cf_feature_names);
    map_crop(cf_codec_object(&node, "crop"), &feature->crop);
    if (feature->kind == CF_FEATURE_NETWORK) {
        map_network(cf_codec_object(&node, "network"), &feature->network);
        return;
    }
    cf_codec_float(&node, "blur", &feature->blur);
    cf_codec_int(&node, "cell", &feature->cell, LARGEST_SETTING);
    if (feature->kind == CF_FEATURE_LBP)
        cf_codec_int(&node, "radius", &feature->radius, LARGEST_SETTING);
    if (feature->kind == CF_FEATURE_GRADIENT)
        cf_codec_int(&node, "frequencies", &feature->frequencies, LARGEST_SETTING);
}

static void map_branch(CfCursor node, CfBranch *branch) {
    cf_codec_text(&node, "modality", branch->modality, sizeof branch->modality);
    cf_codec_int(&node, "block", &branch->block, CF_MAX_BLOCKS - 1);
    cf_codec_float(&node, "mirror", &branch->mirror);
    bool is_bin = cf_codec_has(&node, "weights", branch->is_bin);
    const char *name = is_bin ? "weights" : "parameters";
    if (cf_codec_has(&node, name, branch->weights))
        cf_codec_bytes(&node, name, &branch->weights);
    if (node.codec->reading)
        branch->is_bin = is_bin;
}

static void map_recipe(CfCursor node, CfRecipe *recipe) {
    static const char *const detectors[] = {"none", "yunet", "dlib"};
    MAP_CHOICE(&node, "detector", recipe->detector, detectors);
    if (cf_codec_has(&node, "preprocessing", recipe->preprocessing > 0))
        cf_codec_int(&node, "preprocessing", &recipe->preprocessing, LARGEST_SETTING);
    CfCursor blocks = cf_codec_list(&node, "features", &recipe->block_count, CF_MAX_BLOCKS);
    for (int i = 0; i < recipe->block_count; i++)
        map_feature(cf_codec_object(&blocks, NULL), &recipe->blocks[i]);
    CfCursor bands = cf_codec_list(&node, "bands", &recipe->band_count, CF_MAX_BANDS);
    for (int i = 0; i < recipe->band_count; i++)
        cf_codec_text(&bands, NULL, recipe->bands[i], CF_NAME_SIZE);
    if (!cf_codec_has(&node, "branches", recipe->branch_count > 0))
        return;
    CfCursor branches = cf_codec_list(&node, "branches", &recipe->branch_count, CF_MAX_BRANCHES);
    for (int i = 0; i < recipe->branch_count; i++)
        map_branch(cf_codec_object(&branches, NULL), &recipe->branches[i]);
}

static void map_projection(CfCursor *node, CfProjection *projection) {
    static const char *const kinds[] = {"linear", "kernel", "tensor"};
    static const char *const modes[CF_TENSOR_MODES] = {"bands", "rows", "columns"};
    MAP_CHOICE(node, "projection", projection->kind, kinds);
    cf_codec_size(node, "inputs", &projection->inputs);
    cf_codec_matrix(node, "mean", &projection->mean);
    if (cf_codec_has(node, "style", projection->style.rows))
        cf_codec_matrix(node, "style", &projection->style);
    cf_codec_bool(node, "renormalize", &projection->renormalize);
    if (projection->kind == CF_PROJECTION_TENSOR) {
        for (int mode = 0; mode < CF_TENSOR_MODES; mode++)
            cf_codec_matrix(node, modes[mode], &projection->modes[mode]);
        return;
    }
    cf_codec_matrix(node, "weights", &projection->weights);
    if (projection->kind == CF_PROJECTION_KERNEL) {
        cf_codec_matrix(node, "basis", &projection->basis);
        cf_codec_float(node, "sigma", &projection->sigma);
    }
}

static void map_modality(CfCursor node, CfModality *modality) {
    cf_codec_text(&node, "name", modality->name, sizeof modality->name);
    CfCursor parts = cf_codec_list(&node, "parts", &modality->part_count, CF_MAX_BLOCKS);
    for (int i = 0; i < modality->part_count; i++) {
        CfCursor part = cf_codec_object(&parts, NULL);
        cf_codec_size(&part, "offset", &modality->parts[i].offset);
        cf_codec_float(&part, "weight", &modality->parts[i].weight);
        map_projection(&part, &modality->parts[i].projection);
        cf_codec_matrix(&part, "gauge", &modality->parts[i].gauge);
    }
}

static void map_identity(CfCursor *root, CfModel *model) {
    map_recipe(cf_codec_object(root, "recipe"), &model->recipe);
    CfCursor list = cf_codec_list(root, "modalities", &model->modality_count, CF_MAX_MODALITIES);
    for (int m = 0; m < model->modality_count; m++)
        map_modality(cf_codec_object(&list, NULL), &model->modalities[m]);
}

static void map_calibration(CfCursor node, CfCalibration *calibration) {
    cf_codec_double(&node, "pairs", &calibration->pairs);
    cf_codec_double(&node, "location", &calibration->location);
    cf_codec_double(&node, "scale", &calibration->scale);
}

/* Keyed by one modality's name, then by the name of each up to it. */
static void map_calibrations(CfCursor node, CfModel *model) {
    for (int m = 0; m < model->modality_count; m++) {
        CfCursor row = cf_codec_object(&node, model->modalities[m].name);
        for (int n = 0; n <= m; n++) {
            CfCalibration *calibration = &model->calibration[m][n];
            map_calibration(cf_codec_object(&row, model->modalities[n].name), calibration);
            if (node.codec->reading)
                model->calibration[n][m] = *calibration;
        }
    }
}

static void map_description(CfCursor node, CfDescription *description) {
    static const char *const looks[CF_LOOKS] = {"colour", "drawing", "monochrome"};
    static const char *const visibilities[] = {"unknown", "faint", "clear"};
    for (int look = 0; look < CF_LOOKS; look++)
        cf_codec_bool(&node, looks[look], &description->looks[look]);
    MAP_CHOICE(&node, "visibility", description->visibility, visibilities);
    bool has_cues = cf_codec_has(&node, "cue_means", description->has_cues);
    if (node.codec->reading)
        description->has_cues = has_cues;
    if (!has_cues)
        return;
    cf_codec_floats(&node, "cue_means", description->cue_means, CF_DRAWING_CUES);
    cf_codec_floats(&node, "cue_deviations", description->cue_deviations, CF_DRAWING_CUES);
}

/* Formats 1 and 2 knew a modality only by its name. */
static void map_descriptions(CfCursor *root, CfModel *model) {
    bool described = cf_codec_has(root, "descriptions", true);
    CfCursor node = described ? cf_codec_object(root, "descriptions") : *root;
    for (int m = 0; m < model->modality_count; m++) {
        CfModality *modality = &model->modalities[m];
        if (described)
            map_description(cf_codec_object(&node, modality->name), &modality->description);
        else
            cf_model_describe_by_name(model, m);
    }
}

static void map_model(CfCursor *root, CfModel *model) {
    cf_codec_text(root, "id", model->id, sizeof model->id);
    cf_codec_text(root, "method", model->method, sizeof model->method);
    map_identity(root, model);
    map_descriptions(root, model);
    map_calibrations(cf_codec_object(root, "calibration"), model);
    if (cf_codec_has(root, "drift_axes", model->drift_axes.rows))
        cf_codec_matrix(root, "drift_axes", &model->drift_axes);
}

static cJSON *write_with(void (*map)(CfCursor *, CfModel *), const CfModel *model,
                         GByteArray *arrays) {
    CfCodec codec = {.written = arrays};
    CfCursor root = {.codec = &codec, .node = cJSON_CreateObject()};
    map(&root, (CfModel *)model);
    if (codec.bad_field)
        g_clear_pointer(&root.node, cJSON_Delete);
    return root.node;
}

cJSON *cf_layout_write_identity(const CfModel *model, GByteArray *arrays) {
    return write_with(map_identity, model, arrays);
}

cJSON *cf_layout_write(const CfModel *model, GByteArray *arrays) {
    cJSON *header = write_with(map_model, model, arrays);
    cJSON_AddItemToObject(header, "notes", cJSON_Duplicate(model->notes, true));
    return header;
}

CfModel *cf_layout_read(cJSON *header, const uint8_t *arrays, size_t size, GError **error) {
    g_autoptr(CfModel) model = g_new0(CfModel, 1);
    CfCodec codec = {.reading = true, .unread = arrays, .unread_size = size};
    CfCursor root = {.codec = &codec, .node = header};
    map_model(&root, model);
    model->notes = cJSON_Duplicate(cf_codec_object(&root, "notes").node, true);
    if (codec.bad_field)
        return cf_fail_null(error, CF_ERROR_BAD_MODEL, "its header has a bad '%s'",
                            codec.bad_field);
    if (codec.unread_size)
        return cf_fail_null(error, CF_ERROR_BAD_MODEL, "its arrays do not match its header");
    return cf_model_check(model, error) ? g_steal_pointer(&model) : NULL;
}

bool cf_model_seal(CfModel *model, GError **error) {
    if (!cf_model_check(model, error))
        return false;
    g_autoptr(GByteArray) identity = g_byte_array_new();
    g_autoptr(cJSON) description = cf_layout_write_identity(model, identity);
    if (!description)
        return cf_fail(error, CF_ERROR_NUMERIC, "the projection has values that are not finite");
    g_autofree char *text = cJSON_PrintUnformatted(description);
    g_byte_array_append(identity, (const guint8 *)text, (guint)strlen(text));
    unsigned char hash[CF_MODEL_ID_SIZE / 2];
    crypto_generichash(hash, sizeof hash, identity->data, identity->len, NULL, 0);
    sodium_bin2hex(model->id, sizeof model->id, hash, sizeof hash);
    return true;
}
