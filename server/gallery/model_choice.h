/* Which model a database may be given: at a daemon's start, and by a switch. */
#pragma once

#include "server/gallery/background.h"
#include "server/gallery/engine.h"
#include "server/store/store.h"

/* As in ServiceOptions. */
typedef struct {
    const char *model, *network, *provider;
    LogFunction log;
} ModelChoice;

/* Ties a new database to a model, or checks the one given. If that took opening a model, `*engine`
 * is set to it, for the caller to unref whatever the outcome. */
bool model_choose(Store *store, const ModelChoice *options, Engine **engine, GError **error);

/* Fails the transaction with CF_ERROR_CONFLICT if a key in force has a modality that the model
 * lacks. */
void model_check_keys(Db *db, const CfModel *model);
