/* `crossface train` with a tuned branch, on drawn faces and a small network, through to the daemon.
 */
#include "config.h"

#include "core/runtime/model/model_file.h"
#include "tests/cli/program.h"
#include "tests/support/daemon.h"
#include "tests/tune/small_ir.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static CfModel *open_trained(const char *name) {
    g_autoptr(GError) error = NULL;
    CfModel *model = cf_model_open(test_scratch_path(name), NULL, &error);
    assert_ok(model);
    return model;
}

static bool has_tuned_branch(const CfModel *model, const char *modality) {
    int branch = cf_recipe_find_branch(&model->recipe, modality, 1);
    return branch >= 0 && model->recipe.branches[branch].weights;
}

static void write_night_pairs(void) {
    install_small_ir();
    edit_manifest("faces/train.csv", "^sketch/.*\n", "", "faces/night.csv");
}

START_TEST(a_branch_that_helps_follows_the_seed_and_travels_in_the_model_file) {
    write_night_pairs();
    assert_says(crossface(0, "train faces/night.csv -o m --set epochs=40"), "and tuned");
    g_autoptr(CfModel) model = open_trained("m");
    ck_assert(has_tuned_branch(model, "nir"));
    ck_assert(!has_tuned_branch(model, "photo") && !has_tuned_branch(model, "sketch"));
    /* eval trains once more, and must arrive at the same scores. */
    const Reply *reply =
        crossface(0, "eval m built-in --method fusion --train faces/night.csv --set epochs=40 "
                     "--gallery faces/gallery.csv --probe faces/probe-nir.csv --json");
    ck_assert_double_gt(reply_number(reply, "results.0.auc"), reply_number(reply, "results.1.auc"));
    ck_assert_double_eq_tol(reply_number(reply, "results.2.auc"),
                            reply_number(reply, "results.0.auc"), 1e-6);
    ck_assert_double_eq(reply_number(reply, "results.2.details.eer.threshold"),
                        reply_number(reply, "results.0.details.eer.threshold"));

#ifndef __SANITIZE_ADDRESS__ /* a third training would show the sanitizer nothing new */
    crossface(0, "train faces/night.csv -o other --set epochs=40 --seed 1");
    g_autoptr(CfModel) other = open_trained("other");
    ck_assert_str_ne(model->id, other->id);
#endif

    g_autoptr(Daemon) daemon = daemon_start((DaemonOptions){.model = test_scratch_path("m")});
    ck_assert_str_eq(reply_text(ask(daemon->client, 200, NO_BODY, "GET /model"), "id"), model->id);
}
END_TEST

/* The probes are the photos themselves, so the fixed network cannot be bettered. */
START_TEST(a_branch_that_does_not_help_is_dropped) {
    install_small_ir();
    edit_manifest("faces/train.csv", "^(nir/|sketch/|.*/2.jpg).*\n", "", "faces/photos.csv");
    edit_manifest("faces/photos.csv", "^(photo/[^,]*,[^,]*),photo(.*)$", "\\0\n\\1,scan\\2",
                  "faces/scans.csv");
    assert_says(crossface(0, "train faces/scans.csv -o m --set epochs=4"), "did not gain");
    g_autoptr(CfModel) model = open_trained("m");
    ck_assert(!has_tuned_branch(model, "scan"));
    assert_says(crossface(0, "train faces/scans.csv -o m --set epochs=0"), "tuning is off");
}
END_TEST

START_TEST(a_training_that_learns_nothing_fails_and_writes_nothing) {
    install_small_ir();
    edit_manifest("faces/train.csv", "^(nir|sketch)/.*\n", "", "faces/photos.csv");
    assert_says(crossface(1, "train faces/photos.csv -o m"), "the set has only photo");
    edit_manifest("faces/train.csv", "^.*,subject-0(0[5-9]|[1-9].),.*\n", "", "faces/few.csv");
    assert_says(crossface(1, "train faces/few.csv -o m"), "nir was not whitened and not tuned");
    ck_assert(!g_file_test(test_scratch_path("m"), G_FILE_TEST_EXISTS));
}
END_TEST

START_TEST(tuning_shows_the_time_left_and_an_interruption_leaves_nothing) {
    write_night_pairs();
    g_mkdir_with_parents(test_scratch_path("out"), 0700);
    write_scratch("out/m", "the earlier model");
    const char *words[] = {test_build_path("crossface"), "train", "faces/night.csv", "-o", "out/m",
                           "--set=epochs=1000",          NULL};
    GPid pid = 0;
    int ending = 0;
    /* Progress shows sooner on a terminal than in a log. */
    int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    ck_assert(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    int errors = open(ptsname(terminal), O_WRONLY | O_NOCTTY);
    ck_assert(g_spawn_async_with_fds(test_scratch_path("."), (char **)words, NULL,
                                     G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &pid, -1, -1, errors,
                                     NULL));
    close(errors);
    FILE *log = fdopen(terminal, "r");
    g_autofree char *line = NULL;
    size_t size = 0;
    do
        ck_assert_int_gt(getdelim(&line, &size, '\r', log), 0);
    while (!(strstr(line, "tuning the network") && strstr(line, " left")));
    kill(pid, SIGTERM);
    waitpid(pid, &ending, 0);
    fclose(log);
    ck_assert(WIFSIGNALED(ending));
    g_autoptr(GDir) folder = g_dir_open(test_scratch_path("out"), 0, NULL);
    ck_assert(g_dir_read_name(folder) && !g_dir_read_name(folder));
    g_autofree char *kept = read_scratch("out/m");
    ck_assert_str_eq(kept, "the earlier model");
}
END_TEST

void add_tests(TCase *tests) {
#ifndef HAVE_OPENVINO
    test_skip("needs OpenVINO");
#endif
    add_drawn_faces(tests, 48);
    tcase_add_test(tests, a_branch_that_helps_follows_the_seed_and_travels_in_the_model_file);
    tcase_add_test(tests, a_branch_that_does_not_help_is_dropped);
    tcase_add_test(tests, a_training_that_learns_nothing_fails_and_writes_nothing);
    tcase_add_test(tests, tuning_shows_the_time_left_and_an_interruption_leaves_nothing);
}
