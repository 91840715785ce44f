/* A model with its networks loaded. It never changes, and any threads share it by reference. */
#pragma once

#include "server/store/txn.h"

typedef struct {
    CfModel *model;
    CfExtractor *extractor;
} Engine;

/* From a model file's bytes; `provider` as for cf_extractor_open(). The caller unrefs it. */
Engine *engine_open(GBytes *file, const char *provider, GError **error);
Engine *engine_ref(Engine *engine);
void engine_unref(Engine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Engine, engine_unref)

/* Files of one model differ in their calibration, so the model's id does not tell them apart. */
const char *engine_file_hash(const Engine *engine);
bool engine_is_of(const Engine *engine, GBytes *file);

/* Fails the transaction with CF_ERROR_WRONG_MODEL unless the engine's model is in force. */
void engine_require(Db *db, const State *state, const Engine *engine);
bool engine_fail_replaced(GError **error);
