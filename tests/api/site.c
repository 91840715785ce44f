#include "tests/api/site.h"

#include "core/runtime/base/file.h"

#include <arpa/inet.h>
#include <unistd.h>

const char *calibrated_model_path(void) {
    enum { STRANGERS = 100 };
    g_autofree Vector *vectors = g_new(Vector, STRANGERS);
    g_autofree float *scores = g_new(float, STRANGERS *STRANGERS);
    size_t count = 0;
    for (unsigned a = 0; a < STRANGERS; a++) {
        vectors[a] = vector_of(1000000 + a);
        cf_normalize(vectors[a].values, DIMENSION);
        for (unsigned b = 0; b < a; b++)
            scores[count++] = cf_dot(vectors[a].values, vectors[b].values, DIMENSION);
    }
    g_autoptr(CfModel) model = plain_model(FIRST_SIDE);
    model->calibration[0][0] = model->calibration[0][1] = model->calibration[1][0] =
        cf_calibration_fit(scores, count);
    return model_path(model);
}

Daemon *site_start(int database) {
    return daemon_start(
        (DaemonOptions){.db = test_database(database), .model = calibrated_model_path()});
}

const char *text_of(const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    return g_intern_string(text);
}

const char *escaped(const char *text) {
    g_autofree char *safe = g_uri_escape_string(text, NULL, false);
    return g_intern_string(safe);
}

const char *base64_of(Span bytes) {
    g_autofree char *text = g_base64_encode((const guchar *)bytes.data, bytes.size);
    return g_intern_string(text);
}

const char *embedding_of(unsigned seed) {
    Vector vector = vector_of(seed);
    return base64_of((Span){(const char *)vector.values, sizeof vector.values});
}

Span vector_body(unsigned seed) {
    return span_of(text_of("{\"embedding\": \"%s\"}", embedding_of(seed)));
}

const char *make_key(Client *client, const char *query) {
    return g_intern_string(reply_text(ask(client, 201, NO_BODY, "POST /keys?%s", query), "key"));
}

const char *model_id(Client *client) {
    return g_intern_string(reply_text(ask(client, 200, NO_BODY, "GET /model"), "id"));
}

Drawing drawing_of(unsigned person, CfSyntheticModality modality, unsigned capture) {
    static GSList *volatile kept;
    CfPoint eyes[2];
    GBytes *jpeg = cf_synthetic_jpeg(
        (CfSyntheticShot){.person = person, .capture = capture, .modality = modality}, eyes);
    kept = g_slist_prepend(kept, jpeg);
    return (Drawing){body_of(jpeg),
                     text_of("%.1f,%.1f,%.1f,%.1f", eyes[0].x, eyes[0].y, eyes[1].x, eyes[1].y)};
}

const Reply *enrol_person(Client *client, unsigned person) {
    Drawing photo = drawing_of(person, CF_SYNTHETIC_PHOTO, 0);
    return ask(client, 201, photo.jpeg, "POST /enroll?subject=person-%u&id=photo-%u&eyes=%s",
               person, person, photo.eyes);
}

GString *vector_lines(const char *model, unsigned first, unsigned count) {
    GString *lines = g_string_new(NULL);
    for (unsigned n = first; n < first + count; n++) {
        Vector vector = vector_of(n);
        g_autofree char *embedding = g_base64_encode((const guchar *)&vector, sizeof vector);
        g_string_append_printf(lines,
                               "{\"subject\":\"subject-%u\",\"modality\":\"photo\",\"model\":\"%"
                               "s\",\"metadata\":{\"n\":%u},\"embedding\":\"%s\"}\n",
                               n, model, n, embedding);
    }
    return lines;
}

void import_vectors(Client *client, unsigned first, unsigned count) {
    g_autoptr(GString) lines = vector_lines(model_id(client), first, count);
    ck_assert_int_eq(
        reply_number(ask(client, 200, body_of_text(lines), "POST /import"), "imported"), count);
}

const Reply *switch_to(Client *client, const char *path) {
    g_autoptr(GBytes) file = cf_file_read(path, SIZE_MAX, NULL);
    ask(client, 202, body_of(file), "PUT /model");
    assert_soon(!g_str_equal(reply_text(ask(client, 200, NO_BODY, "GET /model/switch"), "state"),
                             "running"));
    return &client->reply;
}

int wire_open(const Daemon *daemon) {
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(strtol(strrchr(daemon->client->url, ':') + 1, NULL, 10)),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    int wire = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(wire, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 60},
               sizeof(struct timeval));
    ck_assert_int_eq(connect(wire, (struct sockaddr *)&address, sizeof address), 0);
    return wire;
}

void wire_send(int wire, const char *text) {
    send(wire, text, strlen(text), MSG_NOSIGNAL);
}

const char *wire_read(int wire, const char *words) {
    g_autoptr(GString) text = g_string_new(NULL);
    char block[4096];
    ssize_t size;
    while (!(words && strstr(text->str, words)) && (size = read(wire, block, sizeof block)) > 0)
        g_string_append_len(text, block, size);
    ck_assert_msg(!words || strstr(text->str, words), "no \"%s\" in: %.600s", words, text->str);
    return g_intern_string(text->str);
}

const char *wire_head(const char *request, size_t body_size) {
    return text_of("%s HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer " TEST_ADMIN_KEY
                   "\r\nContent-Length: %zu\r\n",
                   request, body_size);
}

void assert_no_trace(const Daemon *daemon, const char *text) {
    g_autofree char *log = daemon_log(daemon);
    ck_assert_ptr_null(strstr(log, text));
    ck_assert(strstr(daemon->db, "://") || !files_hold(daemon->db, text, strlen(text)));
}

double metric(Client *client, const char *name) {
    const char *start = text_of("\n%s ", name);
    const char *line = strstr(ask(client, 200, NO_BODY, "GET /metrics")->body->str, start);
    return line ? g_ascii_strtod(line + strlen(start), NULL) : 0;
}

void run_program(const char *const *words) {
    g_autoptr(GError) error = NULL;
    g_autofree char *complaints = NULL;
    int status;
    assert_ok(g_spawn_sync(NULL, (char **)words, NULL,
                           G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
                           &complaints, &status, &error));
    ck_assert_msg(status == 0, "%s failed: %.2000s", words[0], complaints);
}
