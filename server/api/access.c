#include "server/api/access.h"

#include "core/runtime/base/id.h"

#include <pthread.h>
#include <sodium.h>

enum { SECRET_BYTES = 24 };

/* The last streams are kept for keys that have none, so that no few keys can take them all. */
enum { MAX_STREAMS = 128, MAX_STREAMS_OF_A_KEY = 64, STREAMS_KEPT = 32 };

char *access_new_secret(void) {
    uint8_t bytes[SECRET_BYTES];
    char digits[2 * SECRET_BYTES + 1];
    randombytes_buf(bytes, sizeof bytes);
    return g_strconcat("cf_", sodium_bin2hex(digits, sizeof digits, bytes, sizeof bytes), NULL);
}

Key *access_authenticate(Service *service, const char *authorization, GError **error) {
    Span rest = span_of(authorization ? authorization : "");
    if (!span_is_any_case(span_cut(&rest, ' '), "Bearer") || !span_trim(rest).size)
        return cf_fail_null(error, (CfStatus)API_UNAUTHORIZED,
                            "a key is required: send the header \"Authorization: Bearer KEY\"");
    return access_find_key(service, rest, error);
}

Key *access_find_key(Service *service, Span text, GError **error) {
    g_autofree char *secret = span_copy(span_trim(text));
    g_autoptr(GError) cause = NULL;
    Key *key = key_find(service, secret, &cause);
    if (key)
        return key;
    if (cause->code == CF_ERROR_NOT_FOUND)
        return cf_fail_null(error, (CfStatus)API_UNAUTHORIZED,
                            "the key is unknown or revoked, or has expired");
    return cf_fail_null(error, CF_ERROR_UNAVAILABLE, "the daemon is out of step with its database");
}

bool access_check_route(const Key *key, const Route *route, GError **error) {
    if (!scope_allows(scope_named(key->scope), route->scope))
        return cf_fail(error, CF_ERROR_FORBIDDEN, "%s %s needs the scope %s, and this key has %s",
                       route->method, route->path, SCOPE_NAMES[route->scope], key->scope);
    return !route->whole_service || key_sees_everyone(key) ||
           cf_fail(error, CF_ERROR_FORBIDDEN,
                   "%s %s needs a key that is not limited to some galleries or by a filter",
                   route->method, route->path);
}

/* The key's modality would hold anyway, so a camera that names another has the wrong key. */
static bool check_modality(const Key *key, const char *modality, GError **error) {
    return scope_named(key->scope) != SCOPE_DECIDE || !key->modality || !modality ||
           g_ascii_strcasecmp(modality, "auto") == 0 ||
           g_ascii_strcasecmp(modality, key->modality) == 0 ||
           cf_fail(error, CF_ERROR_FORBIDDEN, "modality: this key may send only %s", key->modality);
}

bool access_check_arguments(const Key *key, const Arguments *arguments, GError **error) {
    Scope scope = scope_named(key->scope);
    for (Parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++)
        if (!scope_allows(scope, PARAMETERS[parameter].scope) &&
            (argument_given(arguments, parameter) || argument_band_count(arguments, parameter)))
            return cf_fail(error, CF_ERROR_FORBIDDEN, "%s: a key with the scope %s may not send it",
                           PARAMETERS[parameter].name, key->scope);
    return check_modality(key, argument_text(arguments, P_MODALITY), error);
}

static bool allows_gallery(const Key *key, const char *gallery) {
    return !key->galleries || g_strv_contains((const char *const *)key->galleries, gallery);
}

bool access_check_gallery(const Key *key, Parameter parameter, const char *gallery,
                          GError **error) {
    return allows_gallery(key, gallery) ||
           cf_fail(error, CF_ERROR_FORBIDDEN, "%s: this key may not use \"%s\"",
                   PARAMETERS[parameter].name, gallery);
}

typedef struct {
    int64_t key, filled;
    double tokens;
    int streams;
} Bucket;

struct Limiter {
    pthread_mutex_t lock;
    GHashTable *buckets;
    int streams;
};

Limiter *limiter_new(void) {
    Limiter *limiter = g_new0(Limiter, 1);
    pthread_mutex_init(&limiter->lock, NULL);
    limiter->buckets = g_hash_table_new_full(cf_id_hash, g_int64_equal, NULL, g_free);
    return limiter;
}

void limiter_free(Limiter *limiter) {
    g_hash_table_unref(limiter->buckets);
    pthread_mutex_destroy(&limiter->lock);
    g_free(limiter);
}

static Bucket *filled_bucket(Limiter *limiter, const Key *key, int64_t now) {
    double capacity = MAX(key->rate, 1);
    Bucket *bucket = g_hash_table_lookup(limiter->buckets, &key->id);
    if (!bucket) {
        bucket = g_memdup2(&(Bucket){key->id, now, capacity}, sizeof *bucket);
        g_hash_table_insert(limiter->buckets, &bucket->key, bucket);
    }
    double seconds = (double)(now - bucket->filled) / G_USEC_PER_SEC;
    bucket->tokens = MIN(capacity, bucket->tokens + seconds * key->rate);
    bucket->filled = now;
    return bucket;
}

double limiter_take(Limiter *limiter, const Key *key, int64_t now) {
    if (key->rate <= 0)
        return 0;
    pthread_mutex_lock(&limiter->lock);
    Bucket *bucket = filled_bucket(limiter, key, now);
    double wait = MAX(0, (1 - bucket->tokens) / key->rate);
    bucket->tokens -= wait == 0;
    pthread_mutex_unlock(&limiter->lock);
    return wait;
}

bool limiter_open_stream(Limiter *limiter, const Key *key, GError **error) {
    pthread_mutex_lock(&limiter->lock);
    Bucket *bucket = filled_bucket(limiter, key, g_get_monotonic_time());
    bool granted = bucket->streams < MAX_STREAMS_OF_A_KEY &&
                   limiter->streams < MAX_STREAMS - (bucket->streams ? STREAMS_KEPT : 0);
    bucket->streams += granted;
    limiter->streams += granted;
    pthread_mutex_unlock(&limiter->lock);
    return granted || api_fail(error, API_BUSY,
                               "there are too many streams of events: a key may have %d of the "
                               "daemon's %d, and the last %d are for keys that have none",
                               MAX_STREAMS_OF_A_KEY, MAX_STREAMS, STREAMS_KEPT);
}

void limiter_close_stream(Limiter *limiter, const Key *key) {
    pthread_mutex_lock(&limiter->lock);
    ((Bucket *)g_hash_table_lookup(limiter->buckets, &key->id))->streams--;
    limiter->streams--;
    pthread_mutex_unlock(&limiter->lock);
}
