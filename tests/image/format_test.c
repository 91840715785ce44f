/* Every format against the files in samples/, which other programs wrote. */
#include "core/runtime/base/file.h"
#include "core/runtime/image/picture.h"
#include "tests/support/test.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <jpeglib.h>

enum { WIDTH = 37, HEIGHT = 29 };

static GPtrArray *sample_names;

static GBytes *sample(const char *name) {
    g_autofree char *path = g_build_filename(test_source_path("tests/image/samples"), name, NULL);
    GBytes *bytes = cf_file_read(path, 1 << 20, NULL);
    ck_assert_msg(bytes, "%s is missing", name);
    return bytes;
}

static bool decode(GBytes *bytes, CfImage *out, GError **error) {
    g_autoptr(CfPicture) picture = cf_picture_open_within(bytes, 1 << 20, error);
    if (!picture)
        return false;
    *out = cf_image_new(cf_picture_width(picture), cf_picture_height(picture), 3);
    return cf_picture_warp(picture, (CfSimilarity){.a = 1}, out, error);
}

static bool decodes(const void *data, size_t size, GError **error) {
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    g_auto(CfImage) image = {0};
    return decode(bytes, &image, error);
}

/* Read without the code under test: the references are raw samples after a header. */
static double error_from_reference(const char *name, const CfImage *image) {
    int channels = name[0] == 'c' ? 3 : 1;
    g_autoptr(GBytes) reference = sample(channels == 3    ? "colour.ppm"
                                         : name[0] == 'g' ? "grey.pgm"
                                                          : "ink.pgm");
    size_t size = 0;
    const uint8_t *file = g_bytes_get_data(reference, &size);
    const uint8_t *expected = file + size - WIDTH * HEIGHT * channels;
    ck_assert_msg(image->width == WIDTH && image->height == HEIGHT, "%s has another size", name);
    double sum = 0;
    for (int i = 0; i < WIDTH * HEIGHT * 3; i++)
        sum += abs(image->pixels[i] - expected[i * channels / 3]);
    return sum / (WIDTH * HEIGHT * 3);
}

static double tolerance(const char *name) {
    bool few_colours = (name[0] == 'c' && strstr(name, ".gif")) || strstr(name, "palette");
    return few_colours || strstr(name, ".jpg") || strstr(name, "lossy") ? 4
           : strstr(name, "premultiplied")                              ? 0.5
                                                                        : 0;
}

static void decodes_to_its_reference(const char *name) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = sample(name);
    g_auto(CfImage) image = {0};
    ck_assert_msg(decode(bytes, &image, &error), "%s: %s", name, error ? error->message : "");
    double mean_error = error_from_reference(name, &image);
    ck_assert_msg(mean_error <= tolerance(name), "%s is off by %g", name, mean_error);
}

static const char *capture_stderr(void) {
    const char *path = test_scratch_path("stderr");
    int file = open(path, O_WRONLY | O_CREAT, 0600);
    ck_assert_int_eq(dup2(file, STDERR_FILENO), STDERR_FILENO);
    close(file);
    return path;
}

static void expect_nothing_in(const char *path) {
    g_autofree char *text = NULL;
    ck_assert(g_file_get_contents(path, &text, NULL, NULL));
    ck_assert_str_eq(text, "");
}

/* A cut that loses only a trailer or later frames may pass, but only with every pixel intact. */
static void a_cut_file_is_refused_or_whole(const char *name) {
    g_autoptr(GBytes) bytes = sample(name);
    for (size_t size = 1; size + 8 < g_bytes_get_size(bytes); size += 1 + size / 8) {
        g_autoptr(GBytes) cut = g_bytes_new(g_bytes_get_data(bytes, NULL), size);
        g_autoptr(GError) error = NULL;
        g_auto(CfImage) image = {0};
        if (decode(cut, &image, &error))
            ck_assert_msg(error_from_reference(name, &image) <= tolerance(name),
                          "%s passes with %zu bytes", name, size);
        else
            ck_assert_msg(error->code == CF_ERROR_BAD_PICTURE ||
                              error->code == CF_ERROR_UNSUPPORTED_FORMAT,
                          "%s at %zu: %s", name, size, error->message);
    }
}

static void damage_gives_pixels_or_a_message(const char *name) {
    g_autoptr(GBytes) bytes = sample(name);
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(name));
    size_t size = g_bytes_get_size(bytes);
    for (int round = 0; round < 20; round++) {
        g_autofree uint8_t *data = g_memdup2(g_bytes_get_data(bytes, NULL), size);
        data[g_rand_int_range(random, 0, round % 2 ? size : MIN(size, 200))] = g_rand_int(random);
        g_autoptr(GError) error = NULL;
        bool done = decodes(data, size, &error);
        ck_assert(done ? !error : error && g_utf8_validate(error->message, -1, NULL));
    }
}

static void the_pixel_limit_applies_from_the_header(const char *name) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = sample(name);
    assert_refused(cf_picture_open_within(bytes, WIDTH * HEIGHT - 1, &error), CF_ERROR_TOO_LARGE,
                   "the limit is");
    g_autoptr(CfPicture) picture = cf_picture_open_within(bytes, WIDTH * HEIGHT, &error);
    assert_ok(picture);
    ck_assert_uint_gt(cf_picture_memory(picture), WIDTH * HEIGHT);
}

static void (*const properties[])(const char *name) = {
    decodes_to_its_reference, a_cut_file_is_refused_or_whole, damage_gives_pixels_or_a_message,
    the_pixel_limit_applies_from_the_header};

/* One test takes all the samples, so that they share a loader process. */
START_TEST(holds_for_every_sample) {
    const char *log = capture_stderr();
    for (guint i = 0; i < sample_names->len; i++)
        properties[_i](sample_names->pdata[i]);
    expect_nothing_in(log);
}
END_TEST

#define BYTES(text) text, sizeof(text) - 1

static const struct {
    const char *data;
    size_t size;
    CfStatus status;
    const char *words;
} refusals[] = {
    {BYTES(""), CF_ERROR_BAD_PICTURE, "empty"},
    {BYTES("not a picture"), CF_ERROR_BAD_PICTURE, "not a JPEG, PNG"},
    {BYTES("\0\0\0\30ftypheic\0\0\0\0"), CF_ERROR_BAD_PICTURE, "HEIC picture is damaged"},
    {BYTES("\0\0\0\30ftypisom\0\0\0\0"), CF_ERROR_UNSUPPORTED_FORMAT, "video"},
    {BYTES("\0\0\0\14JXL \r\n\x87\n"), CF_ERROR_UNSUPPORTED_FORMAT, "JPEG XL"},
    {BYTES("%PDF-1.7\n"), CF_ERROR_BAD_PICTURE, "PDF picture is damaged"},
    {BYTES("<?xml version='1.0'?>\n<svg/>"), CF_ERROR_UNSUPPORTED_FORMAT, "SVG"},
    {BYTES("P2 2 2 9 3 4 5"), CF_ERROR_BAD_PICTURE, "a sample is missing"},
    {BYTES("P5 0 7 255 "), CF_ERROR_BAD_PICTURE, "no size"},
    {BYTES("P5 40000 1 255 "), CF_ERROR_TOO_LARGE, "40000 x 1 pixels"},
    {BYTES("P5 999999999999 999999999999 255 "), CF_ERROR_TOO_LARGE, "limit"},
};

START_TEST(a_refusal_names_its_cause) {
    g_autoptr(GError) error = NULL;
    assert_refused(decodes(refusals[_i].data, refusals[_i].size, &error), refusals[_i].status,
                   refusals[_i].words);
}
END_TEST

START_TEST(a_tiff_whose_jpeg_strip_ends_early_is_refused) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GByteArray) file = g_bytes_unref_to_array(sample("colour-lossy-jpeg.tif"));
    uint8_t *scan = memmem(file->data, file->len, "\xff\xda", 2);
    ck_assert_ptr_nonnull(scan);
    scan[100] = 0xff;
    scan[101] = JPEG_EOI;
    assert_refused(decodes(file->data, file->len, &error), CF_ERROR_BAD_PICTURE,
                   "TIFF picture is damaged");
}
END_TEST

START_TEST(a_pdf_is_drawn_at_200_dots_an_inch) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = sample("scan.pdf");
    g_autoptr(CfPicture) picture = cf_picture_open(bytes, &error);
    assert_ok(picture);
    ck_assert_int_le(abs(cf_picture_width(picture) - 10 * WIDTH), 1);
    g_auto(CfImage) image = cf_image_new(WIDTH, HEIGHT, 3);
    assert_ok(cf_picture_warp(picture, (CfSimilarity){.a = 10}, &image, &error));
    ck_assert_double_lt(error_from_reference("colour", &image), 4);
}
END_TEST

START_TEST(a_jpeg_may_lack_its_end_marker_or_have_stray_bytes) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GByteArray) file = g_bytes_unref_to_array(sample("colour-420.jpg"));
    assert_ok(decodes(file->data, file->len - 2, &error));
    g_autoptr(GByteArray) scans = g_bytes_unref_to_array(sample("colour-progressive.jpg"));
    assert_ok(decodes(scans->data, scans->len - 2, &error));
    g_autoptr(GString) padded = g_string_new_len((char *)file->data, file->len);
    g_string_insert_len(padded, 20, "\0\0\0", 3); /* after the JFIF segment */
    assert_ok(decodes(padded->str, padded->len, &error));
}
END_TEST

START_TEST(a_jpeg_may_lose_its_last_rows_but_not_under_a_face) {
    g_autoptr(GError) error = NULL;
    g_auto(CfImage) image = cf_image_new(64, 320, 1);
    for (int i = 0; i < 64 * 320; i++)
        image.pixels[i] = i * 7;
    g_autoptr(GBytes) whole = cf_image_encode_jpeg(&image, 90, NULL);
    size_t size = g_bytes_get_size(whole);
    g_autoptr(GBytes) nearly = g_bytes_new_from_bytes(whole, 0, size - 16);
    g_autoptr(CfPicture) picture = cf_picture_open(nearly, &error);
    assert_ok(cf_picture_warp(picture, (CfSimilarity){.a = 1}, &image, &error));
    assert_ok(cf_picture_check_intact(picture, (CfPoint){0, 0}, (CfPoint){64, 312}, &error));
    assert_refused(cf_picture_check_intact(picture, (CfPoint){0, 200}, (CfPoint){64, 314}, &error),
                   CF_ERROR_BAD_PICTURE, "a part of the face is lost");
    assert_refused(decodes(g_bytes_get_data(whole, NULL), size * 8 / 10, &error),
                   CF_ERROR_BAD_PICTURE, "cut short");
}
END_TEST

/* A valid file that sends each coefficient in two scans of its own. */
static GBytes *jpeg_of_127_scans(void) {
    jpeg_scan_info scans[127] = {{1, {0}, 0, 0, 0, 0}};
    for (int i = 1; i < 64; i++) {
        scans[i] = (jpeg_scan_info){1, {0}, i, i, 0, 1};
        scans[63 + i] = (jpeg_scan_info){1, {0}, i, i, 1, 0};
    }
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    uint8_t *data = NULL, pixel = 0;
    unsigned long size = 0;
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &data, &size);
    jpeg.image_width = jpeg.image_height = jpeg.input_components = 1;
    jpeg.in_color_space = JCS_GRAYSCALE;
    jpeg_set_defaults(&jpeg);
    jpeg.scan_info = scans;
    jpeg.num_scans = G_N_ELEMENTS(scans);
    jpeg_start_compress(&jpeg, TRUE);
    jpeg_write_scanlines(&jpeg, (JSAMPROW[]){&pixel}, 1);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    return g_bytes_new_take(data, size);
}

START_TEST(progressive_scans_are_limited) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = jpeg_of_127_scans();
    g_auto(CfImage) image = {0};
    assert_refused(decode(bytes, &image, &error), CF_ERROR_TOO_LARGE, "100 scans");
}
END_TEST

static const char *const OBLONG[] = {"grey-oblong.png", "grey-oblong.jpg", "grey-oblong.bmp",
                                     "grey-oblong.tif"};

START_TEST(every_format_tells_the_shape_of_its_pixels) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = sample(OBLONG[_i]);
    g_autoptr(CfPicture) file = cf_picture_open(bytes, &error);
    assert_ok(file);
    g_autoptr(CfPicture) picture = cf_picture_corrected(file, CF_SQUARE_PIXELS);
    ck_assert_int_eq(cf_picture_width(picture), cf_picture_width(file));
    ck_assert_int_eq(cf_picture_height(picture), 2 * cf_picture_height(file));
}
END_TEST

void add_tests(TCase *tests) {
    sample_names = g_ptr_array_new();
    g_autoptr(GDir) folder = g_dir_open(test_source_path("tests/image/samples"), 0, NULL);
    for (const char *name; (name = g_dir_read_name(folder));)
        if (!g_str_has_prefix(name, "scan") && !g_str_has_prefix(name, "ios"))
            g_ptr_array_add(sample_names, g_strdup(name));
    tcase_add_loop_test(tests, holds_for_every_sample, 0, G_N_ELEMENTS(properties));
    tcase_add_loop_test(tests, a_refusal_names_its_cause, 0, G_N_ELEMENTS(refusals));
    tcase_add_test(tests, a_tiff_whose_jpeg_strip_ends_early_is_refused);
    tcase_add_loop_test(tests, every_format_tells_the_shape_of_its_pixels, 0, G_N_ELEMENTS(OBLONG));
    tcase_add_test(tests, a_pdf_is_drawn_at_200_dots_an_inch);
    tcase_add_test(tests, a_jpeg_may_lose_its_last_rows_but_not_under_a_face);
    tcase_add_test(tests, a_jpeg_may_lack_its_end_marker_or_have_stray_bytes);
    tcase_add_test(tests, progressive_scans_are_limited);
}
