/* Reading requests from bytes. */
#include "server/text/base64.h"
#include "server/text/json_reader.h"
#include "tests/api/site.h"

#include "server/api/access.h"
#include "server/api/routes.h"
#include "server/api/routing.h"

/* Its base64 has the two characters in which the alphabets differ. */
#define PICTURE "\?\?\?>>>."
#define MULTIPART "multipart/form-data; boundary=X"
#define PART(name, value)                                                                          \
    "--X\r\nContent-Disposition: form-data; name=" name "\r\n\r\n" value "\r\n"

static Arguments arguments;

static bool parse_bytes(const char *method, const char *target, const char *type, Span body,
                        GError **error) {
    arguments_clear(&arguments);
    Span rest = span_of(target);
    const Route *route = route_find(method, span_cut(&rest, '?'), error);
    HttpRequest request = {
        .target = target, .content_type = type, .body = body.data, .body_size = body.size};
    return route && route_read_arguments(route, &request, &arguments, error);
}

static bool parse(const char *target, const char *type, const char *body, GError **error) {
    return parse_bytes("POST", target, type, span_of(body), error);
}

static void assert_image(const char *bytes) {
    ck_assert(span_is(body_of(argument_bytes(&arguments, P_IMAGE)), bytes));
}

static const struct {
    const char *target, *type, *body;
} SAME_REQUEST[] = {
    {"/enroll?subject=a+%C3%A9&eyes=1,2,3,4", "application/x-www-form-urlencoded", PICTURE},
    {"/enroll?subject=a%20%c3%a9&&eyes=[1,%202,3,4e0]&", NULL, PICTURE},
    {"/enroll", NULL, "subject=a+%C3%A9&eyes=1,2,3,4&image=Pz8%2FPj4%2BLg%3D%3D\n"},
    {"/enroll", "application/x-www-form-urlencoded",
     "{\"subject\":\"a é\",\"eyes\":[1,2,3,4],\"image\":\"Pz8/Pj4+Lg==\",\"id\":null}"},
    {"/enroll?eyes=1,2,3,4", "Application/JSON; charset=utf-8",
     "\xEF\xBB\xBF {\r\n\"subj\\u0065ct\" : \"a "
     "\\u00e9\",\"image\":\"Pz8\\/\\nPj4+\\r\\nLg==\\n\"}\r\n"},
    {"/enroll?subject=a+é", NULL,
     "{\"eyes\":\"1, 2, 3, 4\",\"image\":\"data:image/jpeg;base64,Pz8_Pj4-Lg\"}"},
    {"/enroll?eyes=1,2,3,4&gallery=&face", MULTIPART,
     PART("subject", "a é") PART("id", "") PART("metadata", "") PART("image.nir; filename=\"\"", "")
         PART("image", "data:image/png;base64,Pz8/Pj4+Lg==") "--X--"},
    {"/enroll?eyes=1,2,3,4", NULL,
     "{\"subject\":\"a é\",\"check_duplicate\":\"\",\"image\":\"Pz8/Pj4+Lg==\"}"},
    {"/enroll?eyes=1,2,3,4", MULTIPART,
     PART("\"subject\"", "a é") PART("image", PICTURE) "--X--\r\n"},
    {"/enroll?eyes=1,2,3,4", MULTIPART "; charset=utf-8",
     "preamble\r\n" PART("subject", "a é")
         PART("\"image\"; filename=\"a;name=b\"", PICTURE) "--X--"},
    {"/enroll?subject=a+é&eyes=1,2,3,4", "multipart/form-data; charset=utf-8; BOUNDARY=\"X\"",
     "--X\r\ncontent-type: image/png\r\ncontent-disposition: form-data; filename=\"name=x\"; "
     "name=image\r\n\r\n" PICTURE "\r\n--X--\r\n"},
};

START_TEST(every_form_of_a_request_reads_the_same) {
    g_autoptr(GError) error = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(SAME_REQUEST); i++) {
        assert_ok(
            parse(SAME_REQUEST[i].target, SAME_REQUEST[i].type, SAME_REQUEST[i].body, &error));
        ck_assert(arguments.given == (TAKES(SUBJECT) | TAKES(EYES) | TAKES(IMAGE)));
        ck_assert_str_eq(argument_text(&arguments, P_SUBJECT), "a é");
        ck_assert(arguments.values[P_EYES].eyes[0] == 1 && arguments.values[P_EYES].eyes[3] == 4);
        assert_image(PICTURE);
    }
}
END_TEST

static const struct {
    const char *target, *type, *body;
    int status;
    const char *words;
} REFUSED[] = {
    {"/identify?topk=5", NULL, "", API_UNKNOWN_PARAMETER, "\"topk\"; this route takes image"},
    {"/identify", NULL, "{\"Modality\":\"nir\"}", API_UNKNOWN_PARAMETER, "Modality"},
    {"/identify?eyes.nir=1,2,3,4", NULL, "", API_UNKNOWN_PARAMETER, "eyes.nir"},
    {"/enroll", NULL, "picture", API_MISSING_PARAMETER, "subject"},
    {"/enroll?subject=a", NULL, "{\"subject\":\"b\"}", CF_ERROR_INVALID, "subject: is given twice"},
    {"/enroll?subject=a%00b", NULL, "", CF_ERROR_INVALID, "subject: holds a line break or control"},
    {"/enroll?subject=%FF", NULL, "", CF_ERROR_INVALID, "subject: not UTF-8"},
    {"/enroll?subject=50%", NULL, "", API_MALFORMED, "subject: a percent sign"},
    {"/enroll?subject=..", NULL, "", CF_ERROR_INVALID, "subject: cannot be"},
    {"/enroll?subject=", NULL, "", API_MISSING_PARAMETER, "subject: is required"},
    {"/subjects/a/merge?into=b&gallery=", NULL, "", CF_ERROR_INVALID, "gallery: is empty"},
    {"/keys?name=a&scope=search&galleries=", NULL, "", CF_ERROR_INVALID, "galleries: is empty"},
    {"/enroll", NULL, "{\"subject\":[\"a\"]}", CF_ERROR_INVALID, "subject: must be a string"},
    {"/identify?top_k=0", NULL, "", CF_ERROR_INVALID, "top_k: must be a whole number from 1"},
    {"/identify?top_k=1.5", NULL, "", CF_ERROR_INVALID, "top_k"},
    {"/identify?threshold=nan", NULL, "", CF_ERROR_INVALID, "threshold"},
    {"/identify?threshold=0,5", NULL, "", CF_ERROR_INVALID, "threshold"},
    {"/identify?eyes=1,2,3", NULL, "", CF_ERROR_INVALID, "eyes: must be four"},
    {"/identify?eyes=1,2,3,4,5", NULL, "", CF_ERROR_INVALID, "eyes: must be four"},
    {"/identify?face=first", NULL, "", CF_ERROR_INVALID, "face: must be one of largest, all"},
    {"/identify", NULL, "{\"image\":\"https://example.org/a.jpg\"}", CF_ERROR_INVALID,
     "image: not base64"},
    {"/identify", NULL, "{\"image\":\"QQ==QUJD\"}", CF_ERROR_INVALID, "image: not base64"},
    {"/identify", NULL, "{\"embedding\":[0.5]}", CF_ERROR_INVALID, "embedding: must be a string"},
    {"/identify", NULL, "{\"modality\":\"a\\u0000b\"}", API_MALFORMED, "wrong escape"},
    {"/identify", NULL, "{\"modality\":\"a\\u00zzb\"}", API_MALFORMED, "wrong escape"},
    {"/identify", NULL, "{\"modality\":\"\\ud800\"}", API_MALFORMED, "wrong escape"},
    {"/identify", NULL, "{\"modality\":\"\xC0\x80\"}", API_MALFORMED,
     "byte 14: a string is not UTF-8"},
    {"/identify", NULL, "{\"top_k\":1,\"top_k\":2}", CF_ERROR_INVALID, "top_k: is given twice"},
    {"/identify", NULL, "{\"filter\":{\"a\":[{\"b\":1,\"b\":2}]}}", CF_ERROR_INVALID,
     "filter: \"b\" is there twice"},
    {"/identify", NULL, "{\"top_k\":1} x", API_MALFORMED, "more after the object"},
    {"/identify", NULL, "{\"top_k\":1e999}", API_MALFORMED, "out of range"},
    {"/identify", NULL, "{\"filter\":{\"a\":01}}", API_MALFORMED, "expected a comma"},
    {"/identify", NULL, "{\"top_k\":1,}", API_MALFORMED, "expected a name"},
    {"/identify", NULL, "{\"top_k\":1", API_MALFORMED, "ends too soon"},
    {"/identify", "application/json", "[]", API_MALFORMED, "expected an object"},
    {"/identify", NULL, "\xFF\xFE{", API_MALFORMED, "UTF-16"},
    {"/identify?filter=3", NULL, "", API_MALFORMED, "filter: malformed JSON"},
    {"/identify", "multipart/form-data", "--X--", API_MALFORMED, "no usable boundary"},
    {"/identify", MULTIPART, "picture", API_MALFORMED, "does not hold its boundary"},
    {"/identify", MULTIPART, PART("image", "picture"), API_MALFORMED, "cut short"},
    {"/identify", MULTIPART, "--X\r\n\r\npicture\r\n--X--", API_MALFORMED, "has no name"},
    {"/keys", NULL, "admin", API_MALFORMED, "neither a JSON object nor a form"},
    {"/subjects/a/b", NULL, "", API_UNKNOWN_ROUTE, "%2F"},
    {"/subjects/a", NULL, "", API_WRONG_METHOD, "GET, PATCH, DELETE"},
};

START_TEST(a_wrong_request_is_refused_with_its_cause) {
    g_autoptr(GError) error = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(REFUSED); i++)
        assert_refused(parse(REFUSED[i].target, REFUSED[i].type, REFUSED[i].body, &error),
                       REFUSED[i].status, REFUSED[i].words);
}
END_TEST

START_TEST(an_empty_field_never_widens_a_deletion) {
    g_autoptr(GError) error = NULL;
    assert_refused(parse_bytes("DELETE", "/subjects/a?gallery=", NULL, span_of(""), &error),
                   CF_ERROR_INVALID, "gallery: is empty");
}
END_TEST

START_TEST(a_file_may_come_as_bare_base64) {
    g_autoptr(GError) error = NULL;
    g_autofree char *picture = g_strnfill(200, '?');
    g_autofree char *text = g_base64_encode((uint8_t *)picture, 200);
    g_autofree char *form = g_strdup_printf(PART("image", "%.76s\r\n%s") "--X--", text, text + 76);
    assert_ok(parse("/identify", MULTIPART, form, &error));
    assert_image(picture);
    assert_ok(parse("/identify", NULL, text, &error));
    assert_image(picture);
}
END_TEST

START_TEST(a_path_is_split_before_it_is_unescaped) {
    g_autoptr(GError) error = NULL;
    assert_ok(parse("/subjects/a%2Fmerge+%25/merge?into=7", NULL, "", &error));
    ck_assert_str_eq(argument_text(&arguments, P_NAME), "a/merge+%");
    assert_refused(parse_bytes("DELETE", "/subjects/", NULL, span_of(""), &error),
                   API_UNKNOWN_ROUTE, "no route");
}
END_TEST

START_TEST(a_picture_that_starts_like_a_form_stays_a_picture) {
    g_autoptr(GError) error = NULL;
    static const char BMP[] = "BM=\1\0\0\0\0\0\0";
    assert_ok(parse_bytes("POST", "/detect", NULL, (Span){BMP, sizeof BMP}, &error));
    ck_assert_ptr_eq(g_bytes_get_data(argument_bytes(&arguments, P_IMAGE), NULL), BMP);
}
END_TEST

START_TEST(metadata_keeps_its_numbers_and_strings) {
    g_autoptr(GError) error = NULL;
    assert_ok(parse("/enroll", NULL,
                    "{\"subject\": 1042, \"metadata\": {\"a\": \"\\\\\", \"b c\": "
                    "[9007199254740993, \" \\\" \"]\n}}",
                    &error));
    ck_assert_str_eq(argument_text(&arguments, P_SUBJECT), "1042");
    ck_assert_str_eq(argument_text(&arguments, P_METADATA),
                     "{\"a\":\"\\\\\",\"b c\":[9007199254740993,\" \\\" \"]}");
}
END_TEST

START_TEST(json_is_limited_in_depth_and_size) {
    g_autoptr(GError) error = NULL;
    g_autofree char *brackets = g_strnfill(100000, '[');
    assert_refused(parse("/identify", NULL, text_of("{\"filter\":%s", brackets), &error),
                   CF_ERROR_TOO_LARGE, "deeper than the limit of 32");
    g_autofree char *closers = g_strnfill(JSON_MAX_DEPTH, ']');
    const char *deepest = text_of("{\"a\":%.32s%.32s}", brackets, closers);
    assert_ok(json_read_object(span_of(deepest), NULL, NULL, &error));
    assert_refused(parse(text_of("/enroll?metadata=%s", deepest), NULL, "", &error),
                   CF_ERROR_TOO_LARGE, "metadata: ");
    g_autoptr(GString) zeros = g_string_new("{\"filter\":[");
    for (int i = 0; i < JSON_MAX_VALUES; i++)
        g_string_append(zeros, "0,");
    assert_refused(parse("/identify", NULL, zeros->str, &error), CF_ERROR_TOO_LARGE, "4096 values");
    assert_refused(parse("/enroll", NULL, text_of("{\"subject\":\"%.1025s\"}", brackets), &error),
                   CF_ERROR_TOO_LARGE, "subject: longer than the limit of 1024");
}
END_TEST

START_TEST(base64_of_every_length_decodes_and_any_foreign_byte_is_refused) {
    g_autoptr(GError) error = NULL;
    Vector noise = vector_of(1);
    for (size_t size = 1; size < 20; size++) {
        g_autofree char *text = g_base64_encode((const guchar *)&noise, size);
        g_autoptr(GBytes) bytes = base64_decode(span_of(text), &error);
        assert_ok(bytes && g_bytes_get_size(bytes) == size);
        ck_assert_mem_eq(g_bytes_get_data(bytes, NULL), &noise, size);
        for (char *at = text; *at; at++) {
            char kept = *at;
            *at = '*';
            assert_refused(base64_decode(span_of(text), &error), CF_ERROR_INVALID, "not base64");
            *at = kept;
        }
    }
}
END_TEST

/* Each copy is allocated at its exact size, so that a sanitizer sees any read past its end. */
START_TEST(a_damaged_body_is_read_or_refused_with_a_message) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 20000; round++) {
        size_t i = round % G_N_ELEMENTS(SAME_REQUEST);
        size_t size = g_rand_int_range(random, 1, (int)strlen(SAME_REQUEST[i].body) + 1);
        g_autofree char *body = g_memdup2(SAME_REQUEST[i].body, size);
        body[g_rand_int(random) % size] = "\"\\{}[],:%=;-\r\n\xFF"[g_rand_int(random) % 16];
        g_autoptr(GError) error = NULL;
        bool read = parse_bytes("POST", SAME_REQUEST[i].target, SAME_REQUEST[i].type,
                                (Span){body, size}, &error);
        if (read == (error != NULL) || (error && error_spec(error)->status / 100 != 4))
            ck_abort_msg("round %d has no clear outcome", round);
    }
}
END_TEST

START_TEST(every_error_and_parameter_is_in_its_table) {
    for (int i = 0; i < API_ERROR_COUNT; i++)
        ck_assert_msg(ERRORS[i].code && ERRORS[i].status >= 400, "error %d", i);
    ParameterSet used = LINE_PARAMETERS;
    for (size_t i = 0; i < ROUTE_COUNT; i++)
        used |= ROUTES[i].parameters;
    for (int i = 0; i < PARAMETER_COUNT; i++)
        ck_assert_msg(PARAMETERS[i].name && used & PARAMETER_BIT(i), "parameter %d", i);
}
END_TEST

START_TEST(a_rate_allows_one_seconds_burst_and_then_refills) {
    Limiter *limiter = limiter_new();
    Key key = {.id = 1, .rate = 4}, other = {.id = 2, .rate = 4};
    for (int i = 0; i < 4; i++)
        ck_assert(limiter_take(limiter, &key, 0) == 0);
    ck_assert_double_eq_tol(limiter_take(limiter, &key, 0), 0.25, 1e-9);
    ck_assert(limiter_take(limiter, &other, 0) == 0);
    ck_assert(limiter_take(limiter, &key, 250000) == 0);
    ck_assert(limiter_take(limiter, &key, 250000) > 0);
    limiter_free(limiter);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, every_form_of_a_request_reads_the_same);
    tcase_add_test(tests, a_wrong_request_is_refused_with_its_cause);
    tcase_add_test(tests, an_empty_field_never_widens_a_deletion);
    tcase_add_test(tests, a_file_may_come_as_bare_base64);
    tcase_add_test(tests, a_path_is_split_before_it_is_unescaped);
    tcase_add_test(tests, a_picture_that_starts_like_a_form_stays_a_picture);
    tcase_add_test(tests, metadata_keeps_its_numbers_and_strings);
    tcase_add_test(tests, json_is_limited_in_depth_and_size);
    tcase_add_test(tests, base64_of_every_length_decodes_and_any_foreign_byte_is_refused);
    tcase_add_test(tests, a_damaged_body_is_read_or_refused_with_a_message);
    tcase_add_test(tests, every_error_and_parameter_is_in_its_table);
    tcase_add_test(tests, a_rate_allows_one_seconds_burst_and_then_refills);
}
