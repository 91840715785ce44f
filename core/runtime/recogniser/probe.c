#include "core/runtime/recogniser/probe.h"

void cf_probe_clear(CfProbe *probe) {
    g_clear_pointer(&probe->values, g_free);
    cf_matrix_clear(&probe->frames);
}

static GArray *locate(const CfReading *reading, const CfCapture *capture, bool *left_out,
                      GError **error) {
    if (reading->all_faces && !capture->has_eyes) {
        CfFinder *finder = cf_extractor_finder(reading->extractor, error);
        return finder ? cf_finder_find(finder, capture->pictures[0], CF_MAX_FACES, left_out, error)
                      : NULL;
    }
    CfFace face;
    return cf_extractor_locate(reading->extractor, capture, &face, error)
               ? g_array_append_val(cf_faces_new(), face)
               : NULL;
}

static bool tell_modality(const CfReading *reading, CfPicture *picture, const CfFace *face,
                          int *modality, GError **error) {
    CfAppearance appearance;
    *modality = reading->modality;
    if (reading->telling == CF_TELLS_NOTHING)
        return true;
    if (!cf_appearance_of(picture, face, &appearance, error))
        return false;
    if (reading->telling == CF_TELLS_DAYLIGHT) {
        if (!appearance.has_colour)
            return true;
        appearance.is_drawing = false; /* it is a camera's frame */
    }
    int told = cf_model_tell_modality(reading->model, &appearance);
    *modality = told >= 0 ? told : *modality;
    return true;
}

GArray *cf_probes_find(const CfReading *reading, const CfCapture *capture, bool *left_out,
                       GError **error) {
    g_autoptr(GArray) faces = locate(reading, capture, left_out, error);
    int modality;
    if (!faces ||
        !tell_modality(reading, capture->pictures[0], (CfFace *)faces->data, &modality, error))
        return NULL;
    GArray *probes = g_array_sized_new(false, false, sizeof(CfProbe), faces->len);
    for (size_t i = 0; i < faces->len; i++) {
        CfProbe probe = {modality, .has_face = true, .face = g_array_index(faces, CfFace, i)};
        g_array_append_val(probes, probe);
    }
    return probes;
}

static bool check_present(const CfReading *reading, CfPicture *picture, const CfProbe *probe,
                          GError **error) {
    return cf_face_check_present(cf_extractor_finder(reading->extractor, NULL), picture,
                                 reading->model->modalities[probe->modality].description.visibility,
                                 &probe->face, error);
}

/* Things that are no faces score high with each other. A probe still gets its candidates, since eye
 * points are the remedy for a face that the detector misses. */
static bool check_face(const CfReading *reading, CfPicture *picture, CfProbe *probe,
                       GError **error) {
    if (reading->purpose == CF_PURPOSE_DECISION && probe->face.from_eyes &&
        !check_present(reading, picture, probe, NULL))
        probe->doubt = "no face is seen at the eye points; send a threshold to match all the same";
    if (reading->purpose == CF_PURPOSE_ENROLMENT && !cf_face_check_usable(&probe->face, error))
        return false;
    return reading->purpose < CF_PURPOSE_REFERENCE || check_present(reading, picture, probe, error);
}

static bool judge_liveness(const CfReading *reading, CfPicture *picture, CfProbe *probe,
                           GError **error) {
    CfAppearance appearance;
    CfLivenessScore score;
    probe->liveness = NAN;
    if (!cf_appearance_of(picture, &probe->face, &appearance, error))
        return false;
    if (!appearance.has_colour) {
        if (!reading->trusts_night)
            probe->not_live = "liveness cannot be judged without colour; a camera that turns to "
                              "infrared needs a key with the modality nir";
    } else if (!cf_liveness_has_surround(picture, &probe->face)) {
        probe->not_live = "liveness cannot be judged from the face alone; send the whole frame";
    } else if (!cf_liveness_load(reading->judge, NULL)) {
        probe->not_live =
            "liveness cannot be judged, as the daemon lacks the networks; see its log";
    } else {
        if (!cf_liveness_score(reading->judge, picture, &probe->face, &score, error))
            return false;
        probe->liveness = score.live;
        probe->not_live = score.live >= CF_LIVE_FROM ? NULL : "the face does not look live";
    }
    return true;
}

bool cf_probe_measure(const CfReading *reading, const CfCapture *capture, CfProbe *probe,
                      GError **error) {
    CfPicture *picture = capture->pictures[0];
    probe->values = g_new(float, reading->model->dimension);
    return check_face(reading, picture, probe, error) &&
           cf_model_embed(reading->model, reading->extractor, probe->modality, capture,
                          &probe->face, probe->values, error) &&
           (!reading->judge || judge_liveness(reading, picture, probe, error));
}

/* Most frames must be live, or a print would get a try with each. Returns why too few are. */
static const char *why_not_live(const CfProbe *frames, size_t count) {
    const char *reason = NULL;
    size_t live = 0;
    for (size_t i = 0; i < count; i++) {
        reason = reason ? reason : frames[i].not_live;
        live += !frames[i].not_live;
    }
    return 2 * live > count ? NULL : reason;
}

static void add_frame(CfProbe *passage, const CfProbe *frame, size_t row) {
    size_t dimension = passage->frames.columns;
    if (row == 0 || frame->face.confidence > passage->face.confidence)
        passage->face = frame->face;
    passage->doubt = passage->doubt ? passage->doubt : frame->doubt;
    passage->liveness += frame->liveness / (float)passage->frames.rows;
    memcpy(cf_matrix_row(&passage->frames, row), frame->values, dimension * sizeof(float));
    cf_add_scaled(passage->values, 1, frame->values, dimension);
}

/* If the passage is live, only its live frames count, or a live stranger could vouch for a print.
 * Scores are calibrated by modality, so only the commonest counts. */
CfProbe cf_probe_of_passage(const CfModel *model, const CfProbe *frames, size_t count,
                            bool live_only) {
    CfProbe passage = {.values = g_new0(float, model->dimension),
                       .has_face = true,
                       .not_live = why_not_live(frames, count)};
    bool takes_all = !live_only || passage.not_live;
    size_t counts[CF_MAX_MODALITIES] = {0};
    for (size_t i = 0; i < count; i++)
        counts[frames[i].modality] += takes_all || !frames[i].not_live;
    for (int m = 1; m < model->modality_count; m++)
        passage.modality = counts[m] > counts[passage.modality] ? m : passage.modality;
    passage.frames = cf_matrix_new(counts[passage.modality], model->dimension);
    for (size_t i = 0, row = 0; i < count; i++)
        if (frames[i].modality == passage.modality && (takes_all || !frames[i].not_live))
            add_frame(&passage, &frames[i], row++);
    cf_normalize(passage.values, model->dimension);
    return passage;
}

static float likeness(const CfMatrix *frames, size_t first, size_t second) {
    return cf_dot(cf_matrix_row(frames, first), cf_matrix_row(frames, second), frames->columns);
}

/* The two frames least alike each draw the others that are nearer to them. */
float cf_probe_coherence(const CfProbe *probe) {
    const CfMatrix *frames = &probe->frames;
    size_t first = 0, second = 1;
    for (size_t a = 0; a < frames->rows; a++)
        for (size_t b = a + 1; b < frames->rows; b++)
            if (likeness(frames, a, b) < likeness(frames, first, second))
                first = a, second = b;
    bool with_first[CF_MAX_FRAMES];
    for (size_t a = 0; a < frames->rows; a++)
        with_first[a] =
            a == first || (a != second && likeness(frames, a, first) > likeness(frames, a, second));
    float sum = 0, pairs = 0;
    for (size_t a = 0; a < frames->rows; a++)
        for (size_t b = 0; b < frames->rows; b++)
            if (with_first[a] && !with_first[b])
                sum += likeness(frames, a, b), pairs++;
    return sum / pairs;
}
