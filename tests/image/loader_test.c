/* The loader processes: their sharing, their limits and their loss. */
#include "core/runtime/base/file.h"
#include "core/runtime/image/loader/confine.h"
#include "core/runtime/image/loader/pool.h"
#include "core/runtime/image/loader/protocol.h"
#include "core/runtime/image/picture.h"
#include "tests/support/test.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool decodes(GBytes *bytes, GError **error) {
    g_autoptr(CfPicture) picture = cf_picture_open(bytes, error);
    g_auto(CfImage) image = cf_image_new(8, 8, 3);
    return picture && cf_picture_warp(picture, (CfSimilarity){.a = 1}, &image, error);
}

static GBytes *tiff(void) {
    return cf_file_read(test_source_path("tests/image/samples/colour.tif"), 1 << 20, NULL);
}

static pid_t idle_process(void) {
    CfLoader *loader = cf_loader_take(NULL);
    pid_t process = loader->process;
    cf_loader_give_back(loader);
    return process;
}

START_TEST(a_loader_is_used_again_and_replaced_when_it_dies) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = tiff();
    pid_t first = idle_process();
    assert_ok(decodes(bytes, &error));
    ck_assert_int_eq(idle_process(), first);
    kill(first, SIGKILL);
    ck_assert_int_eq(waitid(P_PID, first, &(siginfo_t){0}, WEXITED | WNOWAIT), 0);
    assert_ok(decodes(bytes, &error));
    ck_assert_int_ne(idle_process(), first);
}
END_TEST

START_TEST(a_dead_loader_is_collected_with_no_further_picture) {
    pid_t process = idle_process();
    kill(process, SIGKILL);
    ck_assert_int_eq(waitid(P_PID, process, &(siginfo_t){0}, WEXITED | WNOWAIT), 0);
    cf_loader_tidy();
    ck_assert_int_eq(waitpid(process, NULL, WNOHANG), -1);
}
END_TEST

/* A deadline that signals the loader once it has been taken, and passes if that only stops it. */
typedef struct {
    pid_t process;
    int signal, *asked;
} Interference;

static bool interfere(const void *context, GError **error) {
    const Interference *plan = context;
    if (++*plan->asked == 2)
        kill(plan->process, plan->signal);
    return plan->signal != SIGSTOP || *plan->asked < 8 ||
           cf_fail(error, CF_ERROR_UNAVAILABLE, "too late");
}

static const struct {
    int signal, status;
    const char *words;
} ENDINGS[] = {{SIGKILL, CF_ERROR_UNAVAILABLE, "from outside"},
               {SIGHUP, CF_ERROR_UNAVAILABLE, "from outside"},
               {SIGSTOP, CF_ERROR_UNAVAILABLE, "too late"},
               {SIGABRT, CF_ERROR_BAD_PICTURE, "damaged"}};

START_TEST(only_a_crash_is_blamed_on_the_picture) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = tiff();
    signal(SIGHUP, SIG_DFL); /* under nohup, a loader would inherit that it is ignored */
    assert_ok(decodes(bytes, &error));
    Interference plan = {idle_process(), ENDINGS[_i].signal, &(int){0}};
    assert_refused(cf_picture_open_until(bytes, 1 << 20, (CfDeadline){interfere, &plan}, &error),
                   ENDINGS[_i].status, ENDINGS[_i].words);
    assert_ok(decodes(bytes, &error) && cf_loader_check(&error));
}
END_TEST

/* Exits with the number of the first thing that it should not have been able to do, or 0. */
static void try_confinement(const char *path, pid_t parent) {
    cpu_set_t processors;
    const bool done[] = {
        !cf_loader_confine(),
        open(path, O_RDONLY) >= 0,
        open(path, O_WRONLY | O_CREAT, 0600) >= 0,
        unlink(path) == 0,
        socket(AF_UNIX, SOCK_STREAM, 0) >= 0,
        socket(AF_INET, SOCK_DGRAM, 0) >= 0,
        kill(parent, 0) == 0,
        syscall(SYS_tgkill, parent, parent, 0) == 0,
        prlimit(parent, RLIMIT_CORE, NULL, &(struct rlimit){0}) == 0,
        syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) >= 0,
        execl("/bin/false", "false", NULL) == 0,
        sched_getaffinity(0, sizeof processors, &processors) == 0,
    };
    const bool *first = memchr(done, true, sizeof done);
    _exit(first ? (int)(first - done) + 1 : 0);
}

START_TEST(a_loader_reaches_no_file_socket_or_process) {
    g_autoptr(GError) error = NULL;
    const char *path = test_scratch_path("gallery.db");
    assert_ok(cf_file_write(path, "faces", 5, &error));
    pid_t parent = getpid(), child = fork();
    if (child == 0)
        try_confinement(path, parent);
    int status = -1;
    waitpid(child, &status, 0);
    ck_assert(WIFEXITED(status));
    ck_assert_int_eq(WEXITSTATUS(status), 0);
}
END_TEST

static int seccomp_filters(pid_t process) {
    g_autofree char *path = g_strdup_printf("/proc/%d/status", process), *text = NULL;
    ck_assert(g_file_get_contents(path, &text, NULL, NULL));
    return (int)strtol(strstr(text, "Seccomp_filters:") + strlen("Seccomp_filters:"), NULL, 10);
}

START_TEST(a_loader_has_confined_itself_before_it_answers) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = tiff();
    assert_ok(decodes(bytes, &error));
    ck_assert_int_eq(seccomp_filters(idle_process()), seccomp_filters(getpid()) + 1);
}
END_TEST

static void *decode_often(void *bytes) {
    for (int i = 0; i < 20; i++)
        if (!decodes(bytes, NULL))
            return NULL;
    return bytes;
}

START_TEST(threads_share_the_loaders) {
    g_autoptr(GBytes) bytes = tiff();
    pthread_t threads[3];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        pthread_create(&threads[i], NULL, decode_often, bytes);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        ck_assert_ptr_nonnull(result);
    }
}
END_TEST

/* 40 x 20 stored pixels, black in the upper left quarter and otherwise white. */
static GBytes *tiff_with_resolution(uint32_t across, uint32_t down, uint32_t orientation) {
    enum { WIDTH = 40, HEIGHT = 20, SHORT = 3, RATIONAL = 5, RESOLUTIONS = 8, LEVELS = 24 };
    const uint32_t start[] = {0x2a4949, LEVELS + WIDTH * HEIGHT, across, 1, down, 1};
    const struct {
        uint16_t tag, type;
        uint32_t count, value;
    } fields[] = {{256, SHORT, 1, WIDTH},
                  {257, SHORT, 1, HEIGHT},
                  {258, SHORT, 1, 8},
                  {262, SHORT, 1, 1},
                  {273, SHORT, 1, LEVELS},
                  {274, SHORT, 1, orientation},
                  {279, SHORT, 1, WIDTH * HEIGHT},
                  {282, RATIONAL, 1, RESOLUTIONS},
                  {283, RATIONAL, 1, RESOLUTIONS + 8}};
    GString *file = g_string_new_len((const char *)start, sizeof start);
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        g_string_append_c(file, i % WIDTH < WIDTH / 2 && i / WIDTH < HEIGHT / 2 ? '\0' : '\xff');
    g_string_append_len(file, (const char *)&(uint16_t){G_N_ELEMENTS(fields)}, 2);
    g_string_append_len(file, (const char *)fields, sizeof fields);
    return g_string_free_to_bytes(g_string_append_len(file, "\0\0\0", 4));
}

static const struct {
    int across, down, orientation, width, height;
} SHAPES[] = {{204, 98, 1, 40, 42},  {100, 400, 1, 160, 20}, {204, 98, 5, 42, 40},
              {204, 196, 1, 40, 21}, {200, 199, 1, 40, 20},  {300, 1, 1, 40, 20},
              {300, 0, 1, 40, 20}};

START_TEST(stated_resolutions_give_square_pixels) {
    g_autoptr(GError) error = NULL;
    int width = SHAPES[_i].width, height = SHAPES[_i].height;
    g_autoptr(GBytes) bytes =
        tiff_with_resolution(SHAPES[_i].across, SHAPES[_i].down, SHAPES[_i].orientation);
    g_autoptr(CfPicture) file = cf_picture_open(bytes, &error);
    assert_ok(file);
    g_autoptr(CfPicture) picture = cf_picture_corrected(file, CF_SQUARE_PIXELS);
    ck_assert_int_eq(cf_picture_width(picture), width);
    ck_assert_int_eq(cf_picture_height(picture), height);
    g_auto(CfImage) image = cf_image_new(width, height, 1);
    assert_ok(cf_picture_warp(picture, (CfSimilarity){.a = 1}, &image, &error));
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            if (abs(2 * x - width) > width / 10 && abs(2 * y - height) > height / 5)
                ck_assert_int_eq(image.pixels[y * width + x],
                                 2 * x < width && 2 * y < height ? 0 : 255);
}
END_TEST

START_TEST(a_photo_from_ios_18_is_read_or_the_library_is_blamed) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes =
        cf_file_read(test_source_path("tests/image/samples/ios-18.heic"), 1 << 20, NULL);
    if (!decodes(bytes, &error))
        test_expect_error(&error, CF_ERROR_UNSUPPORTED_FORMAT, "libheif 1.18");
}
END_TEST

/* A page whose forms each draw the next ten times: 10^depth strokes from a few hundred bytes. */
static GString *nested_pdf(const char *size, int depth) {
    GString *pdf = g_string_new("%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
                                "2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n");
    g_string_append_printf(pdf,
                           "3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 %s]/Contents 4 0 R"
                           "/Resources<</XObject<</F 5 0 R>>>>>>endobj\n",
                           size);
    for (int i = 0; i <= depth; i++) {
        const char *content =
            i == depth ? "0 0 m 9 9 l S" : "/F Do/F Do/F Do/F Do/F Do/F Do/F Do/F Do/F Do/F Do";
        g_string_append_printf(pdf,
                               "%d 0 obj<</Subtype/Form/BBox[0 0 9 9]/Length %zu/Resources"
                               "<</XObject<</F %d 0 R>>>>>>stream\n%s\nendstream\nendobj\n",
                               4 + i, strlen(content), 5 + i, content);
    }
    return g_string_append(pdf, "trailer<</Root 1 0 R>>\n%%EOF\n");
}

START_TEST(a_poster_is_drawn_no_larger_than_a3) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(nested_pdf("14400 7200", 1));
    g_autoptr(CfPicture) picture = cf_picture_open(bytes, &error);
    assert_ok(picture);
    ck_assert_int_eq(cf_picture_width(picture), 3300);
}
END_TEST

/* Asks for a PDF's pixels under these limits, and returns the loader's status once it has ended. */
static int load_within(const GString *pdf, size_t memory, CfLoaderReply *reply) {
    CfLoader *loader = cf_loader_take(NULL);
    CfLoaderRequest request = {CF_LOAD_PDF, true, pdf->len, memory, .seconds = 1};
    ck_assert(cf_loader_send(loader->socket, &request, sizeof request, (CfDeadline){0}));
    ck_assert(cf_loader_send(loader->socket, pdf->str, pdf->len, (CfDeadline){0}));
    if (!cf_loader_receive(loader->socket, reply, sizeof *reply, (CfDeadline){0}))
        reply->failed = true;
    return cf_loader_end(loader);
}

START_TEST(an_endless_drawing_is_stopped) {
    g_autoptr(GString) pdf = nested_pdf("9 9", 12);
    CfLoaderReply reply;
    int status = load_within(pdf, 1 << 30, &reply);
    ck_assert(reply.failed && WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF);
}
END_TEST

START_TEST(memory_is_held_to_the_limit) {
    g_autoptr(GString) pdf = nested_pdf("720 720", 1);
    CfLoaderReply reply;
    load_within(pdf, 256 << 20, &reply);
    ck_assert(!reply.failed && reply.width == 2000);
    load_within(pdf, 12 << 20, &reply);
    ck_assert(reply.failed);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_loader_is_used_again_and_replaced_when_it_dies);
    tcase_add_test(tests, a_dead_loader_is_collected_with_no_further_picture);
    tcase_add_loop_test(tests, only_a_crash_is_blamed_on_the_picture, 0, G_N_ELEMENTS(ENDINGS));
    tcase_add_test(tests, a_loader_reaches_no_file_socket_or_process);
    tcase_add_test(tests, a_loader_has_confined_itself_before_it_answers);
    tcase_add_test(tests, threads_share_the_loaders);
    tcase_add_loop_test(tests, stated_resolutions_give_square_pixels, 0, G_N_ELEMENTS(SHAPES));
    tcase_add_test(tests, a_photo_from_ios_18_is_read_or_the_library_is_blamed);
    tcase_add_test(tests, a_poster_is_drawn_no_larger_than_a3);
    tcase_add_test(tests, an_endless_drawing_is_stopped);
    tcase_add_test(tests, memory_is_held_to_the_limit);
}
