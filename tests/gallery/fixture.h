/* Small models, vectors made from a seed, and short ways to use a Service in tests. */
#pragma once

#include "server/gallery/export.h"
#include "server/gallery/galleries.h"
#include "server/gallery/keys.h"
#include "server/gallery/records.h"
#include "server/gallery/search.h"
#include "server/gallery/switch.h"
#include "tests/support/postgres.h"
#include "tests/support/test.h"

#define MAIN DEFAULT_GALLERY

/* Untrained models on side x side intensities, for "photo" and "sketch". */
enum { FIRST_SIDE = 8, SECOND_SIDE = 16, DIMENSION = FIRST_SIDE * FIRST_SIDE };
CfModel *plain_model(int side);
const char *model_path(const CfModel *model);
const char *plain_model_path(int side);

Service *try_open(const char *database, const char *model, GError **error);
Service *open_first(const char *database); /* with the first model */
Service *open_stored(const char *database);

typedef struct {
    float values[DIMENSION];
} Vector;

Vector vector_of(unsigned seed);

/* Enrols the seed's vector, creating the gallery if need be. */
bool try_enrol(Service *service, const char *gallery, Record record, unsigned seed, GError **error);
void enrol(Service *service, const char *gallery, const char *subject, unsigned seed);

/* Enrols a drawn photo of `person` with its crop, as "person-N" under the id "photo-N". */
bool try_enrol_drawn(Service *service, const char *gallery, unsigned person, GError **error);
void enrol_drawn(Service *service, const char *gallery, unsigned person);
float *embed_drawn(const Engine *engine, unsigned person, GBytes **crop);

/* The best candidate for the seed's vector, or "" if there is none. It lasts until the end. */
const char *best_for(Service *service, const char *gallery, unsigned seed);
bool has_subject(Service *service, const char *gallery, const char *name);

/* Everything that an export gives, as text to compare. */
char *dump(Service *service, const char *gallery);

/* Asserts that the counts, the export and the index tell the same story. */
void assert_in_step(Service *service, const char *name);

bool has_key(Service *service, const char *secret);

void start_switch(Service *service, int side);
SwitchState finish_switch(Service *service);

/* Whether any file in the database's folder holds the bytes. */
bool files_hold(const char *database, const void *bytes, size_t size);

/* Runs SQL behind the service's back. */
void run_sql(const char *database, const char *sql);
int64_t query_integer(const char *database, const char *sql);

#define assert_soon(condition)                                                                     \
    do {                                                                                           \
        for (int tries = 0; !(condition); g_usleep(5000))                                          \
            ck_assert_msg(++tries < 10000, "never came true: %s", #condition);                     \
    } while (0)
