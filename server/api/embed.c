#include "server/api/embed.h"

#include "core/runtime/base/parallel.h"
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
    CfPicture *picture =
        cf_picture_open_until(bytes, call->api->settings->max_pixels, call_deadline(call), error);
    if (!picture)
        advise_on_sending(bytes, *error);
    pictures->capture.pictures[band] = picture;
    pictures->claim.bytes += picture ? cf_picture_memory(picture) : 0;
    return picture;
}

static bool claim_memory(const Call *call, Parameter parameter, Pictures *pictures,
                         GError **error) {
    return call_claim_memory(call, &pictures->claim, error) || blame(error, name_of(parameter));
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

/* One of a passage's pictures. Either member may be NULL, and the input's parameter then holds. */
typedef struct {
    GBytes *bytes;
    const float *eyes;
} Frame;

static bool open_capture(const FaceInput *input, Frame frame, Pictures *pictures, GError **error) {
    const Call *call = input->call;
    bool has_bands = call->engine->model->recipe.band_count;
    if (!(has_bands ? open_bands(call, input->parameters->picture, pictures, error)
                    : open_single(call, input->parameters->picture, frame.bytes, pictures, error)))
        return false;
    const float *eyes =
        frame.eyes ? frame.eyes : call->arguments.values[input->parameters->eyes].eyes;
    CfCapture *capture = &pictures->capture;
    capture->has_eyes = frame.eyes || call_has(call, input->parameters->eyes);
    capture->eyes[0] = (CfPoint){eyes[0], eyes[1]};
    capture->eyes[1] = (CfPoint){eyes[2], eyes[3]};
    capture->take_largest = input->purpose < CF_PURPOSE_REFERENCE || call_has(call, P_FACE);
    return claim_memory(call, input->parameters->picture, pictures, error);
}

static bool refuse_guess(const FaceInput *input, const char *why, GError **error) {
    g_autofree char *known = cf_model_modality_names(input->call->engine->model);
    return api_fail(error, API_MISSING_PARAMETER, "%s: is required %s%s; this model knows %s",
                    name_of(input->parameters->modality),
                    call_sees_scores(input->call) ? "" : "as an option of this key, ", why, known);
}

static bool embed_capture(FaceInput *input, const CfReading *reading, const CfCapture *capture,
                          GError **error) {
    const Call *call = input->call;
    int64_t since = g_get_monotonic_time();
    g_autoptr(GArray) views = cf_probe_views(reading, capture, &input->faces_left_out, error);
    call_time_stage(call, STAGE_DETECT, &since);
    const CfFaceView *view = views ? (CfFaceView *)views->data : NULL;
    int modality;
    if (!view || !cf_probe_modality(reading, view, &modality, error))
        return false;
    if (modality == CF_UNKNOWN_MODALITY)
        return refuse_guess(input, "as the picture does not show which it is", error);
    input->count = views->len;
    input->faces = g_new0(CfProbe, views->len);
    for (size_t i = 0; i < input->count; i++) {
        input->faces[i].modality = modality;
        if (!cf_probe_measure(reading, capture, &view[i], &input->faces[i], error))
            return false;
    }
    call_time_stage(call, STAGE_EMBED, &since);
    if (!input->wants_crop)
        return true;
    input->crop = crop_make(&call->engine->model->recipe, capture, view, error);
    call_time_stage(call, STAGE_CROP, &since);
    return input->crop;
}

static bool embed_pictures(FaceInput *input, const CfReading *reading, Frame frame,
                           GError **error) {
    g_auto(Pictures) pictures = {0};
    if (!open_capture(input, frame, &pictures, error))
        return false;
    if (embed_capture(input, reading, &pictures.capture, error))
        return true;
    if ((*error)->code == API_MISSING_PARAMETER) /* the modality, which it names */
        return false;
    if ((*error)->code == CF_ERROR_SEVERAL_FACES)
        append_advice(*error, "choose one with face=largest or with eye points");
    bool eyes_at_fault = pictures.capture.has_eyes && (*error)->code == CF_ERROR_INVALID;
    Parameter eyes = frame.eyes ? P_FRAME_EYES : input->parameters->eyes;
    return blame(error, name_of(eyes_at_fault ? eyes : input->parameters->picture));
}

typedef struct {
    const FaceInput *input;
    const CfReading *reading;
    size_t count;
    Frame frames[CF_MAX_FRAMES];
    Value eyes[CF_MAX_FRAMES];
    CfProbe probes[CF_MAX_FRAMES]; /* with no values where there is no face */
} Passage;

static void passage_clear(Passage *passage) {
    for (size_t i = 0; i < passage->count; i++)
        cf_probe_clear(&passage->probes[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Passage, passage_clear)

static bool embed_frame(size_t index, void *context, GError **error) {
    Passage *passage = context;
    g_auto(FaceInput) one = *passage->input;
    g_autoptr(GError) cause = NULL;
    if (embed_pictures(&one, passage->reading, passage->frames[index], &cause)) {
        passage->probes[index] = one.faces[--one.count];
        return true;
    }
    if (cause->code == CF_ERROR_NO_FACE || cause->code == CF_ERROR_POOR_FACE)
        return true;
    g_propagate_prefixed_error(error, g_steal_pointer(&cause), "frame %zu: ", index + 1);
    return false;
}

static bool check_passage(const Call *call, GError **error) {
    if (call_has(call, P_EYES))
        return cf_fail(error, CF_ERROR_INVALID,
                       "eyes: belong to one picture, not to several frames; use frame_eyes");
    return !argument_is(&call->arguments, P_FACE, "all") ||
           cf_fail(error, CF_ERROR_INVALID,
                   "face: several frames are of one person, the largest in each; leave out all");
}

/* An empty entry leaves its frame to the detector. */
static bool read_frame_eyes(const Call *call, Passage *passage, GError **error) {
    if (!call_has(call, P_FRAME_EYES))
        return true;
    g_auto(GStrv) entries = g_strsplit(call_text(call, P_FRAME_EYES), ";", 0);
    if (g_strv_length(entries) != passage->count || !call_has(call, P_IMAGE))
        return cf_fail(error, CF_ERROR_INVALID,
                       "frame_eyes: must have one entry for each image, between semicolons");
    for (size_t i = 0; i < passage->count; i++) {
        if (!*g_strstrip(entries[i]))
            continue;
        if (!value_read(&PARAMETERS[P_EYES], span_of(entries[i]), ORIGIN_TEXT, &passage->eyes[i],
                        error))
            return blame(error, "frame_eyes");
        passage->frames[i].eyes = passage->eyes[i].eyes;
    }
    return true;
}

static void take_probe(FaceInput *input, CfProbe probe) {
    input->faces = g_memdup2(&probe, sizeof probe);
    input->count = 1;
}

static bool embed_passage(FaceInput *input, const CfReading *reading, GError **error) {
    const Call *call = input->call;
    const GPtrArray *later = call->arguments.later_frames;
    g_auto(Passage) passage = {input, reading, later ? later->len + 1 : 1};
    for (size_t i = 1; i < passage.count; i++)
        passage.frames[i].bytes = later->pdata[i - 1];
    if (!check_passage(call, error) || !read_frame_eyes(call, &passage, error) ||
        cf_parallel_until_failure(passage.count, embed_frame, &passage, error) < passage.count)
        return false;
    CfProbe faces[CF_MAX_FRAMES];
    size_t count = 0;
    for (size_t i = 0; i < passage.count; i++)
        if (passage.probes[i].values)
            faces[count++] = passage.probes[i];
    if (!count)
        return cf_fail(error, CF_ERROR_NO_FACE, "image: no face was found in any of the %zu frames",
                       passage.count);
    take_probe(input, cf_probe_of_passage(reading->model, faces, count, call->key->live));
    return true;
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

/* It takes `values` over. */
static void take_values(FaceInput *input, int modality, float *values) {
    CfProbe probe = {values, modality, .liveness = NAN};
    if (input_needs_liveness(input))
        probe.not_live = "liveness cannot be judged from an embedding";
    take_probe(input, probe);
}

static bool take_embedding(FaceInput *input, const CfReading *reading, GError **error) {
    const Call *call = input->call;
    const CfModel *model = call->engine->model;
    if (reading->telling == CF_TELLS_ALL)
        return refuse_guess(input, "with an embedding", error);
    GBytes *bytes = argument_bytes(&call->arguments, input->parameters->embedding);
    const float *values = embedding_check(model, call_text(call, P_MODEL), bytes, error);
    if (!values)
        return blame(error, name_of(input->parameters->embedding));
    take_values(input, reading->modality, g_memdup2(values, model->dimension * sizeof *values));
    return true;
}

static bool take_template(FaceInput *input, GError **error) {
    const Call *call = input->call;
    StoredProbe stored = {.values = g_new(float, call->engine->model->dimension)};
    bool found = stored_probe_read(call, input->parameters->template, input->parameters->modality,
                                   &stored, error);
    take_values(input, stored.modality, stored.values);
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

static bool is_passage(const FaceInput *input) {
    return input->parameters->picture == P_IMAGE &&
           (input->call->arguments.later_frames || call_has(input->call, P_FRAME_EYES));
}

bool input_embed(FaceInput *input, GError **error) {
    const Call *call = input->call;
    CfReading reading;
    if (!check_choice(input, error))
        return false;
    if (call_has(call, input->parameters->template) && !is_passage(input))
        return take_template(input, error);
    if (!input_reading(input, &reading, error))
        return false;
    if (call_has(call, input->parameters->embedding) && !is_passage(input))
        return take_embedding(input, &reading, error);
    if (!check_model_id(reading.model, call_text(call, P_MODEL), error))
        return blame(error, "model");
    return is_passage(input) ? embed_passage(input, &reading, error)
                             : embed_pictures(input, &reading, (Frame){0}, error);
}

void input_clear(FaceInput *input) {
    for (size_t i = 0; i < input->count; i++)
        cf_probe_clear(&input->faces[i]);
    g_free(input->faces);
    g_bytes_unref(input->crop);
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
    CfFinder *finder = cf_extractor_finder(call->engine->extractor, error);
    g_autoptr(GArray) views =
        finder ? cf_finder_find(finder, picture, CF_MAX_FACES, left_out, error) : NULL;
    call_time_stage(call, STAGE_DETECT, &since);
    if (!views) {
        g_prefix_error(error, "image: ");
        return NULL;
    }
    GArray *faces = g_array_set_size(cf_faces_new(), views->len);
    for (guint i = 0; i < views->len; i++)
        g_array_index(faces, CfFace, i) = cf_face_view_found(&g_array_index(views, CfFaceView, i));
    return faces;
}
