#include "core/runtime/model/model.h"

#include "core/runtime/linalg/algebra.h"

#include <math.h>
#include <string.h>

CfMatrix cf_part_apply(const CfPart *part, const CfMatrix *features) {
    g_auto(CfMatrix) inputs = cf_matrix_columns(features, part->offset, part->projection.inputs);
    CfMatrix outputs = cf_projection_apply(&part->projection, &inputs);
    g_auto(CfMatrix) gauged =
        part->gauge.rows ? cf_matrix_dots(&outputs, &part->gauge) : (CfMatrix){0};
    const CfMatrix *measured = part->gauge.rows ? &gauged : &outputs;
    for (size_t row = 0; row < outputs.rows; row++) {
        const float *values = cf_matrix_row(measured, row);
        float length = sqrtf(cf_dot(values, values, measured->columns));
        CfMatrix output = cf_matrix_view(&outputs, row, 1);
        cf_matrix_scale_columns(&output, 0, output.columns, length > 0 ? part->weight / length : 0);
    }
    return outputs;
}

void cf_part_clear(CfPart *part) {
    cf_projection_clear(&part->projection);
    cf_matrix_clear(&part->gauge);
}

CfModel *cf_model_new(const char *method, const CfRecipe *recipe) {
    CfModel *model = g_new0(CfModel, 1);
    g_strlcpy(model->method, method, sizeof model->method);
    model->recipe = *recipe;
    for (int i = 0; i < recipe->branch_count; i++)
        if (recipe->branches[i].weights)
            g_bytes_ref(recipe->branches[i].weights);
    model->notes = cJSON_CreateObject();
    return model;
}

void cf_model_free(CfModel *model) {
    if (!model)
        return;
    for (int m = 0; m < CF_MAX_MODALITIES; m++)
        for (int p = 0; p < CF_MAX_BLOCKS; p++)
            cf_part_clear(&model->modalities[m].parts[p]);
    for (int i = 0; i < CF_MAX_BRANCHES; i++)
        g_clear_pointer(&model->recipe.branches[i].weights, g_bytes_unref);
    cf_matrix_clear(&model->drift_axes);
    cJSON_Delete(model->notes);
    g_free(model);
}

void cf_model_describe_by_name(CfModel *model, int modality) {
    const CfRecipe *recipe = &model->recipe;
    CfModality *own = &model->modalities[modality];
    own->description = cf_usual_description(recipe->band_count ? recipe->bands[0] : own->name);
}

void cf_model_add_modality(CfModel *model, const char *name, CfProjection *projection) {
    g_assert(model->modality_count < CF_MAX_MODALITIES);
    CfModality *modality = &model->modalities[model->modality_count];
    g_strlcpy(modality->name, name, sizeof modality->name);
    cf_model_describe_by_name(model, model->modality_count++);
    modality->part_count = 1;
    modality->parts[0] = (CfPart){.weight = 1, .projection = *projection};
    *projection = (CfProjection){0};
}

/* The length of a modality's embeddings, or 0 if its parts do not fit the recipe. */
static size_t embedding_length(const CfModality *modality, size_t feature_length) {
    size_t length = 0;
    for (int p = 0; p < modality->part_count; p++) {
        const CfPart *part = &modality->parts[p];
        size_t outputs = cf_projection_outputs(&part->projection);
        if (!cf_projection_is_whole(&part->projection) ||
            (part->gauge.rows && part->gauge.columns != outputs) ||
            part->offset + part->projection.inputs > feature_length)
            return 0;
        length += outputs;
    }
    return length;
}

/* What is wrong with it, or NULL. A .bin can be checked only beside its network. */
static const char *branch_fault(const CfRecipe *recipe, const CfBranch *branch) {
    size_t size = 0;
    const float *values = branch->weights ? g_bytes_get_data(branch->weights, &size) : NULL;
    if (branch->block >= recipe->block_count || branch->mirror < 0 || branch->mirror > 1 ||
        (values && recipe->blocks[branch->block].kind != CF_FEATURE_NETWORK))
        return "does not fit the features";
    return branch->is_bin ||
                   (size % sizeof(float) == 0 && cf_all_finite(values, size / sizeof(float)))
               ? NULL
               : "has weights that are not finite";
}

bool cf_model_check(CfModel *model, GError **error) {
    for (int b = 0; b < model->recipe.block_count; b++)
        if (!cf_feature_check(&model->recipe.blocks[b], error))
            return false;
    for (int i = 0; i < model->recipe.branch_count; i++) {
        const char *fault = branch_fault(&model->recipe, &model->recipe.branches[i]);
        if (fault)
            return cf_fail(error, CF_ERROR_BAD_MODEL, "a branch for '%s' %s",
                           model->recipe.branches[i].modality, fault);
    }
    size_t feature_length = cf_recipe_length(&model->recipe);
    model->dimension = embedding_length(&model->modalities[0], feature_length);
    for (int m = 0; m < MAX(model->modality_count, 1); m++)
        if (!model->dimension ||
            embedding_length(&model->modalities[m], feature_length) != model->dimension)
            return cf_fail(error, CF_ERROR_BAD_MODEL,
                           "the projection for '%s' does not fit the features or the others",
                           model->modalities[m].name);
    if (model->dimension > CF_MAX_DIMENSION)
        return cf_fail(error, CF_ERROR_TOO_LARGE, "embeddings of %zu values pass the limit of %d",
                       model->dimension, CF_MAX_DIMENSION);
    const CfMatrix *axes = &model->drift_axes;
    return (!axes->rows && !axes->columns) ||
           (axes->rows == CF_DRIFT_AXES && axes->columns == model->dimension) ||
           cf_fail(error, CF_ERROR_BAD_MODEL, "the drift axes do not fit the embedding");
}

int cf_model_modality(const CfModel *model, const char *name, GError **error) {
    for (int m = 0; m < model->modality_count; m++)
        if (g_ascii_strcasecmp(model->modalities[m].name, name) == 0)
            return m;
    g_autofree char *known = cf_model_modality_names(model);
    cf_set_error(error, CF_ERROR_UNKNOWN_MODALITY, "unknown modality '%s'; the model knows %s",
                 name, known);
    return -1;
}

int cf_model_gallery_modality(const CfModel *model) {
    int photo = cf_model_modality(model, "photo", NULL);
    return MAX(photo, 0);
}

char *cf_model_modality_names(const CfModel *model) {
    GString *names = g_string_new(NULL);
    for (int m = 0; m < model->modality_count; m++)
        g_string_append_printf(names, "%s%s", m ? ", " : "", model->modalities[m].name);
    return g_string_free(names, false);
}

/* How many modalities have the look and, unless `appearance` is NULL, fit its cues. */
static int count_fitting(const CfModel *model, CfLook look, const CfAppearance *appearance,
                         int *last) {
    int count = 0;
    for (int m = 0; m < model->modality_count; m++) {
        const CfDescription *description = &model->modalities[m].description;
        if (description->looks[look] &&
            (!appearance || cf_description_fits_cues(description, appearance))) {
            *last = m;
            count++;
        }
    }
    return count;
}

int cf_model_tell_modality(const CfModel *model, const CfAppearance *appearance) {
    CfLook look = cf_look_of(appearance);
    int modality = -1, count = count_fitting(model, look, NULL, &modality);
    while (count == 0 && look != CF_LOOK_COLOUR) {
        bool is_grey_drawing = look == CF_LOOK_DRAWING && !appearance->has_colour;
        look = is_grey_drawing ? CF_LOOK_MONOCHROME : CF_LOOK_COLOUR;
        count = count_fitting(model, look, NULL, &modality);
    }
    return count == 1 || count_fitting(model, look, appearance, &modality) == 1 ? modality : -1;
}

CfMatrix cf_model_project(const CfModel *model, int modality, const CfMatrix *features) {
    const CfModality *chosen = &model->modalities[modality];
    CfMatrix embeddings = cf_matrix_new(features->rows, model->dimension);
    size_t column = 0;
    for (int p = 0; p < chosen->part_count; p++) {
        g_auto(CfMatrix) share = cf_part_apply(&chosen->parts[p], features);
        cf_matrix_add(&embeddings, 0, column, 1, &share);
        column += share.columns;
    }
    for (size_t row = 0; row < embeddings.rows; row++)
        cf_normalize(cf_matrix_row(&embeddings, row), embeddings.columns);
    return embeddings;
}

bool cf_model_embed(const CfModel *model, const CfExtractor *extractor, int modality,
                    const CfCapture *capture, const CfFaceView *view, float *embedding,
                    GError **error) {
    g_auto(CfMatrix) features = cf_matrix_new(1, cf_recipe_length(&model->recipe));
    if (!cf_extractor_measure(extractor, model->modalities[modality].name, capture, view,
                              features.values, error))
        return false;
    g_auto(CfMatrix) projected = cf_model_project(model, modality, &features);
    if (!(cf_dot(projected.values, projected.values, projected.columns) > 0))
        return cf_fail(error, CF_ERROR_POOR_FACE, "the face is blank: it gives no features");
    memcpy(embedding, projected.values, projected.columns * sizeof(float));
    return true;
}

bool cf_model_block_is_raw(const CfModel *model, int block) {
    const CfModality *photo = &model->modalities[cf_model_gallery_modality(model)];
    return g_str_equal(model->method, "built-in") &&
           model->recipe.blocks[block].kind == CF_FEATURE_NETWORK &&
           !photo->parts[block].projection.mean.rows;
}

bool cf_model_holds_faces(const CfModel *model) {
    for (int m = 0; m < model->modality_count; m++)
        for (int p = 0; p < model->modalities[m].part_count; p++)
            if (model->modalities[m].parts[p].projection.kind == CF_PROJECTION_KERNEL)
                return true;
    return false;
}
