#include "server/gallery/engine.h"

#include "core/runtime/model/model_file.h"

#include <sodium.h>
#include <stdatomic.h>

typedef struct {
    Engine engine;
    atomic_int references;
    char file_hash[CF_MODEL_ID_SIZE];
} CountedEngine;

static void hash_file(GBytes *file, char digits[CF_MODEL_ID_SIZE]) {
    uint8_t hash[CF_MODEL_ID_SIZE / 2];
    crypto_generichash(hash, sizeof hash, g_bytes_get_data(file, NULL), g_bytes_get_size(file),
                       NULL, 0);
    sodium_bin2hex(digits, CF_MODEL_ID_SIZE, hash, sizeof hash);
}

Engine *engine_open(GBytes *file, const char *provider, GError **error) {
    CountedEngine *counted = g_new0(CountedEngine, 1);
    g_autoptr(Engine) engine = engine_ref(&counted->engine);
    hash_file(file, counted->file_hash);
    engine->model = cf_model_decode(file, error);
    if (engine->model)
        engine->extractor = cf_extractor_open(&engine->model->recipe, provider, error);
    return engine->extractor ? g_steal_pointer(&engine) : NULL;
}

Engine *engine_ref(Engine *engine) {
    ((CountedEngine *)engine)->references++;
    return engine;
}

void engine_unref(Engine *engine) {
    if (!engine || --((CountedEngine *)engine)->references)
        return;
    g_clear_pointer(&engine->extractor, cf_extractor_free);
    g_clear_pointer(&engine->model, cf_model_free);
    g_free(engine);
}

const char *engine_file_hash(const Engine *engine) {
    return ((const CountedEngine *)engine)->file_hash;
}

bool engine_is_of(const Engine *engine, GBytes *file) {
    char hash[CF_MODEL_ID_SIZE];
    hash_file(file, hash);
    return g_str_equal(hash, engine_file_hash(engine));
}

bool engine_fail_replaced(GError **error) {
    return cf_fail(error, CF_ERROR_WRONG_MODEL, "the model has just been changed; try again");
}

void engine_require(Db *db, const State *state, const Engine *engine) {
    GError *error = NULL;
    if (!g_str_equal(state->model_name, engine->model->id) && !engine_fail_replaced(&error))
        db_take_error(db, error);
}
