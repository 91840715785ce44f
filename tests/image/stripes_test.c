/* A JPEG with restart markers must decode the same on spare cores as on one. */
#include "core/runtime/base/helpers.h"
#include "core/runtime/image/jpeg_stripes.h"
#include "core/runtime/image/picture.h"
#include "tests/support/test.h"

#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

enum { HEIGHT = 395 };

typedef struct {
    int width, components, across, down; /* the last two: luma samples to a chroma sample */
    unsigned interval;
    bool progressive;
} Layout;

static const Layout layouts[] = {
    {75, 3, 2, 2, 5, false}, {75, 3, 2, 1, 1, false},     {75, 3, 1, 2, 3, false},
    {75, 3, 1, 1, 4, false}, {75, 1, 1, 1, 10, false},    {75, 1, 2, 2, 5, false},
    {75, 3, 2, 2, 5, true},  {3900, 3, 2, 2, 244, false}, /* decoded at a quarter of its size */
};

static void write_noise(j_compress_ptr jpeg) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    size_t length = (size_t)jpeg->image_width * jpeg->input_components;
    g_autofree uint8_t *row = g_malloc(length);
    jpeg_start_compress(jpeg, TRUE);
    for (int y = 0; y < HEIGHT; y++) {
        for (size_t i = 0; i < length; i++)
            row[i] = y / 2 + g_rand_int_range(random, 0, 50);
        jpeg_write_scanlines(jpeg, &row, 1);
    }
    jpeg_finish_compress(jpeg);
}

static GByteArray *encode(Layout layout) {
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    uint8_t *data = NULL;
    unsigned long size = 0;
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &data, &size);
    jpeg.image_width = layout.width;
    jpeg.image_height = HEIGHT;
    jpeg.input_components = layout.components;
    jpeg.in_color_space = layout.components == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg.comp_info->h_samp_factor = layout.across;
    jpeg.comp_info->v_samp_factor = layout.down;
    jpeg.restart_interval = layout.interval;
    if (layout.progressive)
        jpeg_simple_progression(&jpeg);
    write_noise(&jpeg);
    jpeg_destroy_compress(&jpeg);
    return g_byte_array_new_take(data, size);
}

/* The pixels, or else the message. */
static GBytes *outcome(const GByteArray *file, size_t claimed_cores) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = g_bytes_new(file->data, file->len);
    g_autoptr(CfPicture) picture = cf_picture_open(bytes, &error);
    assert_ok(picture);
    int step = 1 + cf_picture_width(picture) / 1000;
    g_auto(CfImage) image = cf_image_new(cf_picture_width(picture) / step, HEIGHT / step, 3);
    cf_cores_claim(claimed_cores);
    bool done = cf_picture_warp(picture, (CfSimilarity){.a = step}, &image, &error);
    cf_cores_release(claimed_cores);
    return done ? g_bytes_new(image.pixels, (size_t)image.width * image.height * 3)
                : g_bytes_new(error->message, strlen(error->message));
}

static bool decodes_alike(const GByteArray *file) {
    g_autoptr(GBytes) alone = outcome(file, cf_core_count());
    g_autoptr(GBytes) shared = outcome(file, 0);
    ck_assert(g_bytes_equal(alone, shared));
    return g_bytes_get_size(alone) > 1000;
}

START_TEST(spare_cores_change_no_pixel) {
    g_autoptr(GByteArray) file = encode(layouts[_i]);
    ck_assert(decodes_alike(file));
    g_byte_array_set_size(file, file->len * 3 / 4);
    ck_assert(!decodes_alike(file));
}
END_TEST

START_TEST(spare_cores_change_no_verdict_on_damage) {
    g_autoptr(GByteArray) file = encode(layouts[_i]);
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    int refused = 0;
    for (int round = 0; round < 60; round++) {
        uint8_t *byte = file->data + g_rand_int_range(random, 700, (int)file->len - 1);
        while (round % 2 && byte + 2 < file->data + file->len && (byte[-1] != 0xFF || !byte[0]))
            byte++; /* to a marker */
        uint8_t before = *byte;
        *byte = round % 4 == 1 ? 0xD0 + round % 7 : g_rand_int_range(random, 0, 256);
        refused += !decodes_alike(file);
        *byte = before;
    }
    ck_assert_int_gt(refused, 10);
}
END_TEST

START_TEST(stripes_start_on_a_row_and_a_cycle_of_markers) {
    enum { INTERVALS = 60, INTERVAL_BYTES = 6 };
    uint8_t code[INTERVALS][INTERVAL_BYTES];
    for (int i = 0; i < INTERVALS; i++) /* a mark as data, and one as padding */
        memcpy(code[i], (uint8_t[]){1, 0xFF, 0, 0xFF, 0xFF, 0xD0 + i % 8}, INTERVAL_BYTES);
    CfJpegScan scan = {*code, sizeof code, .rows = 20, .units_per_row = 6, .restart_interval = 2};
    CfJpegStripe stripes[3];
    const CfJpegStripe expected[] = {
        {0, 0, 8}, {24 * INTERVAL_BYTES, 8, 16}, {48 * INTERVAL_BYTES, 16, 20}};
    ck_assert_uint_eq(cf_jpeg_stripes(scan, 3, stripes), 3);
    ck_assert_mem_eq(stripes, expected, sizeof expected);
    code[30][INTERVAL_BYTES - 1] = 0xD0;
    ck_assert_uint_eq(cf_jpeg_stripes(scan, 3, stripes), 2);
    ck_assert_uint_eq(stripes[1].end_row, 20);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, spare_cores_change_no_pixel, 0, G_N_ELEMENTS(layouts));
    tcase_add_loop_test(tests, spare_cores_change_no_verdict_on_damage, 0, 4);
    tcase_add_test(tests, stripes_start_on_a_row_and_a_cycle_of_markers);
}
