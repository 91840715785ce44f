/* Every format against the files in samples/, which other programs wrote. */
#include "core/base/file.h"
#include "core/image/picture.h"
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
    return few_colours || strstr(name, ".jpg") || strstr(name, "lossy") ? 4 : 0;
}

START_TEST(decodes_to_its_reference) {
    const char *name = sample_names->pdata[_i];
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = sample(name);
    g_auto(CfImage) image = {0};
    ck_assert_msg(decode(bytes, &image, &error), "%s: %s", name, error ? error->message : "");
    double mean_error = error_from_reference(name, &image);
    ck_assert_msg(mean_error <= tolerance(name), "%s is off by %g", name, mean_error);
}
END_TEST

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
START_TEST(a_cut_file_is_refused_or_whole) {
    const char *name = sample_names->pdata[_i], *log = capture_stderr();
    g_autoptr(GBytes) bytes = sample(name);
    for (size_t size = 1; size + 8 < g_bytes_get_size(bytes); size += 1 + size / 16) {
        g_autoptr(GBytes) cut = g_bytes_new(g_bytes_get_data(bytes, NULL), size);
        g_autoptr(GError) error = NULL;
        g_auto(CfImage) image = {0};
        if (decode(cut, &image, &error))
            ck_assert_msg(error_from_reference(name, &image) <= tolerance(name),
                          "%s passes with %zu bytes", name, size);
        else
            ck_assert_msg(error->code == CF_ERROR_BAD_PICTURE, "%s at %zu: %s", name, size,
                          error->message);
    }
    expect_nothing_in(log);
}
END_TEST

START_TEST(damage_gives_pixels_or_a_message) {
    const char *log = capture_stderr();
    g_autoptr(GBytes) bytes = sample(sample_names->pdata[_i]);
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    size_t size = g_bytes_get_size(bytes);
    for (int round = 0; round < 30; round++) {
        g_autofree uint8_t *data = g_memdup2(g_bytes_get_data(bytes, NULL), size);
        data[g_rand_int_range(random, 0, round % 2 ? size : MIN(size, 200))] = g_rand_int(random);
        g_autoptr(GError) error = NULL;
        bool done = decodes(data, size, &error);
        ck_assert(done ? !error : error && g_utf8_validate(error->message, -1, NULL));
    }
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
    {BYTES("\0\0\0\30ftypheic\0\0\0\0"), CF_ERROR_UNSUPPORTED_FORMAT, "HEIC"},
    {BYTES("\0\0\0\30ftypmif1\0\0\0\0"), CF_ERROR_UNSUPPORTED_FORMAT, "HEIC"},
    {BYTES("\0\0\0\30ftypavif\0\0\0\0"), CF_ERROR_UNSUPPORTED_FORMAT, "AVIF"},
    {BYTES("\0\0\0\30ftypisom\0\0\0\0"), CF_ERROR_UNSUPPORTED_FORMAT, "video"},
    {BYTES("\0\0\0\14JXL \r\n\x87\n"), CF_ERROR_UNSUPPORTED_FORMAT, "JPEG XL"},
    {BYTES("%PDF-1.7\n"), CF_ERROR_UNSUPPORTED_FORMAT, "PDF"},
    {BYTES("<?xml version='1.0'?>\n<svg/>"), CF_ERROR_UNSUPPORTED_FORMAT, "SVG"},
    {BYTES("P2 2 1 9 3 4"), CF_ERROR_UNSUPPORTED_FORMAT, "P2 with a maximum of 9"},
    {BYTES("P5 0 7 255 "), CF_ERROR_BAD_PICTURE, "no size"},
    {BYTES("P5 40000 1 255 "), CF_ERROR_TOO_LARGE, "40000 x 1 pixels"},
    {BYTES("P5 999999999999 999999999999 255 "), CF_ERROR_TOO_LARGE, "limit"},
    {BYTES("GIF89a\x20\x4e\x20\x4e\0\0\0,\0\0\0\0\1\0\1\0\0\2"), CF_ERROR_TOO_LARGE,
     "20000 x 20000"},
};

START_TEST(a_refusal_names_its_cause) {
    g_autoptr(GError) error = NULL;
    assert_refused(decodes(refusals[_i].data, refusals[_i].size, &error), refusals[_i].status,
                   refusals[_i].words);
}
END_TEST

START_TEST(unsupported_variants_are_named) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = sample("unsupported-float.tif");
    assert_refused(cf_picture_open(bytes, &error), CF_ERROR_UNSUPPORTED_FORMAT, "floating-point");
    g_autoptr(GBytes) inks = sample("unsupported-cmyk-16.tif");
    assert_refused(cf_picture_open(inks, &error), CF_ERROR_UNSUPPORTED_FORMAT, "depth");
    g_autoptr(GBytes) runs = sample("unsupported-runs.bmp");
    assert_refused(cf_picture_open(runs, &error), CF_ERROR_UNSUPPORTED_FORMAT, "compressed");
}
END_TEST

START_TEST(the_pixel_limit_applies_from_the_header) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = sample(sample_names->pdata[_i]);
    assert_refused(cf_picture_open_within(bytes, WIDTH * HEIGHT - 1, &error), CF_ERROR_TOO_LARGE,
                   "the limit is");
    g_autoptr(CfPicture) picture = cf_picture_open_within(bytes, WIDTH * HEIGHT, &error);
    assert_ok(picture);
    ck_assert_uint_gt(cf_picture_memory(picture), WIDTH * HEIGHT);
}
END_TEST

START_TEST(a_jpeg_may_lack_its_end_marker_or_have_stray_bytes) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GByteArray) file = g_bytes_unref_to_array(sample("colour-420.jpg"));
    assert_ok(decodes(file->data, file->len - 2, &error));
    g_autoptr(GString) padded = g_string_new_len((char *)file->data, file->len);
    g_string_insert_len(padded, 20, "\0\0\0", 3); /* after the JFIF segment */
    assert_ok(decodes(padded->str, padded->len, &error));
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

void add_tests(TCase *tests) {
    sample_names = g_ptr_array_new();
    g_autoptr(GDir) folder = g_dir_open(test_source_path("tests/image/samples"), 0, NULL);
    for (const char *name; (name = g_dir_read_name(folder));)
        if (!g_str_has_prefix(name, "unsupported"))
            g_ptr_array_add(sample_names, g_strdup(name));
    tcase_add_loop_test(tests, decodes_to_its_reference, 0, sample_names->len);
    tcase_add_loop_test(tests, a_cut_file_is_refused_or_whole, 0, sample_names->len);
    tcase_add_loop_test(tests, damage_gives_pixels_or_a_message, 0, sample_names->len);
    tcase_add_loop_test(tests, the_pixel_limit_applies_from_the_header, 0, sample_names->len);
    tcase_add_loop_test(tests, a_refusal_names_its_cause, 0, G_N_ELEMENTS(refusals));
    tcase_add_test(tests, unsupported_variants_are_named);
    tcase_add_test(tests, a_jpeg_may_lack_its_end_marker_or_have_stray_bytes);
    tcase_add_test(tests, progressive_scans_are_limited);
}
