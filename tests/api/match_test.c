/* Enrolling, identifying and verifying, on both databases. */
#include "tests/api/site.h"

#include <math.h>

static const char *trained(const char *manifest, const char *method) {
    const char *program = test_build_path("crossface"), *model = test_scratch_path("trained.model");
    const char *folder = test_scratch_path("../faces");
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        run_program((const char *[]){program, "synth", folder, "--people=40", "--captures=2",
                                     "--seed=5", NULL});
    run_program((const char *[]){program, "train", text_of("%s/%s", folder, manifest), "-o", model,
                                 "--method", method, "--features=intensity", NULL});
    return model;
}

enum { PEOPLE = 8 };

START_TEST(sketches_find_the_photos_enrolled_before_a_crash) {
    DaemonOptions options = {.db = test_database(_i), .model = trained("train.csv", "ldsr")};
    g_autoptr(Daemon) first = daemon_start(options);
    for (unsigned person = 0; person < PEOPLE; person++)
        assert_text(enrol_person(first->client, person), "modality", "photo");
    daemon_kill(first);
    g_autoptr(Daemon) daemon = daemon_start(options);
    int found = 0;
    double own = 0, other = 0;
    for (unsigned person = 0; person < PEOPLE; person++) {
        Drawing sketch = drawing_of(person, CF_SYNTHETIC_SKETCH, 1);
        const char *query = text_of("modality=sketch&eyes=%s", sketch.eyes);
        const Reply *reply = ask(daemon->client, 200, sketch.jpeg, "POST /identify?%s", query);
        ck_assert_int_eq(reply_count(reply, "candidates"), PEOPLE);
        found +=
            g_str_equal(reply_text(reply, "candidates.0.subject"), text_of("person-%u", person));
        own += reply_number(ask(daemon->client, 200, sketch.jpeg,
                                "POST /verify?%s&subject=person-%u", query, person),
                            "score");
        other +=
            reply_number(ask(daemon->client, 200, sketch.jpeg, "POST /verify?%s&subject=person-%u",
                             query, (person + 1) % PEOPLE),
                         "score");
    }
    ck_assert_int_ge(found, PEOPLE - 2);
    ck_assert_double_gt(own / PEOPLE, other / PEOPLE + 0.2);
}
END_TEST

static const Reply *send_bands(Client *client, long status, unsigned person, unsigned capture,
                               const char *target) {
    Drawing photo = drawing_of(person, CF_SYNTHETIC_PHOTO, capture),
            nir = drawing_of(person, CF_SYNTHETIC_NIR, capture);
    Part parts[] = {
        {"image.nir", nir.jpeg}, {"image.photo", photo.jpeg}, {"eyes", span_of(photo.eyes)}, {0}};
    return ask_with_parts(client, status, parts, target);
}

START_TEST(an_rtpp_model_enrols_and_identifies_two_band_captures) {
    g_autoptr(Daemon) daemon = daemon_start(
        (DaemonOptions){.db = test_database(_i), .model = trained("bands-train.csv", "rtpp")});
    Client *client = daemon->client;
    assert_text(ask(client, 200, NO_BODY, "GET /model"), "bands.1", "nir");
    for (unsigned person = 0; person < PEOPLE; person++)
        assert_text(send_bands(client, 201, person, 0,
                               text_of("/enroll?subject=person-%u&id=%u", person, person)),
                    "modality", "photo+nir");
    for (unsigned person = 0; person < PEOPLE; person++) {
        const char *target = person % 2 ? "/identify" : "/identify?classifier=sparse";
        assert_text(send_bands(client, 200, person, 1, target), "candidates.0.subject",
                    text_of("person-%u", person));
    }
    ask(client, 200, NO_BODY, "GET /templates/0/crop?band=nir");
    Drawing photo = drawing_of(0, CF_SYNTHETIC_PHOTO, 0);
    assert_error(
        ask_with_parts(client, 400, (Part[]){{"image.photo", photo.jpeg}, {0}}, "/identify"),
        "missing_band", "image.nir");
    assert_error(ask(client, 400, photo.jpeg, "POST /identify"), "missing_band", "image.photo");
    assert_error(send_bands(client, 400, 0, 0, "/identify?image.thermal=QQ"), "invalid_parameter",
                 "only the bands photo+nir");
}
END_TEST

START_TEST(raw_multipart_and_json_bodies_give_the_same_reply) {
    g_autoptr(Daemon) daemon = site_start(_i);
    Client *client = daemon->client;
    enrol_person(client, 1);
    Drawing photo = drawing_of(1, CF_SYNTHETIC_PHOTO, 0);
    const char *target = text_of("/identify?modality=photo&eyes=%s", photo.eyes);
    const Reply *reply = ask(client, 200, photo.jpeg, "POST %s", target);
    assert_text(reply, "match", "person-1");
    assert_text(reply, "candidates.0.template", "photo-1");
    ck_assert_double_eq_tol(reply_number(reply, "face.eyes.0"), g_ascii_strtod(photo.eyes, NULL),
                            0.01);
    g_autofree char *raw = g_strdup(reply->body->str);
    ck_assert_str_eq(
        ask_with_parts(client, 200, (Part[]){{"image", photo.jpeg}, {0}}, target)->body->str, raw);
    const char *json = text_of("{\"image\": \"%s\", \"modality\": \"PHOTO\", \"eyes\": [%s]}",
                               base64_of(photo.jpeg), photo.eyes);
    ck_assert_str_eq(ask(client, 200, span_of(json), "POST /identify")->body->str, raw);
    client->header = "Transfer-Encoding: chunked";
    ck_assert_str_eq(ask(client, 200, photo.jpeg, "POST %s", target)->body->str, raw);
}
END_TEST

START_TEST(an_embedding_stands_in_for_its_picture) {
    g_autoptr(Daemon) daemon = site_start(_i);
    Client *client = daemon->client;
    Drawing photo = drawing_of(1, CF_SYNTHETIC_PHOTO, 0),
            sketch = drawing_of(1, CF_SYNTHETIC_SKETCH, 0);
    Part pictures[] = {{"image", sketch.jpeg},
                       {"eyes", span_of(sketch.eyes)},
                       {"reference", photo.jpeg},
                       {"reference_eyes", span_of(photo.eyes)},
                       {0}};
    double score =
        reply_number(ask_with_parts(client, 200, pictures, "/verify?modality=sketch"), "score");
    const Reply *reply =
        ask(client, 200, photo.jpeg, "POST /embed?modality=photo&eyes=%s", photo.eyes);
    const char *embedding = escaped(reply_text(reply, "embedding"));
    assert_text(ask(client, 201, NO_BODY, "POST /enroll?subject=a&embedding=%s", embedding), "face",
                "(null)");
    reply = ask(client, 200, sketch.jpeg, "POST /verify?modality=sketch&subject=a&eyes=%s",
                sketch.eyes);
    ck_assert_double_eq_tol(reply_number(reply, "score"), score, 1e-6);
    assert_error(ask(client, 409, vector_body(1), "POST /enroll?subject=a&model=other"),
                 "wrong_model", model_id(client));
}
END_TEST

START_TEST(bad_input_names_its_field_and_writes_nothing) {
    g_autoptr(Daemon) daemon = site_start(_i);
    Client *client = daemon->client;
    Drawing photo = drawing_of(1, CF_SYNTHETIC_PHOTO, 0);
    const char *enrol = text_of("POST /enroll?subject=a&eyes=%s", photo.eyes);
    assert_error(ask(client, 422, (Span){photo.jpeg.data, photo.jpeg.size / 3}, "%s", enrol),
                 "bad_picture", "image: ");
    assert_error(ask(client, 422, span_of("photo.jpg"), "%s", enrol), "bad_picture", "@FILE");
    assert_error(ask(client, 422, span_of(photo.jpeg.data), "%s", enrol), "bad_picture",
                 "--data-binary");
    assert_error(ask(client, 400, NO_BODY, "%s", enrol), "missing_parameter", "image: ");
    assert_error(ask(client, 400, photo.jpeg, "%s&modality=xray", enrol), "unknown_modality",
                 "sketch");
    assert_error(ask(client, 400, photo.jpeg, "%s&face=all", enrol), "invalid_parameter", "face: ");
    assert_error(ask(client, 400, photo.jpeg, "%s&%%FF=1", enrol), "unknown_parameter", "\uFFFD");
    assert_error(ask(client, 400, vector_body(1), "%s", enrol), "invalid_parameter",
                 "one or the other");
    assert_error(ask(client, 400, photo.jpeg, "POST /enroll?subject=a&eyes=9,9,9,9"),
                 "invalid_parameter", "eyes: ");
    assert_error(ask(client, 422, photo.jpeg, "POST /enroll?subject=a&eyes=90,90,94,90"),
                 "poor_face", "image: ");
    assert_error(ask(client, 400, NO_BODY, "POST /enroll?subject=a&embedding=QUJD"),
                 "invalid_parameter", "has 3 bytes");
    Vector broken = {{1, NAN}};
    assert_error(ask(client, 400, NO_BODY, "POST /enroll?subject=a&embedding=%s",
                     escaped(base64_of((Span){(char *)&broken, sizeof broken}))),
                 "invalid_parameter", "not a number");
    assert_error(ask(client, 400, vector_body(1), "POST /identify"), "missing_parameter",
                 "modality: ");
    assert_error(ask(client, 404, vector_body(1), "POST /identify?modality=photo&gallery=x"),
                 "not_found", "gallery");
    assert_error(ask(client, 404, vector_body(1), "POST /verify?modality=photo&subject=a"),
                 "not_found", "subject");
    assert_error(ask(client, 400, vector_body(1), "POST /verify?modality=photo"),
                 "missing_parameter", "reference");
    assert_error(ask(client, 422, vector_body(1), "POST /verify?modality=photo&reference=QUJD"),
                 "bad_picture", "reference: ");
    client->header = "Content-Encoding: gzip";
    assert_error(ask(client, 415, photo.jpeg, "%s", enrol), "unsupported_encoding",
                 "Content-Encoding");
    client->header = NULL;
    ck_assert_int_eq(reply_count(ask(client, 200, NO_BODY, "GET /templates"), "templates"), 0);
}
END_TEST

static double threshold_of(Client *client, const char *query) {
    return reply_number(
        ask(client, 200, vector_body(0), "POST /identify?modality=sketch&%s", query), "threshold");
}

START_TEST(the_threshold_follows_the_rate_and_what_was_searched) {
    g_autoptr(Daemon) daemon = site_start(_i);
    Client *client = daemon->client;
    import_vectors(client, 0, 5);
    double few = threshold_of(client, "");
    ck_assert(reply_number(&client->reply, "false_match_rate") == 0.01 &&
              !reply_flag(&client->reply, "extrapolated"));
    ck_assert_double_gt(threshold_of(client, "false_match_rate=1e-6"), few);
    ck_assert(reply_flag(&client->reply, "extrapolated"));
    import_vectors(client, 5, 495);
    ck_assert_double_gt(threshold_of(client, ""), few);
    assert_text(&client->reply, "match", "subject-0");
    double many = reply_number(&client->reply, "threshold");
    ck_assert_double_lt(reply_number(&client->reply, "candidates.0.false_match_chance"), 1e-6);
    ck_assert_double_gt(reply_number(&client->reply, "candidates.2.false_match_chance"), 0.1);
    ck_assert_double_lt(
        threshold_of(client, text_of("filter=%s", escaped("{\"n\": {\"gte\": 10, \"lt\": 15}}"))),
        many);
    ck_assert_int_eq(reply_count(&client->reply, "candidates"), 5);
    ck_assert_int_ge(reply_number(&client->reply, "candidates.0.metadata.n"), 10);
    assert_text(&client->reply, "match", "(null)");
    int alarms = 0;
    for (unsigned stranger = 1000; stranger < 1100; stranger++)
        alarms += !cJSON_IsNull(reply_item(
            ask(client, 200, vector_body(stranger), "POST /identify?modality=photo"), "match"));
    ck_assert_int_le(alarms, 3);
}
END_TEST

START_TEST(a_verification_decides_by_rate_or_threshold_or_says_why_not) {
    g_autoptr(Daemon) daemon = site_start(_i);
    Client *client = daemon->client;
    ck_assert(strstr(
        reply_text(ask(client, 200, vector_body(1), "POST /identify?modality=photo"), "reason"),
        "no templates"));
    ask(client, 201, vector_body(1), "POST /enroll?subject=a&modality=sketch");
    const Reply *reply = ask(client, 200, vector_body(1), "POST /verify?subject=a&modality=photo");
    ck_assert(reply_flag(reply, "match") && reply_number(reply, "false_match_rate") == 0.001);
    ck_assert(!reply_flag(ask(client, 200, vector_body(2), "POST /verify?subject=a&modality=photo"),
                          "match"));
    reply = ask(client, 200, vector_body(1), "POST /verify?subject=a&modality=sketch");
    ck_assert(reply_flag(reply, "match") && reply_number(reply, "false_match_chance") < 0.001);
    reply = ask(client, 200, vector_body(2), "POST /verify?subject=a&modality=sketch");
    ck_assert(!reply_flag(reply, "match") && reply_number(reply, "false_match_chance") > 0.001);
    reply = ask(client, 200, vector_body(2),
                "POST /verify?subject=a&modality=sketch&threshold=-0.9&false_match_rate=0.1");
    ck_assert(reply_flag(reply, "match") && reply_number(reply, "threshold") == -0.9);
    Span picture = drawing_of(1, CF_SYNTHETIC_PHOTO, 0).jpeg, tiny = span_of("90,120,96,120");
    Part parts[] = {
        {"image", picture}, {"eyes", tiny}, {"reference", picture}, {"reference_eyes", tiny}, {0}};
    reply = ask_with_parts(client, 200, parts, "/verify?modality=photo");
    ck_assert(!reply_flag(reply, "match") && strstr(reply_text(reply, "reason"), "both faces"));
}
END_TEST

/* The vector `seed`, plus `share` of the vector `other`. */
static Span blend_of(unsigned seed, float share, unsigned other) {
    Vector vector = vector_of(seed);
    cf_add_scaled(vector.values, share, vector_of(other).values, DIMENSION);
    return span_of(text_of("{\"embedding\": \"%s\"}",
                           base64_of((Span){(char *)vector.values, sizeof vector.values})));
}

START_TEST(a_gallery_of_like_faces_raises_what_searches_and_verifications_need) {
    g_autoptr(Daemon) daemon = site_start(_i);
    Client *client = daemon->client;
    for (unsigned person = 0; person < 20; person++)
        ask(client, 201, blend_of(person, 1.5f, 99), "POST /enroll?subject=%u", person);
    const char *identify = "POST /identify?modality=photo";
    const char *verify = "POST /verify?modality=photo&subject=3";
    assert_text(ask(client, 200, blend_of(50, 1.5f, 99), "%s", identify), "match", "(null)");
    ck_assert(!reply_flag(ask(client, 200, blend_of(50, 1.5f, 99), "%s", verify), "match"));
    ck_assert_double_gt(reply_number(&client->reply, "score"), 0.55);
    assert_text(ask(client, 201, blend_of(3, 1.4f, 99), "POST /enroll?subject=again"),
                "duplicate_of.subject", "3");
    assert_text(ask(client, 200, blend_of(3, 1.6f, 99), "%s", identify), "match", "3");
    ck_assert(reply_flag(ask(client, 200, blend_of(3, 1.6f, 99), "%s", verify), "match"));
}
END_TEST

START_TEST(strangers_in_one_modality_do_not_hide_a_match_in_another) {
    g_autoptr(Daemon) daemon = site_start(_i);
    Client *client = daemon->client;
    import_vectors(client, 0, 20);
    for (unsigned person = 100; person < 110; person++)
        ask(client, 201, blend_of(person, 3, 99), "POST /enroll?subject=%u&modality=sketch",
            person);
    for (int top_k = 1; top_k <= 21; top_k += 20) {
        const Reply *reply =
            ask(client, 200, blend_of(7, 1.2f, 99),
                "POST /identify?modality=sketch&false_match_rate=0.1&top_k=%d", top_k);
        assert_text(reply, "match", "subject-7");
        assert_text(reply, "candidates.0.subject", "subject-7");
        ck_assert_int_eq(reply_count(reply, "candidates"), top_k);
        ck_assert(reply_number(reply, "candidates.0.score") >= reply_number(reply, "threshold"));
    }
    assert_text(&client->reply, "candidates.1.modality", "sketch");
    ck_assert_double_gt(reply_number(&client->reply, "candidates.1.score"),
                        reply_number(&client->reply, "candidates.0.score"));
    assert_text(ask(client, 200, blend_of(50, 1.2f, 99), "POST /identify?modality=sketch"), "match",
                "(null)");
}
END_TEST

START_TEST(the_sparse_classifier_ranks_a_shortlist_by_residual) {
    g_autoptr(Daemon) daemon = site_start(_i);
    import_vectors(daemon->client, 0, 600);
    const Reply *reply = ask(daemon->client, 200, vector_body(7),
                             "POST /identify?modality=photo&classifier=sparse&top_k=3");
    assert_text(reply, "match", "subject-7");
    ck_assert_int_eq(reply_count(reply, "candidates"), 3);
    ck_assert_double_lt(reply_number(reply, "candidates.0.residual"), 0.3);
    ck_assert_double_gt(reply_number(reply, "candidates.1.residual"), 0.9);
    ck_assert_int_eq(reply_count(ask(daemon->client, 200, vector_body(7),
                                     "POST /identify?modality=photo&top_k=1000"),
                                 "candidates"),
                     600);
}
END_TEST

START_TEST(a_retried_enrolment_is_harmless_and_a_duplicate_is_reported) {
    g_autoptr(Daemon) daemon = site_start(_i);
    Client *client = daemon->client;
    assert_text(enrol_person(client, 1), "duplicate_of", "(null)");
    Drawing photo = drawing_of(1, CF_SYNTHETIC_PHOTO, 0);
    const char *enrol = text_of("POST /enroll?eyes=%s", photo.eyes);
    ck_assert(reply_flag(ask(client, 200, photo.jpeg, "%s&subject=person-1&id=photo-1", enrol),
                         "repeated"));
    assert_error(ask(client, 409, photo.jpeg, "%s&subject=other&id=photo-1", enrol), "conflict",
                 "id");
    ck_assert_int_eq(reply_count(ask(client, 200, NO_BODY, "GET /templates"), "templates"), 1);
    assert_text(ask(client, 201, photo.jpeg, "%s&subject=other", enrol), "duplicate_of.subject",
                "person-1");
    assert_text(ask(client, 201, photo.jpeg, "%s&subject=third&check_duplicate=false", enrol),
                "duplicate_of", "(null)");
    assert_text(ask(client, 201, vector_body(1), "POST /enroll?subject=stranger"), "duplicate_of",
                "(null)");
}
END_TEST

void add_tests(TCase *tests) {
    int databases = test_databases();
    tcase_add_loop_test(tests, sketches_find_the_photos_enrolled_before_a_crash, 0, databases);
    tcase_add_loop_test(tests, an_rtpp_model_enrols_and_identifies_two_band_captures, 0, databases);
    tcase_add_loop_test(tests, raw_multipart_and_json_bodies_give_the_same_reply, 0, databases);
    tcase_add_loop_test(tests, an_embedding_stands_in_for_its_picture, 0, databases);
    tcase_add_loop_test(tests, bad_input_names_its_field_and_writes_nothing, 0, databases);
    tcase_add_loop_test(tests, the_threshold_follows_the_rate_and_what_was_searched, 0, databases);
    tcase_add_loop_test(tests, a_verification_decides_by_rate_or_threshold_or_says_why_not, 0,
                        databases);
    tcase_add_loop_test(tests, a_gallery_of_like_faces_raises_what_searches_and_verifications_need,
                        0, databases);
    tcase_add_loop_test(tests, strangers_in_one_modality_do_not_hide_a_match_in_another, 0,
                        databases);
    tcase_add_loop_test(tests, the_sparse_classifier_ranks_a_shortlist_by_residual, 0, databases);
    tcase_add_loop_test(tests, a_retried_enrolment_is_harmless_and_a_duplicate_is_reported, 0,
                        databases);
}
