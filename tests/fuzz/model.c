/* A model file, and an embedding by any model that is accepted. No mutation would get past the
 * checksum and the id, so "HEADER\0ARRAYS" is also read by itself, and sealed anew. */
#include "core/runtime/model/layout.h"
#include "core/runtime/model/model_file.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

enum { SIDE = 64, LONGEST_FEATURE = 100000 };

static void embed(const CfModel *model) {
    g_autoptr(CfExtractor) extractor = cf_extractor_open(&model->recipe, NULL, NULL);
    CfImage image = cf_image_new(SIDE, SIDE, 1);
    for (int i = 0; i < SIDE * SIDE; i++)
        image.pixels[i] = (uint8_t)(i * 37);
    g_autoptr(CfPicture) picture = cf_picture_from_image(image);
    CfCapture capture = {.has_eyes = true, .eyes = {{22, 26}, {42, 26}}};
    for (int band = 0; band < MAX(model->recipe.band_count, 1); band++)
        capture.pictures[band] = picture;
    g_auto(CfFaceView) view = {0};
    g_autofree float *embedding = g_new(float, model->dimension);
    if (extractor && cf_extractor_locate(extractor, &capture, &view, NULL))
        cf_model_embed(model, extractor, model->modality_count - 1, &capture, &view, embedding,
                       NULL);
}

static CfModel *read_model(const uint8_t *data, size_t size, GError **error) {
    const uint8_t *end = size && data[0] == '{' ? memchr(data, '\0', size) : NULL;
    g_autoptr(GBytes) file = g_bytes_new_static(data, size);
    if (!end)
        return cf_model_decode(file, error);
    bool is_text = g_utf8_validate((const char *)data, -1, NULL);
    g_autoptr(cJSON) header = is_text ? cJSON_Parse((const char *)data) : NULL;
    g_autoptr(CfModel) model = cf_layout_read(header, end + 1, size - (end + 1 - data), error);
    return model && cf_model_seal(model, error) ? g_steal_pointer(&model) : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfModel) model = read_model(data, size, &error);
    g_assert(!model != !error);
    if (!model)
        return 0;
    g_autoptr(GBytes) again = cf_model_encode(model);
    g_autoptr(CfModel) copy = cf_model_decode(again, &error);
    g_assert_no_error(error);
    g_assert_cmpstr(copy->id, ==, model->id);
    if (cf_recipe_length(&model->recipe) <= LONGEST_FEATURE) /* longer ones are only slower */
        embed(model);
    return 0;
}
