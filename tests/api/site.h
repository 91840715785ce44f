/* A daemon with a small untrained model, and short ways to fill and search it. */
#pragma once

#include "tests/gallery/fixture.h"
#include "tests/support/daemon.h"

#include "core/trainer/synthetic/synthetic.h"

/* plain_model(FIRST_SIDE), calibrated on vector_of() for photos against photos and sketches. It has
 * no calibration for two sketches. */
const char *calibrated_model_path(void);

/* On a new database of a kind in postgres.h, with that model. */
Daemon *site_start(int database);
/* The same on SQLite, with more arguments. */
#define site_start_with(...)                                                                       \
    daemon_start((DaemonOptions){.model = calibrated_model_path(), .arguments = {__VA_ARGS__}})

/* What these return lasts until the program ends. */
const char *text_of(const char *format, ...) G_GNUC_PRINTF(1, 2);
const char *escaped(const char *text);
const char *base64_of(Span bytes);
const char *embedding_of(unsigned seed);
/* {"embedding": ...} for vector_of(seed). */
Span vector_body(unsigned seed);
/* Makes a key with the settings in `query`, and gives its secret. */
const char *make_key(Client *client, const char *query);
const char *model_id(Client *client);

typedef struct {
    Span jpeg;
    const char *eyes; /* x1,y1,x2,y2 */
} Drawing;

Drawing drawing_of(unsigned person, CfSyntheticModality modality, unsigned capture);

/* Enrols a drawn photo as "person-N", with the id "photo-N". */
const Reply *enrol_person(Client *client, unsigned person);

/* Lines for vector_of(first) and on, as "subject-N" with the metadata {"n": N}. */
GString *vector_lines(const char *model, unsigned first, unsigned count);
void import_vectors(Client *client, unsigned first, unsigned count);

static inline Span body_of_text(const GString *text) {
    return (Span){text->str, text->len};
}

/* Uploads a model, and gives the state of the switch once it no longer runs. */
const Reply *switch_to(Client *client, const char *path);

/* A bare connection, for requests that libcurl would not send. */
int wire_open(const Daemon *daemon);
void wire_send(int wire, const char *text);
/* Until `words` have come or, with NULL, until the daemon closes the connection. */
const char *wire_read(int wire, const char *words);
/* The start of a request with the admin key, up to the blank line. */
const char *wire_head(const char *request, size_t body_size);

/* Neither in the log nor, with SQLite, in the database's folder. */
void assert_no_trace(const Daemon *daemon, const char *text);

/* A value in /metrics, by its name and labels; 0 if it is absent. */
double metric(Client *client, const char *name);

/* Runs a program to a successful end. `words` ends with NULL. */
void run_program(const char *const *words);
