/* An export among writes shows one moment, or fails. */
#include "tests/gallery/fixture.h"

static void note(const Record *record, void *text) {
    g_string_append_printf(text, "%s%s%s%s ", record->id, record->subject,
                           record->metadata ? "+" : "", record->template_metadata ? "*" : "");
}

/* A write is a letter and what it concerns, such as "d1" for deleting the template 1. */
static void make_write(Service *service, const char *write) {
    g_autoptr(GError) error = NULL;
    const char *target = write + 1, *patch = "{\"n\":1}";
    if (*write == 'n')
        assert_ok(try_enrol(service, MAIN, (Record){.id = target, .subject = "n"}, 1, &error));
    else if (*write == 'd')
        assert_ok(template_erase(service, MAIN, target, NULL, &error));
    else if (*write == 't')
        assert_ok(
            template_edit(service, MAIN, target, &(TemplateEdit){.metadata = patch}, NULL, &error));
    else if (*write == 'r')
        assert_ok(subject_edit(service, MAIN, target, &(SubjectEdit){.name = "z"}, NULL, &error));
    else if (*write == 's')
        assert_ok(
            subject_edit(service, MAIN, target, &(SubjectEdit){.metadata = patch}, NULL, &error));
    else if (*write == 'm')
        assert_ok(subject_merge(service, MAIN, target, "b", NULL, &error));
    else
        assert_ok(gallery_delete(service, MAIN, NULL, &error));
}

/* The gallery is 1a 2b 3c 4a, and the writes come when the first two are out. */
static const struct {
    const char *writes[3], *exported; /* NULL if it must fail */
} CASES[] = {
    {{"n5"}, "1a 2b 3c 4a 5n "},
    {{"d3", "n3"}, "1a 2b 4a 3n "},
    {{"d2", "n2"}, "1a 2b 3c 4a "},
    {{"rb", "n5"}, "1a 2b 3c 4a "},
    {{"rc", "t4"}, "1a 2b 3z 4a* "},
    {{"sc"}, "1a 2b 3c+ 4a "},
    {{"ra"}, NULL},
    {{"sa"}, NULL},
    {{"mc"}, NULL},
    {{"t1", "t4"}, NULL},
    {{"d1", "d3"}, NULL},
    {{"g"}, NULL},
};

START_TEST(an_export_among_writes_shows_one_moment_or_fails) {
    g_autoptr(Service) service = open_first(test_database(_i));
    g_autoptr(Engine) engine = service_engine(service);
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GError) error = NULL;
        assert_ok(gallery_delete(service, MAIN, NULL, &error));
        for (int n = 0; n < 4; n++) {
            char id[] = {"1234"[n], 0}, subject[] = {"abca"[n], 0};
            assert_ok(try_enrol(service, MAIN, (Record){.id = id, .subject = subject}, n, &error));
        }
        g_autoptr(GString) text = g_string_new(NULL);
        Export export = {0};
        assert_ok(export_page(service, engine, MAIN, &export, 2, note, text, &error));
        for (const char *const *write = CASES[i].writes; *write; write++)
            make_write(service, *write);
        while (!export.done && export_page(service, engine, MAIN, &export, 1, note, text, &error))
            continue;
        ck_assert_pstr_eq(error ? NULL : text->str, CASES[i].exported);
        ck_assert(!error || error->code == CF_ERROR_CONFLICT);
    }
}
END_TEST

void add_tests(TCase *tests) {
    int databases = test_databases();
    tcase_add_loop_test(tests, an_export_among_writes_shows_one_moment_or_fails, 0, databases);
}
