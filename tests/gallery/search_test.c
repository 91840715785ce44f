/* Searches against brute force, with filters and while the gallery changes, on both databases. */
#include "tests/gallery/fixture.h"

#include <pthread.h>
#include <stdatomic.h>

static bool search_with(Service *service, Search search, const char *filter, CfFound *found,
                        GError **error) {
    g_autoptr(Engine) engine = search.engine = service_engine(service);
    Vector probe = vector_of(0);
    search.gallery = MAIN;
    search.probe = probe.values;
    search.filter = filter;
    return search_gallery(service, &search, found, error);
}

static int by_text(const void *a, const void *b) {
    return strcmp(((const CfCandidate *)a)->subject, ((const CfCandidate *)b)->subject);
}

static void assert_selects(Service *service, const char *filter, const char *expected) {
    g_autoptr(GError) error = NULL;
    g_auto(CfFound) found = {0};
    assert_ok(search_with(service, (Search){.top_k = 100}, filter, &found, &error));
    if (found.count)
        qsort(found.candidates, found.count, sizeof(CfCandidate), by_text);
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < found.count; i++)
        g_string_append(names, found.candidates[i].subject);
    ck_assert_msg(g_str_equal(names->str, expected), "%s gave %s", filter, names->str);
}

START_TEST(filters_choose_by_equality_and_range) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Service) service = open_first(test_database(_i));
    const char *const people[][2] = {
        {"a", "{\"n\":-2.5,\"s\":\"2024-01\",\"o\":{\"k\":true},\"tags\":[\"x\",\"y\",\"x\"]}"},
        {"b", "{\"n\":-0.0,\"s\":\"2024-01-15\",\"o\":{\"k\":false},\"tags\":[\"y\"]}"},
        {"c", "{\"n\":10,\"s\":\"2025\",\"z\":null}"},
        {"d", "{\"n\":\"10\",\"s\":\"\",\"nn\":1}"},
        {"e", NULL},
    };
    const char *const cases[][2] = {
        {"{}", "abcde"},
        {"{\"n\":10}", "c"},
        {"{\"n\":\"10\"}", "d"},
        {"{\"n\":{\"eq\":0}}", "b"},
        {"{\"n\":{\"gt\":-2.5}}", "bc"},
        {"{\"n\":{\"gte\":-2.5,\"lt\":10}}", "ab"},
        {"{\"n\":{\"lte\":-1}}", "a"},
        {"{\"n\":{\"gt\":5,\"lt\":1}}", ""},
        {"{\"n\":{\"gt\":5,\"gte\":-9}}", "c"},
        {"{\"s\":\"2024-01\"}", "a"},
        {"{\"s\":{\"gt\":\"2024-01\",\"lte\":\"2025\"}}", "bc"},
        {"{\"s\":\"\"}", "d"},
        {"{\"o.k\":false}", "b"},
        {"{\"z\":null}", "c"},
        {"{\"tags\":\"y\",\"n\":{\"lt\":0}}", "a"},
        {"{\"n\":{\"in\":[10,\"10\",7]}}", "cd"},
        {"{\"n\":{\"in\":[]}}", ""},
        {"{\"unknown\":1}", ""},
        {"{\"n\":{\"ne\":10}}", "abd"},
        {"{\"n\":{\"ne\":[10,0],\"or_missing\":true}}", "ade"},
        {"{\"tags\":{\"ne\":\"x\"}}", "b"},
        {"{\"n\":{\"lt\":0,\"or_missing\":true}}", "ade"},
        {"{\"n\":{\"eq\":0,\"or_missing\":true}}", "be"},
        {"{\"n\":{\"eq\":0,\"or_missing\":false}}", "b"},
        {"{\"s\":{\"gt\":\"2024-02\",\"or_missing\":true}}", "cde"},
        {"{\"s\":{\"exists\":true}}", "abc"},
        {"{\"z\":{\"exists\":false}}", "abcde"},
        {"{\"o\":{\"exists\":true}}", "ab"},
        {"{\"o.k\":{\"exists\":false},\"n\":{\"exists\":true}}", "cd"},
    };
    /* The first round meets each subject as a change; then come enough filters to forget all. */
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_selects(service, cases[i][0], "");
    for (unsigned i = 0; i < G_N_ELEMENTS(people); i++) {
        Record record = {.subject = people[i][0], .metadata = people[i][1]};
        assert_ok(try_enrol(service, MAIN, record, i, &error));
        assert_ok(try_enrol(service, "other", record, i, &error));
    }
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
            assert_selects(service, cases[i][0], cases[i][1]);
        for (int i = 0; i < 128; i++) {
            g_autofree char *filter = g_strdup_printf("{\"n\":%d}", 100 + i);
            assert_selects(service, filter, "");
        }
    }
}
END_TEST

START_TEST(long_values_are_told_apart) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Service) service = open_first(test_database(_i));
    g_autofree char *start = g_strnfill(9000, 'x');
    g_autofree char *one = g_strdup_printf("{\"%s\":\"%s1\"}", start, start);
    g_autofree char *two = g_strdup_printf("{\"%s\":\"%s2\"}", start, start);
    assert_ok(try_enrol(service, MAIN, (Record){.subject = "a", .metadata = one}, 1, &error));
    assert_ok(try_enrol(service, MAIN, (Record){.subject = "b", .metadata = two}, 2, &error));
    assert_selects(service, two, "b");
}
END_TEST

START_TEST(a_bad_filter_is_refused) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Service) service = open_first(test_database(TEST_SQLITE));
    const char *const cases[][2] = {
        {"[]", "object"},
        {"{\"a\":9007199254740993}", "strings"},
        {"{\"a\":[1]}", "in"},
        {"{\"a\":{}}", "empty"},
        {"{\"a\":{\"or_missing\":true}}", "another operator"},
        {"{\"a\":{\"exists\":1}}", "true or false"},
        {"{\"a\":{\"gt\":1,\"near\":1}}", "operators"},
        {"{\"a\":{\"in\":1}}", "array"},
        {"{\"a\":{\"gt\":true}}", "bound"},
        {"{\"a\":{\"gt\":1,\"lt\":\"z\"}}", "both"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(CfFound) found = {0};
        assert_refused(search_with(service, (Search){.top_k = 1}, cases[i][0], &found, &error),
                       CF_ERROR_INVALID, cases[i][1]);
    }
}
END_TEST

START_TEST(a_search_gives_counts_samples_and_vectors) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Service) service = open_first(test_database(_i));
    Record kept = {.subject = "a", .metadata = "{\"in\":true}"};
    assert_ok(try_enrol(service, MAIN, kept, 1, &error));
    kept.modality = 1;
    kept.id = "best";
    assert_ok(try_enrol(service, MAIN, kept, 0, &error));
    enrol(service, MAIN, "b", 2);
    g_auto(CfFound) found = {0};
    SearchCounts counts;
    Search search = {.top_k = 5, .wants_cohort = true, .counts = &counts};
    assert_ok(search_with(service, search, "{\"in\":true}", &found, &error));
    ck_assert(counts.templates == 2 && found.templates[0] == 1 && found.templates[1] == 1);
    ck_assert(found.count == 1 && found.cohort.count == 1 && found.people == 1);
    ck_assert_str_eq(found.candidates[0].template_id, "best");
    ck_assert_str_eq(found.candidates[0].metadata, kept.metadata);
    ck_assert_int_eq(found.candidates[0].comparison.modality, 1);
    g_auto(CfFound) all = {0};
    assert_ok(search_with(service, search, NULL, &all, &error));
    ck_assert(all.cohort.count == 1 && all.cohort.scores[0].score < 0.9f);
    ck_assert(all.cohort.scores[0].searched && !found.cohort.scores[0].searched);

    g_autoptr(Engine) engine = service_engine(service);
    g_auto(CfTemplates) vectors = {0}, read = {0};
    assert_ok(search_read_candidates(service, engine, all.candidates, 2, 10, &read, &error));
    ck_assert(all.people == 2 && read.values.rows == 3 && read.owners[2] == 1);
    int64_t subject = 0;
    assert_ok(search_subject(service, engine, MAIN, "a", &subject, &vectors, &error));
    ck_assert(subject == found.candidates[0].subject_ref && vectors.modalities[1] == 1);
    Vector expected = vector_of(0);
    cf_normalize(expected.values, DIMENSION);
    ck_assert_mem_eq(cf_matrix_row(&vectors.values, 1), expected.values, sizeof expected);
}
END_TEST

/* One write of any kind, which may find its subject or template missing or its name taken. */
static void write_at_random(Service *service, GRand *random) {
    char a[8], b[8], id[8], metadata[16];
    g_snprintf(a, sizeof a, "%c", g_rand_int_range(random, 'a', 'p'));
    g_snprintf(b, sizeof b, "%c", g_rand_int_range(random, 'a', 'p'));
    g_snprintf(id, sizeof id, "%d", g_rand_int_range(random, 0, 60));
    g_snprintf(metadata, sizeof metadata, "{\"n\":%d}", g_rand_int_range(random, 0, 4));
    g_autoptr(GError) error = NULL;
    int kind = g_rand_int_range(random, 0, 12);
    if (kind == 0)
        subject_erase(service, MAIN, a, NULL, NULL, &error);
    else if (kind == 1)
        template_erase(service, MAIN, id, NULL, &error);
    else if (kind == 2 && *a != *b)
        subject_merge(service, MAIN, a, b, NULL, &error);
    else if (kind == 3)
        subject_edit(service, MAIN, a, &(SubjectEdit){.name = b}, NULL, &error);
    else if (kind == 4)
        subject_edit(service, MAIN, a, &(SubjectEdit){.metadata = metadata}, NULL, &error);
    else if (kind == 5)
        template_edit(service, MAIN, id, &(TemplateEdit){.subject = a}, NULL, &error);
    else
        try_enrol(service, MAIN, (Record){.id = id, .subject = a, .metadata = metadata},
                  g_rand_int(random), &error);
    assert_ok(!error || error->code == CF_ERROR_NOT_FOUND || error->code == CF_ERROR_CONFLICT);
}

static void assert_filter_in_step(Service *service) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) all = subject_list(service, MAIN, &(SubjectQuery){.limit = 99}, &error);
    g_autoptr(GString) names = g_string_new(NULL);
    size_t templates = 0;
    for (size_t i = 0; i < all->len; i++) {
        const Subject *subject = all->pdata[i];
        if (strpbrk(subject->metadata, "23")) {
            g_string_append(names, subject->name);
            templates += subject->templates;
        }
    }
    assert_selects(service, "{\"n\":{\"gte\":2}}", names->str);
    g_auto(CfFound) found = {0};
    SearchCounts counts;
    assert_ok(search_with(service, (Search){.top_k = 1, .counts = &counts}, "{\"n\":{\"gte\":2}}",
                          &found, &error));
    ck_assert_uint_eq(counts.templates, templates);
}

START_TEST(every_write_is_seen_by_the_next_search) {
    const char *database = test_database(_i);
    g_autoptr(Service) service = open_first(database);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 200; i++) {
        write_at_random(service, random);
        assert_filter_in_step(service);
        if (i % 10 == 0)
            assert_in_step(service, MAIN);
    }
    service_close(service);
    service = open_stored(database);
    assert_filter_in_step(service);
    assert_in_step(service, MAIN);
}
END_TEST

static void *write_and_search(void *service) {
    static atomic_uint seeds;
    g_autoptr(GRand) random = g_rand_new_with_seed(seeds++);
    for (int i = 0; i < 80; i++) {
        g_autoptr(GError) error = NULL;
        g_auto(CfFound) found = {0};
        write_at_random(service, random);
        assert_ok(search_with(service, (Search){.top_k = 3}, i % 2 ? "{\"n\":{\"gte\":2}}" : NULL,
                              &found, &error));
        audit_record(service, &(Audit){.action = "identify"});
    }
    return NULL;
}

START_TEST(writers_and_searchers_at_once_end_in_step) {
    g_autoptr(Service) service = open_first(test_database(_i));
    pthread_t threads[4];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        pthread_create(&threads[i], NULL, write_and_search, service);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        pthread_join(threads[i], NULL);
    assert_filter_in_step(service);
    assert_in_step(service, MAIN);
}
END_TEST

void add_tests(TCase *tests) {
    int databases = test_databases();
    tcase_add_loop_test(tests, filters_choose_by_equality_and_range, 0, databases);
    tcase_add_loop_test(tests, long_values_are_told_apart, 0, databases);
    tcase_add_test(tests, a_bad_filter_is_refused);
    tcase_add_loop_test(tests, a_search_gives_counts_samples_and_vectors, 0, databases);
    tcase_add_loop_test(tests, every_write_is_seen_by_the_next_search, 0, databases);
    tcase_add_loop_test(tests, writers_and_searchers_at_once_end_in_step, 0, databases);
}
