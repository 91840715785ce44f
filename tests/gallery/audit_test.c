/* What the audit trail keeps through merges and erasures, and how a long one is read. */
#include "server/store/audit.h"
#include "tests/gallery/fixture.h"

static int64_t ref_of(Service *service, const char *name) {
    g_autoptr(Subject) subject = subject_get(service, MAIN, name, NULL);
    return subject->ref;
}

static GPtrArray *listed(Service *service, AuditQuery query) {
    g_autoptr(GError) error = NULL;
    GPtrArray *entries = audit_list(service, &query, &error);
    assert_ok(entries);
    return entries;
}

START_TEST(entries_follow_a_subject_through_merges_and_moves) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Service) service = open_first(test_database(_i));
    const char *names[] = {"a", "b", "c", "d"};
    for (unsigned i = 0; i < G_N_ELEMENTS(names); i++) {
        assert_ok(
            try_enrol(service, MAIN, (Record){.id = names[i], .subject = names[i]}, i, &error));
        audit_record(service, &(Audit){.key = names[i], .subject = ref_of(service, names[i])});
    }
    assert_ok(subject_merge(service, MAIN, "a", "b", NULL, &error));
    assert_ok(subject_merge(service, MAIN, "b", "c", NULL, &error));
    assert_ok(template_edit(service, MAIN, "d", &(TemplateEdit){.subject = "c"}, NULL, &error));
    AuditQuery query = {.limit = 3, .subject = ref_of(service, "c")};
    g_autoptr(GString) text = g_string_new(NULL);
    for (int page = 0; page < 2; page++) {
        g_autoptr(GPtrArray) entries = listed(service, query);
        for (size_t i = 0; i < entries->len; i++) {
            const AuditEntry *entry = entries->pdata[i];
            g_string_append_printf(text, "%s%s ", entry->key, entry->subject);
            query.before = entry->id;
        }
    }
    ck_assert_str_eq(text->str, "dc cc bc ac ");
}
END_TEST

START_TEST(a_deleted_gallery_leaves_no_name_in_the_trail) {
    g_autoptr(GError) error = NULL;
    const char *database = test_database(_i), *name = "secret-gallery";
    g_autoptr(Service) service = open_first(database);
    assert_ok(gallery_create(service, name, true, &(Audit){.gallery = name}, &error));
    g_autoptr(GPtrArray) before = listed(service, (AuditQuery){.limit = 9, .gallery = name});
    ck_assert_str_eq(((AuditEntry *)before->pdata[0])->gallery, name);
    audit_record(service, &(Audit){.gallery = name}); /* still waiting at the deletion */
    assert_ok(gallery_delete(service, name, &(Audit){.gallery = name}, &error));
    audit_record(service, &(Audit){.gallery = name, .outcome = "not_found"});
    g_autoptr(GPtrArray) after = listed(service, (AuditQuery){.limit = 9});
    ck_assert_uint_eq(after->len, 4);
    for (size_t i = 0; i < after->len; i++) {
        const AuditEntry *entry = after->pdata[i];
        ck_assert(!entry->gallery && !entry->gallery_ref == (i == 0));
    }
    ck_assert(_i == TEST_POSTGRES || !files_hold(database, name, strlen(name)));
}
END_TEST

START_TEST(a_decision_keeps_its_test_of_liveness) {
    g_autoptr(Service) service = open_first(test_database(_i));
    audit_record(service, &(Audit){.outcome = "match", .liveness_test = "turn"});
    audit_record(service, &(Audit){.outcome = "match"});
    g_autoptr(GPtrArray) entries = listed(service, (AuditQuery){.limit = 2});
    ck_assert_ptr_null(((AuditEntry *)entries->pdata[0])->liveness_test);
    ck_assert_str_eq(((AuditEntry *)entries->pdata[1])->liveness_test, "turn");
}
END_TEST

START_TEST(a_long_trail_is_searched_in_short_reads) {
    const char *database = test_database(_i);
    service_close(open_first(database));
    run_sql(database,
            "INSERT INTO audit (id, at, key_name, subject) "
            "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 45000) "
            "SELECT i, i, CASE WHEN i % 10000 IN (0, 4999) THEN 'rare' END, 7 FROM n");
    g_autoptr(Service) service = open_stored(database);
    for (int subject = 0; subject <= 7; subject += 7) {
        AuditQuery query = {.limit = 99, .key = "rare", .subject = subject};
        g_autoptr(GPtrArray) all = listed(service, query);
        ck_assert_uint_eq(all->len, 9);
        g_autoptr(GPtrArray) some = g_ptr_array_new_with_free_func(audit_entry_free);
        g_autoptr(Db) db = db_new(database, DB_READER);
        int64_t before = INT64_MAX;
        db_begin(db, DB_READ);
        store_scan_audit(db, &query, &before, some);
        ck_assert(db_end(db, NULL) && before > 0 && some->len < all->len);
    }
}
END_TEST

void add_tests(TCase *tests) {
    int databases = test_databases();
    tcase_add_loop_test(tests, entries_follow_a_subject_through_merges_and_moves, 0, databases);
    tcase_add_loop_test(tests, a_deleted_gallery_leaves_no_name_in_the_trail, 0, databases);
    tcase_add_loop_test(tests, a_decision_keeps_its_test_of_liveness, 0, databases);
    tcase_add_loop_test(tests, a_long_trail_is_searched_in_short_reads, 0, databases);
}
