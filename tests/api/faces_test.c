/* Real pictures with no eye points, through the built-in models. */
#include "config.h"

#include "core/runtime/base/file.h"
#include "tests/api/site.h"

static GBytes *picture_of(const char *modality, int person) {
    g_autoptr(GError) error = NULL;
    g_autofree char *manifest = NULL;
    const char *folder = test_shared_path("data/cuhk-original");
    assert_ok(g_file_get_contents(
        text_of("%s/%s.csv", folder, g_str_equal(modality, "photo") ? "gallery" : "probe"),
        &manifest, NULL, &error));
    g_auto(GStrv) rows = g_strsplit(manifest, "\n", 0);
    const char *row = rows[1 + person];
    GBytes *bytes =
        cf_file_read(text_of("%s/%.*s", folder, (int)strcspn(row, ","), row), SIZE_MAX, &error);
    assert_ok(bytes);
    return bytes;
}

/* Persons 0 and 1 side by side, the second a little smaller. */
static GBytes *two_people(void) {
    enum { SIDE = 400 };
    g_autoptr(GError) error = NULL;
    g_auto(CfImage) both = cf_image_new(2 * SIDE, SIDE, 3);
    for (int person = 0; person < 2; person++) {
        g_autoptr(GBytes) bytes = picture_of("photo", person);
        g_autoptr(CfPicture) picture = cf_picture_open(bytes, &error);
        g_auto(CfImage) half = cf_image_new(SIDE, SIDE, 3);
        assert_ok(cf_picture_warp(picture, (CfSimilarity){.a = person ? 2.3F : 2, .dx = 80}, &half,
                                  &error));
        for (int y = 0; y < SIDE; y++)
            memcpy(both.pixels + (2 * y + person) * SIDE * 3, half.pixels + y * SIDE * 3, SIDE * 3);
    }
    return cf_image_encode_jpeg(&both, 92, &error);
}

static void enrol_photos(Client *client, int count) {
    for (int person = 0; person < count; person++) {
        g_autoptr(GBytes) photo = picture_of("photo", person);
        ask(client, 201, body_of(photo), "POST /enroll?subject=person-%d", person);
    }
}

START_TEST(a_built_in_model_finds_a_sketch_with_no_eye_points) {
    g_autoptr(Daemon) daemon = daemon_start((DaemonOptions){.model = _i ? "basic" : NULL});
    enrol_photos(daemon->client, 3);
    g_autoptr(GBytes) sketch = picture_of("sketch", 1);
    const Reply *reply =
        ask(daemon->client, 200, body_of(sketch), "POST /identify?modality=sketch");
    assert_text(reply, "candidates.0.subject", "person-1");
    ck_assert(!reply_flag(reply, "face.from_eyes") && reply_number(reply, "face.confidence") > 0);
    ck_assert_int_eq(reply_count(reply, "face.landmarks"), CF_LANDMARKS);
    ck_assert_double_gt(reply_number(reply, "face.quality.size"), 50);
    ck_assert_double_gt(reply_number(reply, "face.eyes.0"), reply_number(reply, "face.box.0"));
}
END_TEST

START_TEST(eye_points_do_not_vouch_for_a_face) {
    g_autoptr(Daemon) daemon = daemon_start((DaemonOptions){.model = _i ? "basic" : NULL});
    Client *client = daemon->client;
    Drawing photo = drawing_of(1, CF_SYNTHETIC_PHOTO, 0);
    ask(client, 201, photo.jpeg, "POST /enroll?subject=a&eyes=%s", photo.eyes);
    g_auto(CfImage) tiles = cf_image_new(200, 250, 1);
    for (int i = 0; i < 200 * 250; i++)
        tiles.pixels[i] = (i % 200 / 13 + i / 200 / 17) % 2 ? 60 : 200;
    g_autoptr(GBytes) wall = cf_image_encode_jpeg(&tiles, 92, NULL);
    assert_error(ask(client, 422, body_of(wall), "POST /enroll?subject=b&eyes=%s", photo.eyes),
                 "poor_face", "no face is seen");
    Part parts[] = {{"image", body_of(wall)},
                    {"eyes", span_of(photo.eyes)},
                    {"reference", body_of(wall)},
                    {"reference_eyes", span_of(photo.eyes)},
                    {0}};
    assert_error(ask_with_parts(client, 422, parts, "/verify?modality=photo"), "poor_face",
                 "reference: no face is seen");
}
END_TEST

START_TEST(several_faces_are_chosen_from_or_all_answered) {
    g_autoptr(Daemon) daemon = daemon_start((DaemonOptions){.model = "built-in"});
    Client *client = daemon->client;
    enrol_photos(client, 3);
    g_autoptr(GBytes) group = two_people();
    const Reply *reply = ask(client, 200, body_of(group), "POST /detect");
    ck_assert(reply_count(reply, "faces") == 2 && reply_number(reply, "width") == 800);
    ck_assert(cJSON_IsFalse(reply_item(reply, "faces_left_out")));
    assert_text(ask(client, 200, body_of(group), "POST /identify?modality=photo"),
                "candidates.0.subject", "person-0");
    reply = ask(client, 200, body_of(group), "POST /identify?modality=photo&face=all");
    assert_text(reply, "faces.0.candidates.0.subject", "person-0");
    assert_text(reply, "faces.1.candidates.0.subject", "person-1");
    assert_error(ask(client, 422, body_of(group), "POST /enroll?subject=a"), "several_faces",
                 "face=largest");
    ck_assert_double_lt(
        reply_number(ask(client, 201, body_of(group), "POST /enroll?subject=a&face=largest"),
                     "face.eyes.0"),
        400);
}
END_TEST

START_TEST(a_picture_with_no_face_is_named_by_its_field) {
    g_autoptr(Daemon) daemon = daemon_start((DaemonOptions){0});
    g_auto(CfImage) grey = cf_image_new(320, 240, 1);
    memset(grey.pixels, 128, 320 * 240);
    g_autoptr(GBytes) blank = cf_image_encode_jpeg(&grey, 90, NULL);
    g_autoptr(GBytes) photo = picture_of("photo", 0);
    Part parts[] = {{"image", body_of(photo)}, {"reference", body_of(blank)}, {0}};
    assert_error(ask_with_parts(daemon->client, 422, parts, "/verify?modality=photo"), "no_face",
                 "reference: ");
    assert_error(ask(daemon->client, 422, body_of(blank), "POST /detect"), "no_face", "image: ");
}
END_TEST

START_TEST(a_door_camera_gets_only_the_decision) {
#define REST "\"modality\":\"photo\",\"liveness_test\":\"texture\"}\n"
    g_autoptr(Daemon) daemon = daemon_start((DaemonOptions){0});
    enrol_photos(daemon->client, 2);
    g_autoptr(Client) camera = client_new(
        daemon->client->url, make_key(daemon->client, "name=door&scope=decide&modality=photo"));
    g_autoptr(GBytes) photo = picture_of("photo", 1);
    ck_assert_str_eq(ask(camera, 200, body_of(photo), "POST /identify")->body->str,
                     "{\"match\":\"person-1\"," REST);
    ck_assert_str_eq(ask(camera, 200, body_of(photo), "POST /verify?subject=person-1")->body->str,
                     "{\"match\":true," REST);
    ck_assert_str_eq(ask(camera, 200, body_of(photo), "POST /verify?subject=person-0")->body->str,
                     "{\"match\":false," REST);
    ck_assert_str_eq(ask(camera, 200, body_of(photo), "POST /verify?subject=nobody")->body->str,
                     "{\"match\":false," REST);
    ask(daemon->client, 201, NO_BODY, "PUT /galleries/empty");
    ck_assert_str_eq(ask(camera, 200, body_of(photo), "POST /identify?gallery=empty")->body->str,
                     "{\"match\":null," REST);
}
END_TEST

START_TEST(missing_weights_or_provider_stop_the_start) {
    g_autofree char *no_weights = daemon_run(
        (DaemonOptions){.variable = text_of("CROSSFACE_WEIGHTS=%s", test_scratch_path("."))}, 1);
    ck_assert_msg(strstr(no_weights, "weights"), "%s", no_weights);
    g_autofree char *no_provider =
        daemon_run((DaemonOptions){.arguments = {"--set=provider=abacus"}}, 1);
    ck_assert_msg(strstr(no_provider, "abacus"), "%s", no_provider);
    g_autofree char *no_network =
        daemon_run((DaemonOptions){.db = test_scratch_path("other.db"),
                                   .arguments = {"--set=network=mine.json"}},
                   1);
    ck_assert_msg(strstr(no_network, "mine.json"), "%s", no_network);
}
END_TEST

void add_tests(TCase *tests) {
    test_require_shared();
#ifndef HAVE_OPENVINO
    test_skip("needs OpenVINO");
#endif
    g_autoptr(CfFinder) dlib = cf_finder_open(CF_DETECTOR_DLIB, CF_PREPROCESSING, NULL, NULL);
    tcase_add_loop_test(tests, eye_points_do_not_vouch_for_a_face, 0, 2);
    tcase_add_loop_test(tests, a_built_in_model_finds_a_sketch_with_no_eye_points, 0, dlib ? 2 : 1);
    tcase_add_test(tests, several_faces_are_chosen_from_or_all_answered);
    tcase_add_test(tests, a_picture_with_no_face_is_named_by_its_field);
    tcase_add_test(tests, a_door_camera_gets_only_the_decision);
    tcase_add_test(tests, missing_weights_or_provider_stop_the_start);
}
