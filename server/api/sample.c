#include "server/api/sample.h"

#include "server/api/liveness.h"
#include "server/api/modality.h"
#include "server/api/stored_probe.h"
#include "server/gallery/crop.h"

#include <math.h>

_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "embeddings are sent as they lie in memory");

const Source SOURCE_MAIN = {P_IMAGE, P_EYES, P_EMBEDDING, P_MODALITY, P_TEMPLATE};
const Source SOURCE_REFERENCE = {P_REFERENCE, P_REFERENCE_EYES, P_REFERENCE_EMBEDDING,
                                 P_REFERENCE_MODALITY, P_REFERENCE_TEMPLATE};

/* Open pictures, with their claim on the memory for decoding. */
typedef struct {
    CfCapture capture;
    Claim claim;
} Pictures;

static void pictures_clear(Pictures *pictures) {
    for (int band = 0; band < CF_MAX_BANDS; band++)
        g_clear_pointer(&pictures->capture.pictures[band], cf_picture_free);
    budget_give_back(&pictures->claim);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pictures, pictures_clear)

static const char *name_of(Parameter parameter) {
    return PARAMETERS[parameter].name;
}

/* The two usual slips with curl: -F image=FILE sends a name, and -d drops some bytes. */
static void advise_on_sending(GBytes *bytes, GError *error) {
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    if (!size || memchr(data, '\0', size) || memchr(data, '\n', size))
        return;
    bool is_text = g_utf8_validate_len(data, size, NULL);
    append_advice(error,
                  is_text ? "send the file's own bytes (in curl, @FILE), not its name or other text"
                          : "curl -d damages pictures, so use --data-binary");
}

static bool open_picture(const Call *call, GBytes *bytes, Pictures *pictures, int band,
                         GError **error) {
    CfPicture *picture = cf_picture_open_within(bytes, call->api->settings->max_pixels, error);
    if (!picture)
        advise_on_sending(bytes, *error);
    pictures->capture.pictures[band] = picture;
    pictures->claim.bytes += picture ? cf_picture_memory(picture) : 0;
    return picture;
}

static bool claim_memory(const Call *call, Parameter parameter, Pictures *pictures,
                         GError **error) {
    pictures->claim.key = call->key->id;
    return budget_take(&call->api->pictures, &pictures->claim, error) ||
           blame(error, name_of(parameter));
}

static bool open_single(const Call *call, Parameter parameter, GBytes *frame, Pictures *pictures,
                        GError **error) {
    if (argument_band_count(&call->arguments, parameter))
        return cf_fail(error, CF_ERROR_INVALID, "%s: this model takes one picture and no bands",
                       name_of(parameter));
    GBytes *bytes = frame ? frame : argument_bytes(&call->arguments, parameter);
    return open_picture(call, bytes, pictures, 0, error) || blame(error, name_of(parameter));
}

static bool open_bands(const Call *call, Parameter parameter, Pictures *pictures, GError **error) {
    const CfModel *model = call->engine->model;
    for (int band = 0; band < model->recipe.band_count; band++) {
        g_autofree char *field =
            g_strconcat(name_of(parameter), ".", model->recipe.bands[band], NULL);
        GBytes *bytes = argument_band(&call->arguments, parameter, model->recipe.bands[band]);
        if (!bytes)
            return cf_fail(error, CF_ERROR_MISSING_BAND,
                           "%s: is missing; this model needs the bands %s", field,
                           model->modalities[0].name);
        if (!open_picture(call, bytes, pictures, band, error))
            return blame(error, field);
    }
    int sent = argument_band_count(&call->arguments, parameter) + call_has(call, parameter);
    return sent == model->recipe.band_count ||
           cf_fail(error, CF_ERROR_INVALID, "%s: this model takes only the bands %s",
                   name_of(parameter), model->modalities[0].name);
}

static bool open_capture(const Sample *sample, Pictures *pictures, GError **error) {
    const Call *call = sample->call;
    bool has_bands = call->engine->model->recipe.band_count;
    if (!(has_bands ? open_bands(call, sample->source->picture, pictures, error)
                    : open_single(call, sample->source->picture, sample->frame, pictures, error)))
        return false;
    const float *eyes =
        sample->eyes ? sample->eyes : call->arguments.values[sample->source->eyes].eyes;
    CfCapture *capture = &pictures->capture;
    capture->has_eyes = sample->eyes || call_has(call, sample->source->eyes);
    capture->eyes[0] = (CfPoint){eyes[0], eyes[1]};
    capture->eyes[1] = (CfPoint){eyes[2], eyes[3]};
    capture->take_largest = sample->purpose == PURPOSE_PROBE || call_has(call, P_FACE);
    return claim_memory(call, sample->source->picture, pictures, error);
}

static GArray *find_all(const Call *call, CfPicture *picture, bool *left_out, GError **error) {
    CfFinder *finder = cf_extractor_finder(call->engine->extractor, error);
    return finder ? cf_finder_find(finder, picture, MAX_FACES, left_out, error) : NULL;
}

static bool check_face(const Sample *sample, const CfCapture *capture, const CfFace *face,
                       GError **error) {
    if (sample->purpose == PURPOSE_PROBE)
        return true;
    const Engine *engine = sample->call->engine;
    const CfModel *model = engine->model;
    const char *modality = model->recipe.band_count ? model->recipe.bands[0]
                                                    : model->modalities[sample->modality].name;
    return (sample->purpose == PURPOSE_REFERENCE || cf_face_check_usable(face, error)) &&
           cf_face_check_present(cf_extractor_finder(engine->extractor, NULL), capture->pictures[0],
                                 modality, face, error);
}

static GArray *locate(Sample *sample, const CfCapture *capture, GError **error) {
    CfPicture *picture = capture->pictures[0];
    if (sample->all_faces && !capture->has_eyes) {
        g_autoptr(GArray) faces = find_all(sample->call, picture, &sample->faces_left_out, error);
        return faces && modality_tell(sample, picture, &g_array_index(faces, CfFace, 0), error)
                   ? g_steal_pointer(&faces)
                   : NULL;
    }
    CfFace face;
    if (!cf_extractor_locate(sample->call->engine->extractor, capture, &face, error) ||
        !modality_tell(sample, picture, &face, error) || !check_face(sample, capture, &face, error))
        return NULL;
    return g_array_append_val(g_array_new(false, false, sizeof face), face);
}

static bool embed_faces(Sample *sample, const CfCapture *capture, const GArray *faces,
                        GError **error) {
    const Engine *engine = sample->call->engine;
    sample->faces = g_new(Embedded, faces->len);
    while (sample->count < faces->len) {
        Embedded *one = &sample->faces[sample->count];
        *one = (Embedded){g_array_index(faces, CfFace, sample->count++), true,
                          g_new(float, engine->model->dimension)};
        if (!cf_model_embed(engine->model, engine->extractor, sample->modality, capture, &one->face,
                            one->values, error))
            return false;
    }
    return true;
}

static bool measure_capture(Sample *sample, const CfCapture *capture, GError **error) {
    const Call *call = sample->call;
    int64_t since = g_get_monotonic_time();
    g_autoptr(GArray) faces = locate(sample, capture, error);
    call_time_stage(call, STAGE_DETECT, &since);
    if (!faces || !embed_faces(sample, capture, faces, error) ||
        !liveness_judge(sample, capture->pictures[0], error))
        return false;
    call_time_stage(call, STAGE_EMBED, &since);
    if (!sample->wants_crop)
        return true;
    sample->crop = crop_make(&call->engine->model->recipe, capture, &sample->faces->face, error);
    call_time_stage(call, STAGE_CROP, &since);
    return sample->crop;
}

static bool measure_pictures(Sample *sample, GError **error) {
    g_auto(Pictures) pictures = {0};
    if (!open_capture(sample, &pictures, error))
        return false;
    if (measure_capture(sample, &pictures.capture, error))
        return true;
    if ((*error)->code == CF_ERROR_SEVERAL_FACES)
        append_advice(*error, "choose one with face=largest or with eye points");
    bool eyes_at_fault = pictures.capture.has_eyes && (*error)->code == CF_ERROR_INVALID;
    Parameter eyes = sample->eyes ? P_FRAME_EYES : sample->source->eyes;
    return blame(error, name_of(eyes_at_fault ? eyes : sample->source->picture));
}

static bool check_model_id(const CfModel *model, const char *id, GError **error) {
    return !id || g_str_equal(id, model->id) ||
           cf_fail(error, CF_ERROR_WRONG_MODEL,
                   "made for another model than this daemon's, %s; embeddings of two models cannot "
                   "be compared",
                   model->id);
}

const float *embedding_check(const CfModel *model, const char *id, GBytes *bytes, GError **error) {
    size_t size;
    const float *values = g_bytes_get_data(bytes, &size);
    if (!check_model_id(model, id, error))
        return NULL;
    if (size != model->dimension * sizeof(float))
        return cf_fail_null(
            error, CF_ERROR_INVALID,
            "has %zu bytes, and this model's have %zu: %zu little-endian float32 values", size,
            model->dimension * sizeof(float), model->dimension);
    if (!isnormal(cf_dot(values, values, model->dimension)))
        return cf_fail_null(error, CF_ERROR_INVALID,
                            "its length is zero, too large or not a number");
    return values;
}

static bool take_embedding(Sample *sample, GError **error) {
    const Call *call = sample->call;
    const CfModel *model = call->engine->model;
    GBytes *bytes = argument_bytes(&call->arguments, sample->source->embedding);
    const float *values = embedding_check(model, call_text(call, P_MODEL), bytes, error);
    if (!values)
        return blame(error, name_of(sample->source->embedding));
    sample->faces = g_new0(Embedded, 1);
    sample->faces[sample->count++].values = g_memdup2(values, model->dimension * sizeof *values);
    return true;
}

static bool take_template(Sample *sample, GError **error) {
    const Call *call = sample->call;
    StoredProbe stored = {.values = g_new(float, call->engine->model->dimension)};
    sample->faces = g_new0(Embedded, 1);
    sample->faces[sample->count++].values = stored.values;
    bool found =
        stored_probe_read(call, sample->source->template, sample->source->modality, &stored, error);
    sample->modality = stored.modality;
    return found;
}

static bool has_picture(const Call *call, const Source *source) {
    return call_has(call, source->picture) ||
           argument_band_count(&call->arguments, source->picture);
}

bool source_is_given(const Call *call, const Source *source) {
    return has_picture(call, source) || call_has(call, source->embedding) ||
           call_has(call, source->template);
}

static bool check_choice(const Sample *sample, GError **error) {
    const Call *call = sample->call;
    const Source *source = sample->source;
    if (!source_is_given(call, source))
        return api_fail(error, API_MISSING_PARAMETER,
                        "%s: is required, as the body, a multipart part or base64 in JSON",
                        name_of(source->picture));
    if (call_has(call, P_TEMPLATE_GALLERY) && !call_has(call, P_TEMPLATE))
        return api_fail(error, API_MISSING_PARAMETER,
                        "template: is required with template_gallery");
    if (call_has(call, source->template) &&
        (has_picture(call, source) || call_has(call, source->eyes) ||
         call_has(call, source->embedding)))
        return cf_fail(error, CF_ERROR_INVALID,
                       "%s: stands in for %s, %s and %s; send one or the other",
                       name_of(source->template), name_of(source->picture), name_of(source->eyes),
                       name_of(source->embedding));
    if (call_has(call, source->embedding) &&
        (has_picture(call, source) || call_has(call, source->eyes)))
        return cf_fail(error, CF_ERROR_INVALID,
                       "%s: stands in for %s and %s; send one or the other",
                       name_of(source->embedding), name_of(source->picture), name_of(source->eyes));
    return sample->all_faces || !argument_is(&call->arguments, P_FACE, "all") ||
           cf_fail(error, CF_ERROR_INVALID, "face: only /identify takes all; use largest");
}

bool sample_measure(Sample *sample, GError **error) {
    const Call *call = sample->call;
    if (!check_choice(sample, error))
        return false;
    if (call_has(call, sample->source->template))
        return take_template(sample, error) && liveness_judge(sample, NULL, error);
    if (!modality_choose(sample, error))
        return false;
    if (call_has(call, sample->source->embedding))
        return take_embedding(sample, error) && liveness_judge(sample, NULL, error);
    return (check_model_id(call->engine->model, call_text(call, P_MODEL), error) ||
            blame(error, "model")) &&
           measure_pictures(sample, error);
}

void sample_clear(Sample *sample) {
    for (size_t i = 0; i < sample->count; i++)
        g_free(sample->faces[i].values);
    g_free(sample->faces);
    g_bytes_unref(sample->crop);
    cf_matrix_clear(&sample->frames);
}

GArray *sample_detect(const Call *call, int *width, int *height, bool *left_out, GError **error) {
    g_auto(Pictures) pictures = {0};
    if (!open_single(call, P_IMAGE, NULL, &pictures, error) ||
        !claim_memory(call, P_IMAGE, &pictures, error))
        return NULL;
    CfPicture *picture = pictures.capture.pictures[0];
    *width = cf_picture_width(picture);
    *height = cf_picture_height(picture);
    int64_t since = g_get_monotonic_time();
    GArray *faces = find_all(call, picture, left_out, error);
    call_time_stage(call, STAGE_DETECT, &since);
    if (!faces)
        g_prefix_error(error, "image: ");
    return faces;
}
