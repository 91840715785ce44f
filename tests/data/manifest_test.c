#include "core/trainer/data/dataset.h"
#include "core/trainer/data/sheet.h"
#include "core/trainer/data/source.h"
#include "tests/support/test.h"

#include <unistd.h>

#define HEADER "path,subject,modality,eye1_x,eye1_y,eye2_x,eye2_y"

static CfManifest *parse(const char *text, GError **error) {
    g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
    return cf_manifest_parse(bytes, "set/m.csv", NULL, error);
}

static void assert_usual_entry(const CfManifest *manifest) {
    ck_assert_uint_eq(manifest->entries->len, 1);
    const CfManifestEntry *entry = cf_manifest_entry(manifest, 0);
    ck_assert_str_eq(entry->path, "set/a/1.jpg");
    ck_assert_str_eq(entry->subject, "sujet-\u00e9");
    ck_assert_str_eq(entry->modality, "nir");
    ck_assert(entry->has_eyes && entry->eyes[0].x == 1.5F && entry->eyes[1].y == 4);
}

static const char *const FORMS[] = {
    HEADER "\na/1.jpg,sujet-\u00e9,nir,1.5,2,3,4",
    "\uFEFF" HEADER "\r\na/1.jpg,sujet-\u00e9,nir,1.5,2,3,4\r\n",
    HEADER "\ra\\1.jpg,sujet-e\u0301,NIR,1.5,2,3,4\r",
    "sep=;\npath;subject;modality;eye1_x;eye1_y;eye2_x;eye2_y\na/"
    "1.jpg;sujet-\u00e9;nir;1,5;2;3;4\n",
    "Path\tSUBJECT \tModality\tEye 1 "
    "X\teye1-y\tEye2X\teye2_y\na/1.jpg\tsujet-\u00e9\tNir\t1,5\t2\t3\t4\n",
    "Faces of 5\" cards,,\n\n" HEADER
    ",,\n,,,,\n\n a/1.jpg ,\"sujet-\u00e9\u00a0\", nir,\"1,5\",2,3,4e0,,\n# end\n",
    "eye2_y,eye2_x,note,eye1_y,eye1_x,modality,subject,path\n4,3,\"a,\nb\",2,1.5,nir,sujet-\u00e9,"
    "a/1.jpg\n",
    "subject,path\n" HEADER "\na/1.jpg,sujet-\u00e9,nir,1.5,2,3,4\n",
};

START_TEST(a_manifest_reads_the_same_however_it_was_saved) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfManifest) manifest = parse(FORMS[_i], &error);
    assert_ok(manifest);
    assert_usual_entry(manifest);
}
END_TEST

START_TEST(utf16_of_either_byte_order_is_read) {
    g_autoptr(GError) error = NULL;
    size_t size = 0;
    char *wide = g_convert(FORMS[1], -1, _i ? "UTF-16BE" : "UTF-16LE", "UTF-8", NULL, &size, NULL);
    g_autoptr(GBytes) bytes = g_bytes_new_take(wide, size);
    g_autoptr(CfManifest) manifest = cf_manifest_parse(bytes, "set/m.csv", NULL, &error);
    assert_ok(manifest);
    assert_usual_entry(manifest);
}
END_TEST

static const struct {
    const char *text, *words;
} FAULTS[] = {
    {"", "m.csv: no header"},
    {"file,name\na,b\n", "path,subject,modality"},
    {HEADER "\n", "no picture is listed"},
    {"PK\3\4", "workbook"},
    {HEADER "\n\na,caf\xe9,nir\n", "line 3: this is not UTF-8"},
    {"title\n" HEADER "\n\na,,nir\n", "line 4: the subject is empty"},
    {"path,subject,modality,note\na,b,c,\"two\nlines\"\na,b,\n", "line 4: the modality is empty"},
    {HEADER "\r\n,b,nir\r\n", "line 2: the path is empty"},
    {HEADER "\na,b\tc,nir\n", "control character"},
    {HEADER "\na,b,nir,1,2,3,\n", "line 2: eye2_y is \"\""},
    {HEADER "\na,b,nir,1,2,3,1e99\n", "not a number"},
    {HEADER "\na,b,nir,\"1,234\",2,3,4\n", "decimals or thousands"},
    {HEADER "\na,b,nir,1,5,2,5,3,5,4,5\n", "more cells than the header"},
    {HEADER "\na,b,nir\n\"a,b,nir\na,b,nir\n", "line 3: a quotation mark"},
    {"path,subject,Subject\n", "line 1: the header has two columns called subject"},
    {"path,subject,eye1_x,eye1_y\n", "no eye2_x"},
};

START_TEST(a_fault_is_named_with_its_line) {
    g_autoptr(GError) error = NULL;
    assert_refused(parse(FAULTS[_i].text, &error), CF_ERROR_INVALID, FAULTS[_i].words);
}
END_TEST

START_TEST(limits_and_an_absent_modality_are_refused) {
    g_autoptr(GError) error = NULL;
    g_autofree char *cell = g_strnfill(70000, 'x');
    g_autofree char *text = g_strconcat(HEADER "\na,b,", cell, NULL);
    assert_refused(parse(text, &error), CF_ERROR_TOO_LARGE, "line 2");
    assert_refused(parse("path,subject\na,b\n", &error), CF_ERROR_UNKNOWN_MODALITY, "modality");
}
END_TEST

START_TEST(other_columns_become_metadata_without_loss) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfManifest) manifest = parse(
        HEADER ",Age,badge,card,empty\na,b,nir,,n/a,,,41,007,12345678901234567890,\n", &error);
    assert_ok(manifest);
    ck_assert(!cf_manifest_entry(manifest, 0)->has_eyes);
    ck_assert_str_eq(cf_manifest_entry(manifest, 0)->metadata,
                     "{\"Age\":41,\"badge\":\"007\",\"card\":\"12345678901234567890\"}");
}
END_TEST

/* A cell, the cell below it, and the first one's value; NULL where that is in doubt. */
static const char *const CELLS[][3] = {{"41.0", "", "41"},
                                       {"\u22123", "", "-3"},
                                       {"\uff14\uff11", "", "41"},
                                       {"52\u00a0000,5", "", "52000.5"},
                                       {"1'250", "", "1250"},
                                       {"555 123", "", "\"555 123\""},
                                       {"41.50", "", "41.5"},
                                       {"-0,25", "", "-0.25"},
                                       {"41,5", "", "41.5"},
                                       {".5", "", "0.5"},
                                       {"0,125", "", "0.125"},
                                       {"1.5E+03", "", "1500"},
                                       {"1.234,5", "", "1234.5"},
                                       {"1,234.5", "", "1234.5"},
                                       {"1.234", "2.5", "1.234"},
                                       {"1,234", "2,5", "1.234"},
                                       {"1234,567", "", "1234.567"},
                                       {"1,234", "2.5", NULL},
                                       {"1.234", "2,5", NULL},
                                       {"007", "", "\"007\""},
                                       {"07.5", "", "\"07.5\""},
                                       {"+4917", "", "\"+4917\""},
                                       {"12E3", "", "\"12E3\""},
                                       {"0x10", "", "\"0x10\""},
                                       {"1.2.2020", "", "\"1.2.2020\""},
                                       {"1,2,3", "", "\"1,2,3\""},
                                       {"10.100.200.100", "", "\"10.100.200.100\""},
                                       {"1e+999", "", "\"1e+999\""},
                                       {"1234567890123456", "", "\"1234567890123456\""}};

START_TEST(a_cell_is_a_number_however_a_spreadsheet_writes_it) {
    g_autoptr(GError) error = NULL;
    g_autofree char *text = g_strdup_printf("path;subject;modality;n\na;b;nir;%s\nc;d;nir;%s\n",
                                            CELLS[_i][0], CELLS[_i][1]);
    g_autoptr(CfManifest) manifest = parse(text, &error);
    assert_ok(manifest);
    if (!CELLS[_i][2]) {
        ck_assert(manifest->ambiguity && g_str_has_prefix(manifest->ambiguity, "line 2: n is"));
        return;
    }
    g_autofree char *wanted = g_strdup_printf("{\"n\":%s}", CELLS[_i][2]);
    ck_assert_str_eq(cf_manifest_entry(manifest, 0)->metadata, wanted);
    ck_assert_ptr_null(manifest->ambiguity);
}
END_TEST

static void put(const char *name, const char *text) {
    g_autofree char *folder = g_path_get_dirname(test_scratch_path(name));
    g_mkdir_with_parents(folder, 0700);
    ck_assert(g_file_set_contents(test_scratch_path(name), text, -1, NULL));
}

START_TEST(a_missing_file_is_named) {
    g_autoptr(GError) error = NULL;
    put("here.jpg", "");
    put("m.csv", "path,subject\nhere.jpg,a\ngone.jpg,b\n");
    g_autofree char *words =
        g_strdup_printf("line 3: cannot read %s", test_scratch_path("gone.jpg"));
    assert_refused(cf_manifest_open(test_scratch_path("m.csv"), "photo", &error),
                   CF_ERROR_NOT_FOUND, words);
}
END_TEST

static const struct {
    const char *picture, *modality;
} LAYOUTS[] = {{"f/badge-1/a.JPG", "photo"},          {"f/Depth/badge-1/a.png", "depth"},
               {"f/badge-1/sketch/a.heic", "sketch"}, {"f/Sketches/badge-1.png", "sketch"},
               {"f/photos/badge-1/a.png", "photo"},   {"f/badge-1/depth/a.png", "depth"},
               {"f/nir/badge-1.pgm", "nir"},          {"f/badge-1.jpeg", "photo"}};

START_TEST(a_folder_gives_subject_and_modality) {
    g_autoptr(GError) error = NULL;
    put(LAYOUTS[_i].picture, "");
    put("f/Thumbs.db", "");
    put("f/._a.jpg", "");
    put("f/__MACOSX/x/y/z/a.jpg", "");
    g_autoptr(CfManifest) manifest = cf_manifest_open(test_scratch_path("f"), "photo", &error);
    assert_ok(manifest);
    ck_assert_uint_eq(manifest->entries->len, 1);
    ck_assert_str_eq(cf_manifest_entry(manifest, 0)->subject, "badge-1");
    ck_assert_str_eq(cf_manifest_entry(manifest, 0)->modality, LAYOUTS[_i].modality);
}
END_TEST

START_TEST(a_folder_without_one_layout_is_refused) {
    g_autoptr(GError) error = NULL;
    const char *folder = test_scratch_path("f");
    put("f/notes.txt", "");
    ck_assert_int_eq(symlink(".", test_scratch_path("f/loop")), 0);
    assert_refused(cf_manifest_open(folder, "photo", &error), CF_ERROR_INVALID, "no pictures");
    unlink(test_scratch_path("f/loop"));
    put("f/a/b/c/1.jpg", "");
    assert_refused(cf_manifest_open(folder, "photo", &error), CF_ERROR_INVALID, "too deep");
    put("f/a/1.jpg", "");
    assert_refused(cf_manifest_open(folder, "photo", &error), CF_ERROR_INVALID, "different depths");
}
END_TEST

START_TEST(modalities_are_not_taken_for_people) {
    g_autoptr(GError) error = NULL;
    put("f/photo/badge-1.jpg", "");
    put("f/drawing/badge-1.jpg", "");
    assert_refused(cf_manifest_open(test_scratch_path("f"), "photo", &error), CF_ERROR_INVALID,
                   "photo looks like a modality, and drawing");
}
END_TEST

START_TEST(swapped_eye_columns_are_refused_but_not_a_picture_upside_down) {
    g_autoptr(GError) error = NULL;
    put("a.jpg", "");
    put("m.csv", HEADER "\na.jpg,a,nir,90,5,10,7\na.jpg,b,nir,,,,\n");
    assert_refused(cf_manifest_open(test_scratch_path("m.csv"), NULL, &error), CF_ERROR_INVALID,
                   "swap the columns");
    put("m.csv", HEADER "\na.jpg,a,nir,90,5,10,7\na.jpg,b,nir,10,5,90,7\n");
    g_autoptr(CfManifest) manifest = cf_manifest_open(test_scratch_path("m.csv"), NULL, &error);
    assert_ok(manifest);
}
END_TEST

static CfDataset *in_bands(const char *rows, GError **error) {
    g_autofree char *text = g_strconcat("path,subject,modality,capture\n", rows, NULL);
    CfManifest *manifest = parse(text, error);
    CfBands bands;
    ck_assert(cf_bands_of_manifest(manifest, &bands, error));
    g_autoptr(CfDataset) dataset = cf_dataset_new(bands);
    return cf_dataset_add(dataset, manifest, 0, error) ? g_steal_pointer(&dataset) : NULL;
}

static void put_blank_picture(const char *name, size_t side) {
    g_autofree char *pixels = g_strnfill(side * side, 'x');
    g_autofree char *text = g_strdup_printf("P5 %zu %zu 255\n%s", side, side, pixels);
    put(name, text);
}

START_TEST(eye_points_of_a_smaller_band_are_scaled_to_the_first) {
    g_autoptr(GError) error = NULL;
    put_blank_picture("photo.pgm", 60);
    put_blank_picture("nir.pgm", 20);
    put("m.csv", HEADER ",capture\nphoto.pgm,a,photo,,,,,1\nnir.pgm,a,nir,5,8,15,9,1\n");
    g_autoptr(CfDataset) dataset = cf_dataset_new((CfBands){2, {"photo", "nir"}});
    CfManifest *manifest = cf_manifest_open(test_scratch_path("m.csv"), NULL, &error);
    assert_ok(manifest && cf_dataset_add(dataset, manifest, 0, &error));
    CfPoint eyes[2];
    ck_assert(cf_item_eyes(cf_dataset_item(dataset, 0), eyes));
    ck_assert(eyes[0].x == 15 && eyes[0].y == 24 && eyes[1].x == 45 && eyes[1].y == 27);
}
END_TEST

START_TEST(rows_of_one_capture_and_person_are_bands) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfDataset) dataset = in_bands("an,a,nir,1\nbp,b,photo,1\nap,a,photo,1\n", &error);
    assert_ok(dataset);
    ck_assert_str_eq(dataset->modalities->pdata[0], "photo+nir");
    ck_assert_uint_eq(dataset->items->len, 2);
    ck_assert_str_eq(cf_dataset_item(dataset, 0)->pictures[0]->path, "set/ap");
    ck_assert_str_eq(cf_dataset_item(dataset, 0)->pictures[1]->path, "set/an");
    ck_assert_ptr_null(cf_dataset_item(dataset, 1)->pictures[1]);

    g_autoptr(CfDataset) single = in_bands("an,a,nir,1\nap,a,photo,2\n", &error);
    ck_assert_int_eq(single->bands.count, 0);
    assert_refused(in_bands("x,a,nir,1\ny,a,photo,1\nz,a,nir,1\n", &error), CF_ERROR_INVALID,
                   "line 4: set/x and set/z are both the nir band");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_manifest_reads_the_same_however_it_was_saved, 0,
                        G_N_ELEMENTS(FORMS));
    tcase_add_loop_test(tests, utf16_of_either_byte_order_is_read, 0, 2);
    tcase_add_loop_test(tests, a_fault_is_named_with_its_line, 0, G_N_ELEMENTS(FAULTS));
    tcase_add_test(tests, limits_and_an_absent_modality_are_refused);
    tcase_add_loop_test(tests, a_cell_is_a_number_however_a_spreadsheet_writes_it, 0,
                        G_N_ELEMENTS(CELLS));
    tcase_add_test(tests, other_columns_become_metadata_without_loss);
    tcase_add_test(tests, a_missing_file_is_named);
    tcase_add_test(tests, modalities_are_not_taken_for_people);
    tcase_add_test(tests, swapped_eye_columns_are_refused_but_not_a_picture_upside_down);
    tcase_add_loop_test(tests, a_folder_gives_subject_and_modality, 0, G_N_ELEMENTS(LAYOUTS));
    tcase_add_test(tests, a_folder_without_one_layout_is_refused);
    tcase_add_test(tests, eye_points_of_a_smaller_band_are_scaled_to_the_first);
    tcase_add_test(tests, rows_of_one_capture_and_person_are_bands);
}
