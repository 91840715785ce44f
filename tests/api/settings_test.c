#include "core/runtime/base/file.h"
#include "server/settings.h"
#include "tests/api/site.h"

static char *shown(const char *text, GError **error) {
    const char *path = test_scratch_path("test.conf");
    g_auto(Settings) settings;
    settings_init(&settings);
    bool read =
        cf_file_write(path, text, strlen(text), error) && settings_read(&settings, path, error);
    return read ? settings_show(&settings) : NULL;
}

START_TEST(the_shipped_file_shows_every_setting_with_its_default) {
    g_autoptr(GError) error = NULL;
    g_autofree char *shipped = NULL;
    assert_ok(g_file_get_contents(test_source_path("etc/crossfaced.conf"), &shipped, NULL, &error));
    g_autoptr(GRegex) hash = g_regex_new("^#(?=[a-z])", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *active = g_regex_replace_literal(hash, shipped, -1, 0, "", 0, NULL);
    g_autofree char *defaults = shown("", &error), *from_file = shown(active, &error);
    assert_ok(from_file);
    ck_assert_str_eq(from_file, defaults);
    ck_assert(strstr(defaults, "listen = 127.0.0.1:"));
    for (Span lines = span_of(defaults); lines.size;) {
        Span line = span_cut(&lines, '\n'), name = span_cut(&line, '=');
        ck_assert_msg(strstr(active, text_of("\n%.*s=", SPAN_SHOWN(name))), "%.*s",
                      SPAN_SHOWN(name));
    }
}
END_TEST

START_TEST(a_file_reads_the_same_however_it_was_typed) {
    g_autoptr(GError) error = NULL;
    g_autofree char *clean =
        shown("db = a#b.db\nmax_body = 1572864\nallow_plain_http = true\n", &error);
    g_autofree char *typed = shown("\xEF\xBB\xBF; note\r\n\r\n  DB=\u00A0\"a#b.db\" # "
                                   "here\r\nmax-body\t= 1.5 MiB # each\r\nallow_plain_http = TRUE",
                                   &error);
    assert_ok(clean && typed);
    ck_assert_str_eq(typed, clean);
}
END_TEST

START_TEST(a_mistake_is_named_with_its_line) {
    g_autoptr(GError) error = NULL;
    assert_refused(shown("\nlisen = x", &error), CF_ERROR_INVALID,
                   "test.conf, line 2: unknown setting \"lisen\"");
    assert_refused(shown("queue = 1\nqueue = 2", &error), CF_ERROR_INVALID,
                   "line 2: queue is set twice");
    assert_refused(shown("queue = many", &error), CF_ERROR_INVALID,
                   "queue: must be a whole number");
    assert_refused(shown("max_body = 64", &error), CF_ERROR_INVALID, "max_body");
    assert_refused(shown("log_level = loud", &error), CF_ERROR_INVALID, "error, warning");
    assert_refused(shown("[server]", &error), CF_ERROR_INVALID, "expected NAME = VALUE");
}
END_TEST

START_TEST(options_override_the_file_and_a_password_is_never_shown) {
    static const char FILE_TEXT[] = "listen = localhost:1\nqueue = 5\nworkers = 3\n";
    ck_assert(cf_file_write(test_scratch_path("a.conf"), FILE_TEXT, strlen(FILE_TEXT), NULL));
    g_autofree char *text = daemon_run(
        (DaemonOptions){.db = "postgresql://user:secret@localhost/x",
                        .arguments = {"--config=a.conf", "--set=queue=7", "--show-config"}},
        0);
    ck_assert(strstr(text, "listen = 127.0.0.1:0\n") && strstr(text, "queue = 7\n") &&
              strstr(text, "workers = 3\n"));
    ck_assert_ptr_null(strstr(text, "secret"));
    g_autofree char *refusal = daemon_run((DaemonOptions){.arguments = {"--set=qeue=7"}}, 2);
    ck_assert(strstr(refusal, "unknown setting \"qeue\""));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_shipped_file_shows_every_setting_with_its_default);
    tcase_add_test(tests, a_file_reads_the_same_however_it_was_typed);
    tcase_add_test(tests, a_mistake_is_named_with_its_line);
    tcase_add_test(tests, options_override_the_file_and_a_password_is_never_shown);
}
