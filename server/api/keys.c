#include "server/api/call.h"
#include "server/api/handlers.h"
#include "server/gallery/condition.h"

#include <math.h>

static void put_key(GString *json, const void *item) {
    const Key *key = item;
    json_put_integer(json, "id", key->id);
    json_put_text(json, "name", key->name);
    json_put_text(json, "scope", key->scope);
    if (key->galleries) {
        json_open(json, "galleries", '[');
        for (char **gallery = key->galleries; *gallery; gallery++)
            json_put_text(json, NULL, *gallery);
        json_close(json, ']');
    } else {
        json_put_raw(json, "galleries", NULL);
    }
    json_put_text(json, "modality", key->modality);
    json_put_number(json, "rate", key->rate);
    json_put_bool(json, "live", key->live);
    json_put_bool(json, "live_at_night", key->live_at_night);
    json_put_number(json, "false_match_rate", key->false_match_rate ? key->false_match_rate : NAN);
    json_put_raw(json, "filter", key->filter);
    json_put_time(json, "expires", key->expires);
    json_put_time(json, "created", key->created);
    json_put_time(json, "revoked", key->revoked);
}

bool handle_whoami(Call *call, G_GNUC_UNUSED GError **error) {
    GString *json = reply_begin();
    put_key(json, call->key);
    return reply_send(call, 200, json);
}

bool handle_list_keys(Call *call, G_GNUC_UNUSED GError **error) {
    g_autoptr(GPtrArray) keys = key_list(call->service);
    GString *json = reply_begin();
    reply_put_list(json, "keys", keys, put_key);
    return reply_send(call, 200, json);
}

static bool check_filter(const char *filter, GError **error) {
    g_autoptr(GArray) conditions = conditions_parse(filter, error);
    return conditions &&
           (conditions->len ||
            cf_fail(error, CF_ERROR_INVALID,
                    "filter: is empty; leave it out for a key that matches everyone"));
}

static bool check_rules(const Call *call, const Key *key, GError **error) {
    if (key->modality && cf_model_modality(call->engine->model, key->modality, error) < 0)
        return blame(error, "modality");
    if (key->live_at_night && !key->live)
        return cf_fail(
            error, CF_ERROR_INVALID,
            "live_at_night: cannot be true for a key whose live is false; send live=true too");
    if (call_has(call, P_EXPIRES) && key->expires <= g_get_real_time())
        return cf_fail(error, CF_ERROR_INVALID, "expires: that time has passed");
    return !key->filter || check_filter(key->filter, error);
}

bool handle_add_key(Call *call, GError **error) {
    bool live = call_has(call, P_LIVE) ? call_flag(call, P_LIVE)
                                       : argument_is(&call->arguments, P_SCOPE, "decide");
    Key settings = {
        .name = (char *)call_text(call, P_NAME),
        .scope = (char *)call_text(call, P_SCOPE),
        .galleries = call_has(call, P_GALLERIES) ? call->arguments.values[P_GALLERIES].names : NULL,
        .modality = (char *)call_text(call, P_MODALITY),
        .rate = call_number(call, P_RATE),
        .live = live,
        .live_at_night = call_has(call, P_LIVE_AT_NIGHT) ? call_flag(call, P_LIVE_AT_NIGHT) : live,
        .filter = (char *)call_text(call, P_FILTER),
        .expires = call_has(call, P_EXPIRES) ? call->arguments.values[P_EXPIRES].time : 0,
        .false_match_rate = call_number(call, P_FALSE_MATCH_RATE),
    };
    if (!check_rules(call, &settings, error))
        return false;
    g_autofree char *secret = access_new_secret();
    g_autoptr(Key) key = key_add(call->service, &settings, secret, &call->audit, error);
    if (!key)
        return false;
    GString *json = reply_begin();
    json_put_text(json, "key", secret);
    put_key(json, key);
    return reply_send(call, 201, json);
}

bool handle_revoke_key(Call *call, GError **error) {
    return key_revoke_unless_last(call->service, call_text(call, P_NAME), &call->audit, error) &&
           reply_send_nothing(call);
}
