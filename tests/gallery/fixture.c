#include "tests/gallery/fixture.h"

#include "core/runtime/feature/presets.h"
#include "core/runtime/model/layout.h"
#include "core/runtime/model/model_file.h"
#include "core/runtime/search/index.h"
#include "core/trainer/synthetic/synthetic.h"
#include "server/gallery/crop.h"
#include "server/store/db.h"

#include <inttypes.h>

CfModel *plain_model(int side) {
    g_autoptr(GError) error = NULL;
    CfRecipe recipe = {.block_count = 1};
    assert_ok(cf_feature_named("intensity", NULL, &recipe.blocks[0], &error));
    recipe.blocks[0].cell = recipe.blocks[0].crop.width / side;
    CfModel *model = cf_model_new("plain", &recipe);
    cf_model_add_modality(model, "photo", &(CfProjection){.inputs = side * side});
    cf_model_add_modality(model, "sketch", &(CfProjection){.inputs = side * side});
    assert_ok(cf_model_seal(model, &error));
    return model;
}

const char *model_path(const CfModel *model) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) file = cf_model_encode(model);
    g_autofree char *name = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, file);
    const char *path = test_scratch_path(name);
    assert_ok(g_file_test(path, G_FILE_TEST_EXISTS) || cf_model_save(model, path, &error));
    return path;
}

const char *plain_model_path(int side) {
    g_autoptr(CfModel) model = plain_model(side);
    return model_path(model);
}

Service *try_open(const char *database, const char *model, GError **error) {
    return service_open(
        &(ServiceOptions){.database = database, .model = model, .max_staleness = 60}, error);
}

static Service *open_with(const char *database, const char *model) {
    g_autoptr(GError) error = NULL;
    Service *service = try_open(database, model, &error);
    assert_ok(service);
    return service;
}

Service *open_first(const char *database) {
    return open_with(database, plain_model_path(FIRST_SIDE));
}

Service *open_stored(const char *database) {
    return open_with(database, NULL);
}

Vector vector_of(unsigned seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Vector vector;
    for (size_t i = 0; i < DIMENSION; i++)
        vector.values[i] = (float)g_rand_double_range(random, -3, 3);
    return vector;
}

static bool enrol_record(Service *service, Engine *engine, const char *gallery,
                         const Record *record, GError **error) {
    Enrolled enrolled = {0};
    bool done = record_enrol(service, &(Destination){engine, gallery, true}, record, &enrolled,
                             NULL, error);
    g_free(enrolled.id);
    return done;
}

bool try_enrol(Service *service, const char *gallery, Record record, unsigned seed,
               GError **error) {
    g_autoptr(Engine) engine = service_engine(service);
    Vector vector = vector_of(seed);
    record.embedding = vector.values;
    return enrol_record(service, engine, gallery, &record, error);
}

void enrol(Service *service, const char *gallery, const char *subject, unsigned seed) {
    g_autoptr(GError) error = NULL;
    assert_ok(try_enrol(service, gallery, (Record){.subject = subject}, seed, &error));
}

float *embed_drawn(const Engine *engine, unsigned person, GBytes **crop) {
    g_autoptr(GError) error = NULL;
    CfCapture capture = {.has_eyes = true};
    g_autoptr(CfPicture) picture = capture.pictures[0] =
        cf_picture_from_image(cf_synthetic_draw((CfSyntheticShot){.person = person}, capture.eyes));
    g_auto(CfFaceView) view = {0};
    float *embedding = g_new(float, engine->model->dimension);
    assert_ok(cf_extractor_locate(engine->extractor, &capture, &view, &error));
    assert_ok(
        cf_model_embed(engine->model, engine->extractor, 0, &capture, &view, embedding, &error));
    assert_ok(!crop || (*crop = crop_make(&engine->model->recipe, &capture, &view, &error)));
    return embedding;
}

bool try_enrol_drawn(Service *service, const char *gallery, unsigned person, GError **error) {
    g_autoptr(Engine) engine = service_engine(service);
    g_autoptr(GBytes) crop = NULL;
    g_autofree float *embedding = embed_drawn(engine, person, &crop);
    g_autofree char *name = g_strdup_printf("person-%u", person);
    g_autofree char *id = g_strdup_printf("photo-%u", person);
    uint8_t fingerprint[FINGERPRINT_SIZE] = {(uint8_t)person};
    Record record = {.id = id,
                     .subject = name,
                     .embedding = embedding,
                     .crop = crop,
                     .fingerprint = fingerprint};
    return enrol_record(service, engine, gallery, &record, error);
}

void enrol_drawn(Service *service, const char *gallery, unsigned person) {
    g_autoptr(GError) error = NULL;
    assert_ok(try_enrol_drawn(service, gallery, person, &error));
}

const char *best_for(Service *service, const char *gallery, unsigned seed) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Engine) engine = service_engine(service);
    Vector probe = vector_of(seed);
    g_auto(CfFound) found = {0};
    Search search = {.engine = engine, .gallery = gallery, .probe = probe.values, .top_k = 1};
    assert_ok(search_gallery(service, &search, &found, &error));
    return found.count ? g_intern_string(found.candidates[0].subject) : "";
}

bool has_subject(Service *service, const char *gallery, const char *name) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Subject) subject = subject_get(service, gallery, name, &error);
    assert_ok(subject || error->code == CF_ERROR_NOT_FOUND);
    return subject != NULL;
}

static void export_all(Service *service, Engine *engine, const char *gallery,
                       void (*visit)(const Record *record, void *context), void *context) {
    g_autoptr(GError) error = NULL;
    for (Export export = {0}; !export.done;)
        assert_ok(export_page(service, engine, gallery, &export, 7, visit, context, &error));
}

typedef struct {
    GString *text;
    size_t dimension;
} Dump;

static void append_hash(GString *text, const void *data, size_t size) {
    g_autofree char *hash = g_compute_checksum_for_data(G_CHECKSUM_MD5, data, data ? size : 0);
    g_string_append_printf(text, " %s", hash);
}

static void dump_record(const Record *record, void *context) {
    const Dump *into = context;
    g_string_append_printf(into->text, "\n%s %s %d %s %s %" PRId64 " %" PRId64, record->id,
                           record->subject, record->modality,
                           record->metadata ? record->metadata : "-",
                           record->template_metadata ? record->template_metadata : "-",
                           record->created, record->subject_created);
    DbValue crop = as_bytes(blob_of(record->crop));
    append_hash(into->text, record->embedding, into->dimension * sizeof(float));
    append_hash(into->text, crop.data, crop.size);
    append_hash(into->text, record->fingerprint, FINGERPRINT_SIZE);
}

char *dump(Service *service, const char *gallery) {
    g_autoptr(Engine) engine = service_engine(service);
    Dump into = {g_string_new(NULL), engine->model->dimension};
    export_all(service, engine, gallery, dump_record, &into);
    return g_string_free(into.text, false);
}

typedef struct {
    const float *probe;
    size_t dimension, templates;
    GHashTable *best; /* from a subject's name to its score */
} Tally;

static void tally_record(const Record *record, void *context) {
    Tally *tally = context;
    float score = cf_cosine(tally->probe, record->embedding, tally->dimension);
    const float *best = g_hash_table_lookup(tally->best, record->subject);
    if (!best || score > *best)
        g_hash_table_insert(tally->best, g_strdup(record->subject),
                            g_memdup2(&score, sizeof score));
    tally->templates++;
}

void assert_in_step(Service *service, const char *name) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Engine) engine = service_engine(service);
    g_autofree float *probe = embed_drawn(engine, 0, NULL);
    g_autoptr(GHashTable) best = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Tally tally = {probe, engine->model->dimension, 0, best};
    export_all(service, engine, name, tally_record, &tally);
    g_autoptr(Gallery) gallery = gallery_get(service, name, &error);
    assert_ok(gallery);
    ck_assert_uint_eq(gallery->templates, tally.templates);
    ck_assert_uint_eq(gallery->subjects, g_hash_table_size(best));

    g_auto(CfFound) found = {0};
    SearchCounts counts;
    Search all = {.engine = engine,
                  .gallery = name,
                  .probe = probe,
                  .top_k = gallery->subjects + 1,
                  .counts = &counts};
    assert_ok(search_gallery(service, &all, &found, &error));
    ck_assert_uint_eq(counts.templates, gallery->templates);
    ck_assert_uint_eq(found.people, gallery->subjects);
    ck_assert_uint_eq(found.count, gallery->subjects);
    size_t wrong = 0;
    for (size_t i = 0; i < found.count; i++) {
        const float *score = g_hash_table_lookup(best, found.candidates[i].subject);
        wrong += !score || *score != found.candidates[i].comparison.score;
    }
    ck_assert_uint_eq(wrong, 0);
}

bool has_key(Service *service, const char *secret) {
    g_autoptr(Key) key = key_find(service, secret, NULL);
    return key != NULL;
}

void start_switch(Service *service, int side) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfModel) model = plain_model(side);
    g_autoptr(GBytes) file = cf_model_encode(model);
    assert_ok(switch_start(service, file, NULL, &error));
}

static SwitchState switch_state(Service *service) {
    g_autoptr(GError) error = NULL;
    g_auto(SwitchStatus) status = {0};
    assert_ok(switch_status(service, 0, &status, &error));
    return status.state;
}

SwitchState finish_switch(Service *service) {
    assert_soon(switch_state(service) != SWITCH_RUNNING);
    return switch_state(service);
}

bool files_hold(const char *database, const void *bytes, size_t size) {
    g_autofree char *folder = g_path_get_dirname(database);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    bool held = false;
    for (const char *name; !held && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL), *content = NULL;
        size_t length = 0;
        if (g_str_has_suffix(name, ".reserve")) /* never written, and slow to read so often */
            continue;
        ck_assert(g_file_get_contents(path, &content, &length, NULL));
        held = memmem(content, length, bytes, size) != NULL;
    }
    return held;
}

static int64_t use_database(const char *database, const char *sql, DbRole role, DbMode mode) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Db) db = db_new(database, role);
    db_begin(db, mode);
    db_query(db, sql);
    int64_t answer = db_next_integer(db);
    assert_ok(db_end(db, &error));
    return answer;
}

void run_sql(const char *database, const char *sql) {
    use_database(database, sql, DB_WRITER, DB_WRITE);
}

int64_t query_integer(const char *database, const char *sql) {
    return use_database(database, sql, DB_READER, DB_READ);
}
