/* Galleries, subjects, templates, keys and the audit trail, on both databases. */
#include "tests/gallery/fixture.h"

#include <math.h>

static void assert_metadata(Service *service, const char *name, const char *metadata) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Subject) subject = subject_get(service, MAIN, name, &error);
    assert_ok(subject);
    ck_assert_str_eq(subject->metadata, metadata);
}

START_TEST(any_name_is_found_and_erased_again) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(_i);
    g_autoptr(Service) service = open_first(database);
    g_autofree char *longest = g_strnfill(MAX_NAME_BYTES, 'x');
    const char *names[] = {
        "[a]", "a/50% +b", "Zoë O'Neil 李", "'; DROP TABLE subjects; --", "?1", "007", "7", "A",
        "a",   "a ",       longest};
    for (unsigned i = 0; i < G_N_ELEMENTS(names); i++)
        enrol(service, MAIN, names[i], i);
    service_close(service);
    service = open_stored(database);
    for (unsigned i = 0; i < G_N_ELEMENTS(names); i++) {
        ck_assert_str_eq(best_for(service, MAIN, i), names[i]);
        assert_ok(subject_erase(service, MAIN, names[i], NULL, NULL, &error));
        ck_assert(!has_subject(service, MAIN, names[i]));
        assert_refused(subject_erase(service, MAIN, names[i], NULL, NULL, &error),
                       CF_ERROR_NOT_FOUND, "subject");
    }
    ck_assert_str_eq(best_for(service, MAIN, 0), "");
}
END_TEST

START_TEST(a_retry_is_harmless_and_another_body_conflicts) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Service) service = open_first(test_database(_i));
    const uint8_t one[FINGERPRINT_SIZE] = {1}, other[FINGERPRINT_SIZE] = {2};
    Record bare = {.id = "a", .subject = "s"};
    Record hashed = {.id = "b", .subject = "s", .fingerprint = one};
    for (unsigned round = 0; round < 2; round++) {
        assert_ok(try_enrol(service, MAIN, bare, 1, &error));
        assert_ok(try_enrol(service, MAIN, hashed, 2 + round, &error));
    }
    assert_refused(try_enrol(service, MAIN, bare, 9, &error), CF_ERROR_CONFLICT, "id");
    hashed.fingerprint = other;
    assert_refused(try_enrol(service, MAIN, hashed, 2, &error), CF_ERROR_CONFLICT, "id");
    bare.subject = "t";
    assert_refused(try_enrol(service, MAIN, bare, 1, &error), CF_ERROR_CONFLICT, "id");
    assert_ok(try_enrol(service, "elsewhere", bare, 1, &error));
    ck_assert_uint_eq(service_status(service).templates, 3);
}
END_TEST

START_TEST(an_import_is_all_or_nothing_and_names_the_record) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Service) service = open_first(test_database(_i));
    g_autoptr(Engine) engine = service_engine(service);
    g_autoptr(GBytes) junk = g_bytes_new_static("junk", 4);
    g_autofree char *too_long = g_strnfill(MAX_NAME_BYTES + 1, 'x');
    Vector good = vector_of(1), zero = {0}, not_finite = {{NAN}};
    const struct {
        Record record;
        CfStatus status;
        const char *words;
    } faults[] = {
        {{.subject = "", .embedding = good.values}, CF_ERROR_INVALID, "subject"},
        {{.subject = "\xff", .embedding = good.values}, CF_ERROR_INVALID, "UTF-8"},
        {{.subject = too_long, .embedding = good.values}, CF_ERROR_TOO_LARGE, "subject"},
        {{.subject = "s", .embedding = zero.values}, CF_ERROR_INVALID, "embedding"},
        {{.subject = "s", .embedding = not_finite.values}, CF_ERROR_INVALID, "embedding"},
        {{.subject = "s", .embedding = good.values, .metadata = "[]"}, CF_ERROR_INVALID, "object"},
        {{.subject = "s", .embedding = good.values, .crop = junk}, CF_ERROR_INVALID, "crop"},
        {{.subject = "s", .embedding = good.values, .id = "first"}, CF_ERROR_CONFLICT, "id"},
    };
    Record records[2] = {{.id = "first", .subject = "first", .embedding = good.values}};
    Destination to = {engine, "new", true};
    Imported imported;
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        records[1] = faults[i].record;
        assert_refused(record_import(service, &to, records, 2, &imported, NULL, &error),
                       faults[i].status, faults[i].words);
        ck_assert_uint_eq(imported.failed, 1);
    }
    assert_refused(gallery_get(service, "new", &error), CF_ERROR_NOT_FOUND, "gallery");
    records[1] = records[0];
    assert_ok(record_import(service, &to, records, 2, &imported, NULL, &error));
    ck_assert(imported.added == 1 && imported.repeated == 1);
    assert_in_step(service, "new");
}
END_TEST

typedef struct {
    Service *service;
    Destination to;
} Copy;

static void import_record(const Record *record, void *context) {
    const Copy *copy = context;
    g_autoptr(GError) error = NULL;
    assert_ok(record_import(copy->service, &copy->to, record, 1, &(Imported){0}, NULL, &error));
}

START_TEST(an_export_round_trips_a_gallery_whole) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Service) from = open_first(test_database(_i));
    g_autoptr(Service) to = open_first(test_database(_i));
    Record rich = {.subject = "s",
                   .modality = 1,
                   .metadata = "{\"gone\":null,\"big\":12345678901234567890}",
                   .template_metadata = "{\"camera\":2}"};
    for (unsigned i = 0; i < 9; i++) {
        enrol_drawn(from, MAIN, i);
        assert_ok(try_enrol(from, MAIN, rich, i, &error));
        enrol(from, "other", "left out", i);
    }
    g_autoptr(Engine) engine = service_engine(from);
    Copy copy = {to, {engine, MAIN, false}};
    for (int round = 0; round < 2; round++)
        for (Export export = {0}; !export.done;)
            assert_ok(export_page(from, engine, MAIN, &export, 6, import_record, &copy, &error));
    g_autofree char *before = dump(from, MAIN), *after = dump(to, MAIN);
    ck_assert_str_eq(before, after);
    ck_assert_uint_eq(service_status(to).templates, 18);
    assert_metadata(to, "s", rich.metadata);
}
END_TEST

static char *listed(Service *service, SubjectQuery query) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) subjects = subject_list(service, MAIN, &query, &error);
    assert_ok(subjects);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < subjects->len; i++) {
        const Subject *subject = subjects->pdata[i];
        g_string_append_printf(text, "%s:%zu ", subject->name, subject->templates);
    }
    return g_string_free(text, false);
}

static void assert_listed(Service *service, SubjectQuery query, const char *expected) {
    g_autofree char *text = listed(service, query);
    ck_assert_str_eq(text, expected);
}

START_TEST(subjects_and_templates_are_listed_in_pages) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Service) service = open_first(test_database(_i));
    const char *names[] = {"b", "ÉCOLE", "a%", "B", "b", "ab"};
    for (unsigned i = 0; i < G_N_ELEMENTS(names); i++)
        enrol(service, MAIN, names[i], i);
    enrol(service, "other", "aa", 0);
    assert_listed(service, (SubjectQuery){.limit = 3}, "B:1 a%:1 ab:1 ");
    assert_listed(service, (SubjectQuery){.after = "ab", .limit = 3}, "b:2 ÉCOLE:1 ");
    assert_listed(service, (SubjectQuery){.contains = "B", .limit = 2}, "B:1 ab:1 ");
    assert_listed(service, (SubjectQuery){.contains = "%", .limit = 9}, "a%:1 ");
    assert_listed(service, (SubjectQuery){.contains = "éc", .limit = 9}, "ÉCOLE:1 ");

    g_autoptr(GPtrArray) first = template_list(service, MAIN, NULL, 0, 4, &error);
    int64_t last = ((Template *)first->pdata[3])->ref;
    g_autoptr(GPtrArray) rest = template_list(service, MAIN, NULL, last, 4, &error);
    g_autoptr(GPtrArray) own = template_list(service, MAIN, "b", last, 4, &error);
    ck_assert(first->len == 4 && rest->len == 2 && own->len == 1);
    ck_assert_str_eq(((Template *)own->pdata[0])->id, ((Template *)rest->pdata[0])->id);
    assert_refused(template_list(service, MAIN, "aa", 0, 4, &error), CF_ERROR_NOT_FOUND, "subject");
}
END_TEST

START_TEST(subjects_are_renamed_patched_and_merged) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Service) service = open_first(test_database(_i));
    assert_ok(
        try_enrol(service, MAIN, (Record){.subject = "a", .metadata = "{\"x\":1}"}, 1, &error));
    assert_ok(try_enrol(service, MAIN, (Record){.subject = "a", .metadata = "{\"o\":{\"p\":1}}"}, 2,
                        &error));
    enrol(service, MAIN, "b", 3);
    SubjectEdit edit = {.name = "b", .metadata = "{\"x\":null,\"y\":2,\"o\":{\"q\":2}}"};
    assert_refused(subject_edit(service, MAIN, "a", &edit, NULL, &error), CF_ERROR_CONFLICT,
                   "merge");
    assert_metadata(service, "a", "{\"x\":1,\"o\":{\"p\":1}}");
    edit.name = "c";
    assert_ok(subject_edit(service, MAIN, "a", &edit, NULL, &error));
    assert_metadata(service, "c", "{\"o\":{\"p\":1,\"q\":2},\"y\":2}");
    ck_assert_str_eq(best_for(service, MAIN, 1), "c");

    edit = (SubjectEdit){.metadata = "{\"o\":0}", .replace = true};
    assert_ok(subject_edit(service, MAIN, "b", &edit, NULL, &error));
    assert_refused(subject_merge(service, MAIN, "b", "b", NULL, &error), CF_ERROR_INVALID,
                   "itself");
    assert_ok(subject_merge(service, MAIN, "c", "b", NULL, &error));
    assert_metadata(service, "b", "{\"o\":0,\"y\":2}");
    assert_listed(service, (SubjectQuery){.limit = 9}, "b:3 ");
    assert_in_step(service, MAIN);
}
END_TEST

START_TEST(a_patch_keeps_every_digit) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Service) service = open_first(test_database(TEST_SQLITE));
    Record record = {.subject = "a", .metadata = "{\"1\\\"2\":[true,9007199254740993,-1.10]}"};
    assert_ok(try_enrol(service, MAIN, record, 1, &error));
    record.metadata = "{\"b\":18446744073709551615}";
    assert_ok(try_enrol(service, MAIN, record, 2, &error));
    assert_metadata(service, "a",
                    "{\"1\\\"2\":[true,9007199254740993,-1.10],\"b\":18446744073709551615}");
}
END_TEST

START_TEST(a_subject_goes_with_its_last_template) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Service) service = open_first(test_database(_i));
    assert_ok(try_enrol(service, MAIN, (Record){.id = "t", .subject = "a"}, 1, &error));
    TemplateEdit edit = {.subject = "b", .metadata = "{\"camera\":1}"};
    assert_ok(template_edit(service, MAIN, "t", &edit, NULL, &error));
    g_autoptr(Template) template = template_get(service, MAIN, "t", &error);
    ck_assert_str_eq(template->metadata, edit.metadata);
    ck_assert_str_eq(best_for(service, MAIN, 1), "b");
    assert_listed(service, (SubjectQuery){.limit = 9}, "b:1 ");
    assert_ok(template_erase(service, MAIN, "t", NULL, &error));
    assert_refused(template_get(service, MAIN, "t", &error), CF_ERROR_NOT_FOUND, "template");
    assert_listed(service, (SubjectQuery){.limit = 9}, "");
    assert_in_step(service, MAIN);
}
END_TEST

START_TEST(galleries_are_apart_and_erasure_can_reach_all) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(_i);
    g_autoptr(Service) service = open_first(database);
    assert_refused(gallery_create(service, MAIN, true, NULL, &error), CF_ERROR_CONFLICT, "exists");
    const char *galleries[] = {MAIN, "one", "two"};
    for (size_t i = 0; i < G_N_ELEMENTS(galleries); i++) {
        enrol(service, galleries[i], "everywhere", 1);
        assert_ok(try_enrol(service, galleries[i],
                            (Record){.subject = galleries[i], .metadata = "{\"x\":1}"}, 2, &error));
    }
    ck_assert_str_eq(best_for(service, "one", 2), "one");
    Erased erased;
    assert_ok(subject_erase(service, "one", "everywhere", &erased, NULL, &error));
    assert_ok(subject_erase(service, NULL, "everywhere", &erased, NULL, &error));
    ck_assert(erased.subjects == 2 && erased.templates == 2);

    assert_ok(gallery_delete(service, "one", NULL, &error));
    assert_ok(gallery_delete(service, MAIN, NULL, &error));
    g_autoptr(GPtrArray) left = gallery_list(service, NULL, &error);
    ck_assert_uint_eq(left->len, 2);
    ck_assert_str_eq(best_for(service, MAIN, 2), "");
    ck_assert_str_eq(best_for(service, "two", 1), "two");
    ck_assert_int_eq(query_integer(database, "SELECT (SELECT count(*) FROM subjects) + "
                                             "(SELECT count(*) FROM terms) + "
                                             "(SELECT count(*) FROM vectors)"),
                     3);
}
END_TEST

START_TEST(a_large_gallery_is_erased_in_steps) {
    enum { COUNT = 17000 };
    g_autoptr(GError) error = NULL;
    const char *database = test_database(_i);
    g_autoptr(Service) service = open_first(database);
    g_autoptr(Engine) engine = service_engine(service);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autofree Record *records = g_new(Record, COUNT);
    Vector vector = vector_of(1);
    for (int i = 0; i < COUNT; i++) {
        g_ptr_array_add(names, g_strdup_printf("%05d", i));
        records[i] = (Record){.subject = names->pdata[i], .embedding = vector.values};
    }
    assert_ok(record_import(service, &(Destination){engine, MAIN, false}, records, COUNT,
                            &(Imported){0}, NULL, &error));
    assert_listed(service, (SubjectQuery){.contains = "16999", .limit = 9}, "16999:1 ");
    assert_ok(gallery_delete(service, MAIN, NULL, &error));
    ck_assert_int_eq(query_integer(database, "SELECT (SELECT count(*) FROM subjects) + "
                                             "(SELECT count(*) FROM codes)"),
                     0);
}
END_TEST

START_TEST(a_gallery_can_do_without_crops) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(_i);
    g_autoptr(Service) service = open_first(database);
    assert_ok(gallery_create(service, "bare", false, NULL, &error));
    ck_assert(!gallery_keeps_crops(service, "bare") && gallery_keeps_crops(service, MAIN));
    enrol_drawn(service, "bare", 1);
    enrol_drawn(service, MAIN, 1);
    assert_refused(template_crop(service, "bare", "photo-1", NULL, NULL, &error),
                   CF_ERROR_NOT_FOUND, "no crop");
    g_autoptr(GBytes) jpeg = template_crop(service, MAIN, "photo-1", NULL, NULL, &error);
    g_autoptr(CfPicture) picture = cf_picture_open(jpeg, &error);
    assert_ok(picture);
    assert_ok(gallery_set_keep_crops(service, MAIN, false, NULL, &error));
    ck_assert_int_eq(query_integer(database, "SELECT count(*) FROM crops"), 0);
    ck_assert(has_subject(service, MAIN, "person-1"));
}
END_TEST

START_TEST(keys_are_found_until_they_are_revoked) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(_i);
    g_autoptr(Service) service = open_first(database);
    Key settings = {.name = "door",
                    .scope = "decide",
                    .galleries = (char *[]){"a,\"b", NULL},
                    .modality = "nir",
                    .rate = 0.5};
    g_autoptr(Key) added = key_add(service, &settings, "the-secret", NULL, &error);
    assert_ok(added);
    assert_refused(key_add(service, &settings, "other", NULL, &error), CF_ERROR_CONFLICT, "name");
    service_close(service);
    ck_assert(_i == TEST_POSTGRES || !files_hold(database, "the-secret", 10));
    service = open_stored(database);
    g_autoptr(Key) key = key_find(service, "the-secret", &error);
    assert_ok(key);
    ck_assert(key->id == added->id && key->rate == 0.5 && g_str_equal(key->modality, "nir"));
    ck_assert(g_strv_equal((const char **)key->galleries, (const char **)settings.galleries));
    assert_ok(key_revoke(service, "door", NULL, &error));
    assert_refused(key_find(service, "the-secret", &error), CF_ERROR_NOT_FOUND, "revoked");
    assert_refused(key_add(service, &settings, "the-secret", NULL, &error), CF_ERROR_CONFLICT,
                   "used");
    g_autoptr(GPtrArray) keys = key_list(service);
    ck_assert(keys->len == 1 && ((Key *)keys->pdata[0])->revoked);
}
END_TEST

START_TEST(the_audit_trail_keeps_no_name_after_erasure) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(_i);
    g_autoptr(Service) service = open_first(database);
    enrol(service, MAIN, "a", 1);
    Audit edit = {.key = "clerk", .action = "edit", .request = "r1", .gallery = MAIN};
    assert_ok(subject_edit(service, MAIN, "a", &(SubjectEdit){.name = "b"}, &edit, &error));
    ck_assert_int_eq(query_integer(database, "SELECT count(*) FROM audit"), 1);
    audit_record(service, &edit);
    audit_record(service, &(Audit){.action = "identify", .gallery = "\xff", .outcome = "no_key"});
    service_close(service);
    service = open_stored(database);

    g_autoptr(GPtrArray) all = audit_list(service, &(AuditQuery){.limit = 9}, &error);
    ck_assert_uint_eq(all->len, 2);
    const AuditEntry *newest = all->pdata[0], *oldest = all->pdata[1];
    ck_assert(!newest->key && g_str_equal(newest->outcome, "no_key"));
    ck_assert(g_str_equal(oldest->subject, "b") && g_str_equal(oldest->request, "r1"));
    assert_ok(subject_erase(service, MAIN, "b", NULL, NULL, &error));
    const AuditQuery queries[] = {{.limit = 9, .before = newest->id},
                                  {.limit = 9, .key = "clerk"},
                                  {.limit = 9, .action = "edit", .gallery = MAIN},
                                  {.limit = 9, .subject = edit.subject}};
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++) {
        g_autoptr(GPtrArray) entries = audit_list(service, &queries[i], &error);
        assert_ok(entries && entries->len == 1);
        const AuditEntry *entry = entries->pdata[0];
        ck_assert(entry->id == oldest->id && entry->subject_ref && !entry->subject);
    }
}
END_TEST

START_TEST(old_audit_entries_are_dropped_if_asked) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(_i);
    service_close(open_first(database));
    run_sql(database, "INSERT INTO audit (id, at) VALUES (1, 1)");
    g_autoptr(Service) service =
        service_open(&(ServiceOptions){.database = database, .audit_days = 1}, &error);
    audit_record(service, &(Audit){.action = "recent"});
    assert_soon(query_integer(database, "SELECT min(id) FROM audit") > 1);
}
END_TEST

void add_tests(TCase *tests) {
    int databases = test_databases();
    tcase_add_loop_test(tests, any_name_is_found_and_erased_again, 0, databases);
    tcase_add_loop_test(tests, a_retry_is_harmless_and_another_body_conflicts, 0, databases);
    tcase_add_loop_test(tests, an_import_is_all_or_nothing_and_names_the_record, 0, databases);
    tcase_add_loop_test(tests, an_export_round_trips_a_gallery_whole, 0, databases);
    tcase_add_loop_test(tests, subjects_and_templates_are_listed_in_pages, 0, databases);
    tcase_add_loop_test(tests, subjects_are_renamed_patched_and_merged, 0, databases);
    tcase_add_test(tests, a_patch_keeps_every_digit);
    tcase_add_loop_test(tests, a_subject_goes_with_its_last_template, 0, databases);
    tcase_add_loop_test(tests, galleries_are_apart_and_erasure_can_reach_all, 0, databases);
    tcase_add_loop_test(tests, a_large_gallery_is_erased_in_steps, 0, databases);
    tcase_add_loop_test(tests, a_gallery_can_do_without_crops, 0, databases);
    tcase_add_loop_test(tests, keys_are_found_until_they_are_revoked, 0, databases);
    tcase_add_loop_test(tests, the_audit_trail_keeps_no_name_after_erasure, 0, databases);
    tcase_add_loop_test(tests, old_audit_entries_are_dropped_if_asked, 0, databases);
}
