#include "server/api/embed.h"

#include "server/api/liveness.h"
#include "server/api/modality.h"
#include "server/api/stored_probe.h"
#include "server/gallery/crop.h"

#include <math.h>

_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "embeddings are sent as they lie in memory");

const InputParameters MAIN_PARAMETERS = {P_IMAGE, P_EYES, P_EMBEDDING, P_MODALITY, P_TEMPLATE};
const InputParameters REFERENCE_PARAMETERS = {P_REFERENCE, P_REFERENCE_EYES, P_REFERENCE_EMBEDDING,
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

static bool open_capture(const FaceInput *input, Pictures *pictures, GError **error) {
    const Call *call = input->call;
    bool has_bands = call->engine->model->recipe.band_count;
    if (!(has_bands ? open_bands(call, input->parameters->picture, pictures, error)
                    : open_single(call, input->parameters->picture, input->frame, pictures, error)))
        return false;
    const float *eyes =
        input->eyes ? input->eyes : call->arguments.values[input->parameters->eyes].eyes;
    CfCapture *capture = &pictures->capture;
    capture->has_eyes = input->eyes || call_has(call, input->parameters->eyes);
    capture->eyes[0] = (CfPoint){eyes[0], eyes[1]};
    capture->eyes[1] = (CfPoint){eyes[2], eyes[3]};
    capture->take_largest = input->purpose == PURPOSE_PROBE || call_has(call, P_FACE);
    return claim_memory(call, input->parameters->picture, pictures, error);
}

static GArray *find_all(const Call *call, CfPicture *picture, bool *left_out, GError **error) {
    CfFinder *finder = cf_extractor_finder(call->engine->extractor, error);
    return finder ? cf_finder_find(finder, picture, MAX_FACES, left_out, error) : NULL;
}

static bool check_face(const FaceInput *input, const CfCapture *capture, const CfFace *face,
                       GError **error) {
    if (input->purpose == PURPOSE_PROBE)
        return true;
    const Engine *engine = input->call->engine;
    CfVisibility visibility = engine->model->modalities[input->modality].description.visibility;
    return (input->purpose == PURPOSE_REFERENCE || cf_face_check_usable(face, error)) &&
           cf_face_check_present(cf_extractor_finder(engine->extractor, NULL), capture->pictures[0],
                                 visibility, face, error);
}

static GArray *locate(FaceInput *input, const CfCapture *capture, GError **error) {
    CfPicture *picture = capture->pictures[0];
    if (input->all_faces && !capture->has_eyes) {
        g_autoptr(GArray) faces = find_all(input->call, picture, &input->faces_left_out, error);
        return faces && modality_detect(input, picture, &g_array_index(faces, CfFace, 0), error)
                   ? g_steal_pointer(&faces)
                   : NULL;
    }
    CfFace face;
    if (!cf_extractor_locate(input->call->engine->extractor, capture, &face, error) ||
        !modality_detect(input, picture, &face, error) || !check_face(input, capture, &face, error))
        return NULL;
    return g_array_append_val(g_array_new(false, false, sizeof face), face);
}

static bool embed_faces(FaceInput *input, const CfCapture *capture, const GArray *faces,
                        GError **error) {
    const Engine *engine = input->call->engine;
    input->faces = g_new(EmbeddedFace, faces->len);
    while (input->count < faces->len) {
        EmbeddedFace *one = &input->faces[input->count];
        *one = (EmbeddedFace){g_array_index(faces, CfFace, input->count++), true,
                              g_new(float, engine->model->dimension)};
        if (!cf_model_embed(engine->model, engine->extractor, input->modality, capture, &one->face,
                            one->values, error))
            return false;
    }
    return true;
}

static bool embed_capture(FaceInput *input, const CfCapture *capture, GError **error) {
    const Call *call = input->call;
    int64_t since = g_get_monotonic_time();
    g_autoptr(GArray) faces = locate(input, capture, error);
    call_time_stage(call, STAGE_DETECT, &since);
    if (!faces || !embed_faces(input, capture, faces, error) ||
        !liveness_judge(input, capture->pictures[0], error))
        return false;
    call_time_stage(call, STAGE_EMBED, &since);
    if (!input->wants_crop)
        return true;
    input->crop = crop_make(&call->engine->model->recipe, capture, &input->faces->face, error);
    call_time_stage(call, STAGE_CROP, &since);
    return input->crop;
}

static bool embed_pictures(FaceInput *input, GError **error) {
    g_auto(Pictures) pictures = {0};
    if (!open_capture(input, &pictures, error))
        return false;
    if (embed_capture(input, &pictures.capture, error))
        return true;
    if ((*error)->code == CF_ERROR_SEVERAL_FACES)
        append_advice(*error, "choose one with face=largest or with eye points");
    bool eyes_at_fault = pictures.capture.has_eyes && (*error)->code == CF_ERROR_INVALID;
    Parameter eyes = input->eyes ? P_FRAME_EYES : input->parameters->eyes;
    if ((*error)->code == API_MISSING_PARAMETER) /* the modality, which it names */
        return false;
    return blame(error, name_of(eyes_at_fault ? eyes : input->parameters->picture));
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

static bool take_embedding(FaceInput *input, GError **error) {
    const Call *call = input->call;
    const CfModel *model = call->engine->model;
    GBytes *bytes = argument_bytes(&call->arguments, input->parameters->embedding);
    const float *values = embedding_check(model, call_text(call, P_MODEL), bytes, error);
    if (!values)
        return blame(error, name_of(input->parameters->embedding));
    input->faces = g_new0(EmbeddedFace, 1);
    input->faces[input->count++].values = g_memdup2(values, model->dimension * sizeof *values);
    return true;
}

static bool take_template(FaceInput *input, GError **error) {
    const Call *call = input->call;
    StoredProbe stored = {.values = g_new(float, call->engine->model->dimension)};
    input->faces = g_new0(EmbeddedFace, 1);
    input->faces[input->count++].values = stored.values;
    bool found = stored_probe_read(call, input->parameters->template, input->parameters->modality,
                                   &stored, error);
    input->modality = stored.modality;
    return found;
}

static bool has_picture(const Call *call, const InputParameters *parameters) {
    return call_has(call, parameters->picture) ||
           argument_band_count(&call->arguments, parameters->picture);
}

bool input_is_given(const Call *call, const InputParameters *parameters) {
    return has_picture(call, parameters) || call_has(call, parameters->embedding) ||
           call_has(call, parameters->template);
}

static bool check_choice(const FaceInput *input, GError **error) {
    const Call *call = input->call;
    const InputParameters *parameters = input->parameters;
    if (!input_is_given(call, parameters))
        return api_fail(error, API_MISSING_PARAMETER,
                        "%s: is required, as the body, a multipart part or base64 in JSON",
                        name_of(parameters->picture));
    if (call_has(call, P_TEMPLATE_GALLERY) && !call_has(call, P_TEMPLATE))
        return api_fail(error, API_MISSING_PARAMETER,
                        "template: is required with template_gallery");
    if (call_has(call, parameters->template) &&
        (has_picture(call, parameters) || call_has(call, parameters->eyes) ||
         call_has(call, parameters->embedding)))
        return cf_fail(error, CF_ERROR_INVALID,
                       "%s: stands in for %s, %s and %s; send one or the other",
                       name_of(parameters->template), name_of(parameters->picture),
                       name_of(parameters->eyes), name_of(parameters->embedding));
    if (call_has(call, parameters->embedding) &&
        (has_picture(call, parameters) || call_has(call, parameters->eyes)))
        return cf_fail(error, CF_ERROR_INVALID,
                       "%s: stands in for %s and %s; send one or the other",
                       name_of(parameters->embedding), name_of(parameters->picture),
                       name_of(parameters->eyes));
    return input->all_faces || !argument_is(&call->arguments, P_FACE, "all") ||
           cf_fail(error, CF_ERROR_INVALID, "face: only /identify takes all; use largest");
}

bool input_embed(FaceInput *input, GError **error) {
    const Call *call = input->call;
    if (!check_choice(input, error))
        return false;
    if (call_has(call, input->parameters->template))
        return take_template(input, error) && liveness_judge(input, NULL, error);
    if (!modality_choose(input, error))
        return false;
    if (call_has(call, input->parameters->embedding))
        return take_embedding(input, error) && liveness_judge(input, NULL, error);
    return (check_model_id(call->engine->model, call_text(call, P_MODEL), error) ||
            blame(error, "model")) &&
           embed_pictures(input, error);
}

void input_clear(FaceInput *input) {
    for (size_t i = 0; i < input->count; i++)
        g_free(input->faces[i].values);
    g_free(input->faces);
    g_bytes_unref(input->crop);
    cf_matrix_clear(&input->frames);
}

GArray *input_detect(const Call *call, int *width, int *height, bool *left_out, GError **error) {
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
