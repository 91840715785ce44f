#include "server/gallery/keys.h"

#include "core/runtime/model/model_file.h"
#include "server/store/catalog.h"
#include "server/store/erase.h"

#include <sodium.h>

/* Secrets are long and random, so a quick hash protects them as well as a slow one. */
static void hash_secret(const char *secret, uint8_t hash[KEY_HASH_SIZE]) {
    crypto_generichash(hash, KEY_HASH_SIZE, (const uint8_t *)secret, strlen(secret), NULL, 0);
}

static bool has_expired(const Key *key) {
    return key->expires && key->expires <= g_get_real_time();
}

Key *key_find(Service *service, const char *secret, GError **error) {
    if (!service_check_health(service, error))
        return NULL;
    uint8_t hash[KEY_HASH_SIZE];
    hash_secret(secret, hash);
    g_autoptr(Key) key = current_view_key_by_hash(service_view(service), hash);
    if (!key || has_expired(key))
        return cf_fail_null(error, CF_ERROR_NOT_FOUND, "the key is unknown, revoked or expired");
    return g_steal_pointer(&key);
}

bool key_is_in_force(Service *service, int64_t id) {
    g_autoptr(Key) key = current_view_key_by_id(service_view(service), id);
    return key && !has_expired(key);
}

GPtrArray *key_list(Service *service) {
    return current_view_keys(service_view(service));
}

static bool in_force_as(const Key *key, const char *name) {
    return !key->revoked && g_str_equal(key->name, name);
}

/* During a switch, and just after one too, since this daemon may have checked the key against the
 * old model. */
static void check_against_next_model(Txn *txn, const Key *key) {
    const State *state = &txn->state;
    if (!state->next_model && !state->stale_generation)
        return;
    g_autoptr(GBytes) file =
        store_model_file(txn->db, state->next_model ? state->next_model : state->model);
    g_autoptr(CfModel) model = file ? cf_model_decode(file, NULL) : NULL;
    if (model && cf_model_modality(model, key->modality, NULL) < 0)
        db_fail(txn->db, CF_ERROR_CONFLICT, "modality: the model being switched to has no %s",
                key->modality);
}

static void add_key(Txn *txn, void *context) {
    Key *key = context;
    g_autoptr(GPtrArray) keys = store_keys(txn->db);
    for (size_t i = 0; i < keys->len; i++) {
        const Key *other = keys->pdata[i];
        if (in_force_as(other, key->name))
            db_fail(txn->db, CF_ERROR_CONFLICT, "a key of that name exists already");
        else if (memcmp(other->hash, key->hash, KEY_HASH_SIZE) == 0)
            db_fail(txn->db, CF_ERROR_CONFLICT, "that secret has been used for a key before");
    }
    if (key->modality)
        check_against_next_model(txn, key);
    key->id = txn_new_id(txn);
    key->created = g_get_real_time();
    store_add_key(txn, key);
}

Key *key_add(Service *service, const Key *settings, const char *secret, Audit *audit,
             GError **error) {
    g_autoptr(Key) key = key_new();
    *key = (Key){.name = g_strdup(settings->name),
                 .scope = g_strdup(settings->scope),
                 .galleries = g_strdupv(settings->galleries),
                 .modality = g_strdup(settings->modality),
                 .rate = settings->rate,
                 .live = settings->live,
                 .live_at_night = settings->live_at_night,
                 .filter = g_strdup(settings->filter),
                 .expires = settings->expires,
                 .false_match_rate = settings->false_match_rate};
    hash_secret(secret, key->hash);
    return service_write(service, add_key, key, audit, error) ? g_steal_pointer(&key) : NULL;
}

/* A restore can bring two keys of one name together, and both must go. */
static void revoke_key(Txn *txn, void *name) {
    g_autoptr(GPtrArray) keys = store_keys(txn->db);
    bool found = false;
    for (size_t i = 0; i < keys->len; i++) {
        const Key *key = keys->pdata[i];
        if (!in_force_as(key, name))
            continue;
        store_erase(txn, ERASED_KEY, key->id);
        found = true;
    }
    if (!found)
        db_fail(txn->db, CF_ERROR_NOT_FOUND, "there is no such key");
}

bool key_revoke(Service *service, const char *name, Audit *audit, GError **error) {
    return service_write(service, revoke_key, (void *)name, audit, error);
}

bool key_sees_everyone(const Key *key) {
    return !key->galleries && !key->filter;
}

bool key_is_administrator(const Key *key) {
    return !key->revoked && !key->expires && key_sees_everyone(key) &&
           g_str_equal(key->scope, "admin");
}

/* Inside the write, where no other daemon can revoke a key meanwhile. */
static void revoke_unless_last(Txn *txn, void *name) {
    revoke_key(txn, name);
    g_autoptr(GPtrArray) keys = store_keys(txn->db);
    for (size_t i = 0; i < keys->len; i++)
        if (key_is_administrator(keys->pdata[i]))
            return;
    db_fail(txn->db, CF_ERROR_CONFLICT,
            "name: this is the last admin key; add another before revoking it");
}

bool key_revoke_unless_last(Service *service, const char *name, Audit *audit, GError **error) {
    return service_write(service, revoke_unless_last, (void *)name, audit, error);
}
