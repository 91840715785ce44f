#include "server/gallery/keys.h"

#include "server/gallery/private.h"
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
    pthread_rwlock_rdlock(&service->view_lock);
    Key *key = g_hash_table_lookup(service->view->keys_by_hash, hash);
    key = key && !has_expired(key) ? key_ref(key) : NULL;
    pthread_rwlock_unlock(&service->view_lock);
    return key ? key
               : cf_fail_null(error, CF_ERROR_NOT_FOUND, "the key is unknown, revoked or expired");
}

bool key_is_in_force(Service *service, int64_t id) {
    bool found = false;
    pthread_rwlock_rdlock(&service->view_lock);
    for (size_t i = 0; !found && i < service->view->keys->len; i++) {
        const Key *key = service->view->keys->pdata[i];
        found = key->id == id && !key->revoked && !has_expired(key);
    }
    pthread_rwlock_unlock(&service->view_lock);
    return found;
}

GPtrArray *key_list(Service *service) {
    GPtrArray *keys = g_ptr_array_new_with_free_func(key_unref);
    pthread_rwlock_rdlock(&service->view_lock);
    for (size_t i = 0; i < service->view->keys->len; i++)
        g_ptr_array_add(keys, key_ref(service->view->keys->pdata[i]));
    pthread_rwlock_unlock(&service->view_lock);
    return keys;
}

static bool in_force_as(const Key *key, const char *name) {
    return !key->revoked && g_str_equal(key->name, name);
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
        switch_check_new_key(txn, key);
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
                 .filter = g_strdup(settings->filter),
                 .expires = settings->expires};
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

bool key_is_administrator(const Key *key) {
    return !key->revoked && !key->expires && !key->galleries && g_str_equal(key->scope, "admin");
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
