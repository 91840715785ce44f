#include "tests/cli/program.h"
#include "core/runtime/base/thread_pool.h"
#include "core/trainer/synthetic/synthetic.h"

#include <sys/wait.h>
#include <unistd.h>

static const char *faces_folder;
static unsigned faces_people;

const Reply *crossface(int status, const char *format, ...) {
    static Reply last;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *program = g_shell_quote(test_build_path("crossface"));
    g_autofree char *line = g_strjoin(" ", program, words, NULL);
    g_auto(GStrv) argv = NULL;
    g_autofree char *out = NULL, *err = NULL;
    int ending = 0;
    g_autoptr(GError) error = NULL;
    assert_ok(g_shell_parse_argv(line, NULL, &argv, &error) &&
              g_spawn_sync(test_scratch_path("."), argv, NULL, 0, NULL, NULL, &out, &err, &ending,
                           &error));
    ck_assert_msg(WIFEXITED(ending) && WEXITSTATUS(ending) == status && !strstr(err, "Sanitizer") &&
                      !strstr(err, "runtime error") && !strstr(err, "GLib"),
                  "crossface %s ended with %#x: %.1500s", words, ending, err);
    last.body = last.body ? last.body : g_string_new(NULL);
    g_string_printf(last.body, "%s%s", out, err);
    cJSON_Delete(last.json);
    last.json = cJSON_Parse(out);
    return &last;
}

void assert_says(const Reply *reply, const char *words) {
    ck_assert_msg(strstr(reply->body->str, words), "no \"%s\" in: %.1500s", words,
                  reply->body->str);
}

/* On this thread alone: the tests are forked from this process, and threads do not survive that. */
static void draw_faces(void) {
    cf_cores_claim(cf_core_count());
    faces_folder = test_scratch_path("drawn");
    ck_assert(cf_synthetic_write(faces_folder, (CfSyntheticSet){1, faces_people, 2}, NULL, NULL));
    cf_cores_release(cf_core_count());
}

static void link_faces(void) {
    unlink(test_scratch_path("faces"));
    ck_assert_int_eq(symlink(faces_folder, test_scratch_path("faces")), 0);
}

void add_drawn_faces(TCase *tests, unsigned people) {
    faces_people = people;
    /* Idle OpenBLAS threads would otherwise spin for a fifth of these short commands' time. */
    g_setenv("OPENBLAS_THREAD_TIMEOUT", "4", false);
    tcase_add_unchecked_fixture(tests, draw_faces, NULL);
    tcase_add_checked_fixture(tests, link_faces, NULL);
}

void write_scratch(const char *name, const char *text) {
    ck_assert(g_file_set_contents(test_scratch_path(name), text, -1, NULL));
}

char *read_scratch(const char *name) {
    char *text = NULL;
    ck_assert_msg(g_file_get_contents(test_scratch_path(name), &text, NULL, NULL), "no %s", name);
    return text;
}

void edit_manifest(const char *name, const char *pattern, const char *replacement,
                   const char *copy) {
    g_autofree char *text = read_scratch(name);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *edited = g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
    ck_assert_str_ne(text, edited);
    write_scratch(copy, edited);
}
