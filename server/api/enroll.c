#include "core/runtime/enrol/template_id.h"
#include "server/api/faces.h"
#include "server/api/handlers.h"
#include "server/api/verdict.h"
#include "server/gallery/galleries.h"
#include "server/gallery/records.h"
#include "server/gallery/subjects.h"

#include <sodium.h>

static void hash_field(crypto_generichash_state *state, const void *data, uint64_t size) {
    crypto_generichash_update(state, (const uint8_t *)&size, sizeof size);
    crypto_generichash_update(state, data, size);
}

static void hash_text(crypto_generichash_state *state, const char *text) {
    hash_field(state, text ? text : "", text ? strlen(text) : 0);
}

static void hash_picture(crypto_generichash_state *state, GBytes *picture) {
    if (picture)
        hash_field(state, g_bytes_get_data(picture, NULL), g_bytes_get_size(picture));
}

/* What was sent, so that a retry is known even where it would now give another embedding. */
static const uint8_t *fingerprint(const Call *call, const FaceInput *input,
                                  uint8_t out[FINGERPRINT_SIZE]) {
    if (!(call_has(call, P_ID) || call_flag(call, P_DERIVE_ID)) || !input->faces->has_face)
        return NULL;
    const CfModel *model = call->engine->model;
    const char *modality = model->modalities[input->faces->modality].name;
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, FINGERPRINT_SIZE);
    hash_text(&state, modality);
    hash_text(&state, call_text(call, P_SUBJECT));
    hash_text(&state, call_text(call, P_METADATA));
    hash_text(&state, call_text(call, P_TEMPLATE_METADATA));
    hash_field(&state, call->arguments.values[P_EYES].eyes, sizeof(float[4]));
    hash_picture(&state, argument_bytes(&call->arguments, P_IMAGE));
    for (int band = 0; band < model->recipe.band_count; band++)
        hash_picture(&state, argument_band(&call->arguments, P_IMAGE, model->recipe.bands[band]));
    crypto_generichash_final(&state, out, FINGERPRINT_SIZE);
    return out;
}

static bool store(Call *call, const FaceInput *input, const char *id, Enrolled *enrolled,
                  GError **error) {
    uint8_t hash[FINGERPRINT_SIZE];
    Record record = {
        .id = id,
        .subject = call_text(call, P_SUBJECT),
        .modality = input->faces->modality,
        .embedding = input->faces->values,
        .metadata = call_text(call, P_METADATA),
        .template_metadata = call_text(call, P_TEMPLATE_METADATA),
        .crop = input->crop,
        .fingerprint = fingerprint(call, input, hash),
    };
    Destination to = {call->engine, call->gallery, .create_gallery = true};
    int64_t since = g_get_monotonic_time();
    bool stored = record_enrol(call->service, &to, &record, enrolled, &call->audit, error);
    call_time_stage(call, STAGE_STORE, &since);
    return stored;
}

/* Another subject whom the face matches. It is only advice, so a failed search gives none. Keys
 * that may enrol may also search, so it tells them nothing new. */
static void put_duplicate(GString *json, const Call *call, const CfProbe *probe, int64_t subject) {
    CfPolicy policy = {call->api->settings->verify_false_match_rate, .top_k = 1};
    g_auto(CfDecision) decision = {0};
    if (!call_flag(call, P_CHECK_DUPLICATE) ||
        !identify_probe(call, &policy, probe, (Search){.skipped_subject = subject}, &decision,
                        NULL) ||
        !decision.match) {
        json_put_raw(json, "duplicate_of", NULL);
        return;
    }
    json_open(json, "duplicate_of", '{');
    json_put_text(json, "subject", cf_match(&decision)->subject);
    put_evidence(json, cf_match(&decision));
    json_close(json, '}');
}

/* The id that `crossface import` gives the same picture, names and eye points. */
static bool derive_id(const FaceInput *input, char id[CF_TEMPLATE_ID_SIZE], GError **error) {
    const Call *call = input->call;
    const CfModel *model = call->engine->model;
    CfReading reading;
    if (!input_reading(input, &reading, error))
        return false;
    if (call_has(call, P_ID) || call_has(call, P_EMBEDDING) || reading.telling != CF_TELLS_NOTHING)
        return cf_fail(error, CF_ERROR_INVALID,
                       "derive_id: cannot go with id, embedding or modality=auto");
    const float *at = call->arguments.values[P_EYES].eyes;
    CfPoint eyes[2] = {{at[0], at[1]}, {at[2], at[3]}};
    g_autofree char *modality = g_utf8_strdown(model->modalities[reading.modality].name, -1);
    CfTemplateSource source = {.subject = call_text(call, P_SUBJECT),
                               .modality = modality,
                               .eyes = call_has(call, P_EYES) ? eyes : NULL,
                               .pictures = {argument_bytes(&call->arguments, P_IMAGE)}};
    for (int band = 0; band < model->recipe.band_count; band++) {
        source.bands[band] = model->recipe.bands[band];
        source.pictures[band] = argument_band(&call->arguments, P_IMAGE, source.bands[band]);
    }
    cf_template_id(&source, id);
    return true;
}

/* A derived id vouches for the picture, so it need not be read again, and its subject may have been
 * renamed or merged since. Metadata is no part of the id, and must still be compared. */
static Template *find_derived(const Call *call, const char *id) {
    if (call_has(call, P_METADATA) || call_has(call, P_TEMPLATE_METADATA))
        return NULL;
    return template_get(call->service, call->gallery, id, NULL);
}

static GString *begin_receipt(const Call *call, const char *id, const char *subject,
                              const char *modality, bool repeated) {
    GString *json = reply_begin();
    json_put_text(json, "id", id);
    json_put_text(json, "subject", subject);
    json_put_text(json, "gallery", call->gallery);
    json_put_text(json, "modality", modality);
    json_put_bool(json, "repeated", repeated);
    return json;
}

static bool send_present(Call *call, const Template *present) {
    call->audit.subject = present->subject_ref;
    GString *json = begin_receipt(call, present->id, present->subject, present->modality, true);
    json_put_raw(json, "duplicate_of", NULL);
    json_put_raw(json, "face", NULL);
    return reply_send(call, 200, json);
}

bool handle_enroll(Call *call, GError **error) {
    g_auto(FaceInput) input = {.call = call,
                               .parameters = &MAIN_PARAMETERS,
                               .purpose = CF_PURPOSE_ENROLMENT,
                               .wants_crop = gallery_keeps_crops(call->service, call->gallery)};
    char derived[CF_TEMPLATE_ID_SIZE] = "";
    if (call_flag(call, P_DERIVE_ID) && !derive_id(&input, derived, error))
        return false;
    g_autoptr(Template) present = *derived ? find_derived(call, derived) : NULL;
    if (present)
        return send_present(call, present);
    Enrolled enrolled = {0};
    if (!input_embed(&input, error) ||
        !store(call, &input, *derived ? derived : call_text(call, P_ID), &enrolled, error))
        return false;
    g_autofree char *id = enrolled.id;
    GString *json = begin_receipt(call, id, call_text(call, P_SUBJECT),
                                  call->engine->model->modalities[input.faces->modality].name,
                                  enrolled.repeated);
    put_duplicate(json, call, input.faces, enrolled.subject_ref);
    put_embedded_face(json, "face", input.faces);
    return reply_send(call, enrolled.repeated ? 200 : 201, json);
}
