/* A model file, and an embedding by any model that is accepted. No mutation would get past the
 * checksum, so "HEADER\0ARRAYS" is also tried as the content of a well-formed file. */
#include "core/model/model_file.h"
#include "tests/fuzz/fuzz.h"

#include <sodium.h>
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
    CfFace face;
    g_autofree float *embedding = g_new(float, model->dimension);
    if (extractor && cf_extractor_locate(extractor, &capture, &face, NULL))
        cf_model_embed(model, extractor, model->modality_count - 1, &capture, &face, embedding,
                       NULL);
}

static void try_file(GBytes *file) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfModel) model = cf_model_decode(file, &error);
    g_assert(!model != !error);
    if (!model)
        return;
    g_autoptr(GBytes) again = cf_model_encode(model);
    g_autoptr(CfModel) copy = cf_model_decode(again, &error);
    g_assert_no_error(error);
    g_assert_cmpstr(copy->id, ==, model->id);
    if (cf_recipe_length(&model->recipe) <= LONGEST_FEATURE) /* longer ones are only slower */
        embed(model);
}

static GBytes *wrap(const uint8_t *data, size_t size, size_t header_size) {
    static const char MAGIC[] = "CROSSFACE MODEL\n";
    uint32_t numbers[] = {CF_MODEL_FORMAT, (uint32_t)header_size};
    GByteArray *file = g_byte_array_new();
    g_byte_array_append(file, (const uint8_t *)MAGIC, strlen(MAGIC));
    g_byte_array_append(file, (const uint8_t *)numbers, sizeof numbers);
    g_byte_array_append(file, data, header_size);
    g_byte_array_append(file, data + header_size + 1, size - header_size - 1);
    uint8_t sum[crypto_generichash_BYTES];
    crypto_generichash(sum, sizeof sum, file->data, file->len, NULL, 0);
    return g_byte_array_free_to_bytes(g_byte_array_append(file, sum, sizeof sum));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *end = size && data[0] == '{' ? memchr(data, '\0', size) : NULL;
    g_autoptr(GBytes) file = end ? wrap(data, size, end - data) : g_bytes_new_static(data, size);
    try_file(file);
    return 0;
}
