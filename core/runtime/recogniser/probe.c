#include "core/runtime/recogniser/probe.h"

/* In degrees of yaw, which is the nose's place in the frame of the eyes and mouth. An affine map
 * leaves that as it is, so a flat picture keeps its yaw however it is held. */
static const float LEAST_TURN = 28;

const char cf_turn_is_needed[] =
    "frames with no colour match only someone who is seen to turn their "
    "head; send several frames of a turn from side to side";

void cf_probe_clear(CfProbe *probe) {
    g_clear_pointer(&probe->values, g_free);
    cf_matrix_clear(&probe->frames);
}

GArray *cf_probe_views(const CfReading *reading, const CfCapture *capture, bool *left_out,
                       GError **error) {
    if (reading->all_faces && !capture->has_eyes) {
        CfFinder *finder = cf_extractor_finder(reading->extractor, error);
        return finder ? cf_finder_find(finder, capture->pictures[0], CF_MAX_FACES, left_out, error)
                      : NULL;
    }
    g_autoptr(GArray) views = cf_face_views_new(1);
    return cf_extractor_locate(reading->extractor, capture, (CfFaceView *)views->data, error)
               ? g_steal_pointer(&views)
               : NULL;
}

bool cf_probe_modality(const CfReading *reading, const CfFaceView *view, int *modality,
                       GError **error) {
    CfAppearance appearance;
    *modality = reading->modality;
    if (reading->telling == CF_TELLS_NOTHING ||
        (reading->telling == CF_TELLS_DAYLIGHT && view->is_night))
        return true;
    if (!cf_appearance_of(view, &appearance, error))
        return false;
    appearance.is_drawing &= !reading->is_camera;
    int told = cf_model_tell_modality(reading->model, &appearance);
    *modality = told >= 0 ? told : *modality;
    return true;
}

static bool check_present(const CfReading *reading, const CfFaceView *view, int modality,
                          GError **error) {
    return cf_face_check_present(cf_extractor_finder(reading->extractor, NULL), view,
                                 reading->model->modalities[modality].description.visibility,
                                 error);
}

/* Things that are no faces score high with each other. A probe still gets its candidates, since eye
 * points are the remedy for a face that the detector misses. */
static bool check_face(const CfReading *reading, const CfFaceView *view, CfProbe *probe,
                       GError **error) {
    if (reading->purpose == CF_PURPOSE_DECISION && view->face.from_eyes &&
        !check_present(reading, view, probe->modality, NULL))
        probe->doubt = "no face is seen at the eye points; send a threshold to match all the same";
    if (reading->purpose == CF_PURPOSE_ENROLMENT && !cf_face_check_usable(&view->face, error))
        return false;
    return reading->purpose < CF_PURPOSE_REFERENCE ||
           check_present(reading, view, probe->modality, error);
}

static bool judge_liveness(const CfReading *reading, const CfFaceView *view, CfProbe *probe,
                           GError **error) {
    CfLivenessScore score;
    probe->liveness = NAN;
    if (view->is_night) {
        probe->test = reading->trusts_night ? CF_TEST_NONE : CF_TEST_TURN;
        probe->not_live = reading->trusts_night ? NULL : cf_turn_is_needed;
    } else if (!cf_liveness_has_surround(view)) {
        probe->not_live = "liveness cannot be judged from the face alone; send the whole frame";
    } else if (!cf_liveness_load(reading->judge, NULL)) {
        probe->not_live =
            "liveness cannot be judged, as the daemon lacks the networks; see its log";
    } else {
        if (!cf_liveness_score(reading->judge, view, &score, error))
            return false;
        probe->test = CF_TEST_TEXTURE;
        probe->liveness = score.live;
        probe->not_live = score.live >= CF_LIVE_FROM ? NULL : "the face does not look live";
    }
    return true;
}

bool cf_probe_measure(const CfReading *reading, const CfCapture *capture, const CfFaceView *view,
                      CfProbe *probe, GError **error) {
    probe->has_face = true;
    probe->is_night = view->is_night;
    probe->face = cf_face_view_found(view);
    probe->values = g_new(float, reading->model->dimension);
    return check_face(reading, view, probe, error) &&
           cf_model_embed(reading->model, reading->extractor, probe->modality, capture, view,
                          probe->values, error) &&
           (!reading->judge || judge_liveness(reading, view, probe, error));
}

bool cf_probe_shows_turn(const CfProbe *probe, const bool *chosen) {
    float least = NAN, most = NAN;
    for (size_t row = 0; row < probe->frames.rows; row++)
        if (!chosen || chosen[row]) {
            least = fminf(least, probe->yaws[row]);
            most = fmaxf(most, probe->yaws[row]);
        }
    return most - least >= LEAST_TURN;
}

/* Scores are calibrated by modality, and day and night have different tests. */
static bool is_of_kind(const CfProbe *frame, const CfProbe *kind) {
    return frame->modality == kind->modality && frame->is_night == kind->is_night;
}

/* Lists the frames of the commonest kind, and returns how many they are. */
static size_t choose_kind(const CfProbe *frames, size_t count, const CfProbe **chosen) {
    const CfProbe *kind = frames;
    size_t most = 0;
    for (size_t i = 0; i < count; i++) {
        size_t alike = 0;
        for (size_t j = 0; j < count; j++)
            alike += is_of_kind(&frames[j], &frames[i]);
        if (alike > most || (alike == most && frames[i].modality < kind->modality))
            most = alike, kind = &frames[i];
    }
    for (size_t i = 0; i < count; i++)
        if (is_of_kind(&frames[i], kind))
            *chosen++ = &frames[i];
    return most;
}

/* Most frames must be live, or a print would get a try with each. Returns a live one if they are,
 * and else one that is not. */
static const CfProbe *telling_frame(const CfProbe *const *frames, size_t count) {
    const CfProbe *live = NULL, *other = NULL;
    size_t passed = 0;
    for (size_t i = count; i-- > 0;) {
        *(frames[i]->not_live ? &other : &live) = frames[i];
        passed += !frames[i]->not_live;
    }
    return 2 * passed > count ? live : other;
}

static size_t keep_live(const CfProbe **frames, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!frames[i]->not_live)
            frames[kept++] = frames[i];
    return kept;
}

static void add_frame(CfProbe *passage, const CfProbe *frame, size_t row) {
    size_t dimension = passage->frames.columns;
    if (row == 0 || frame->face.confidence > passage->face.confidence)
        passage->face = frame->face;
    passage->doubt = passage->doubt ? passage->doubt : frame->doubt;
    passage->liveness += frame->liveness / (float)passage->frames.rows;
    passage->yaws[row] = frame->face.from_eyes ? NAN : frame->face.quality.yaw;
    memcpy(cf_matrix_row(&passage->frames, row), frame->values, dimension * sizeof(float));
    cf_add_scaled(passage->values, 1, frame->values, dimension);
}

/* If the passage is live, only its live frames count, or a live stranger could vouch for a print.
 */
CfProbe cf_probe_of_passage(const CfModel *model, const CfProbe *frames, size_t count,
                            bool live_only) {
    const CfProbe *chosen[CF_MAX_FRAMES];
    count = choose_kind(frames, count, chosen);
    const CfProbe *telling = telling_frame(chosen, count);
    if (live_only && !telling->not_live)
        count = keep_live(chosen, count);
    CfProbe passage = {g_new0(float, model->dimension),
                       telling->modality,
                       .frames = cf_matrix_new(count, model->dimension),
                       .not_live = telling->not_live,
                       .test = telling->test,
                       .has_face = true,
                       .is_night = telling->is_night};
    for (size_t row = 0; row < count; row++)
        add_frame(&passage, chosen[row], row);
    cf_normalize(passage.values, model->dimension);
    if (passage.test == CF_TEST_TURN && cf_probe_shows_turn(&passage, NULL))
        passage.not_live = NULL;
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
