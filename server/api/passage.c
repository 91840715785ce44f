#include "server/api/passage.h"

#include "core/runtime/base/parallel.h"
#include "core/runtime/search/index.h"
#include "server/api/embed.h"
#include "server/api/liveness.h"

#include <math.h>

/* A frame votes for a template, and two groups of frames are of one person, at a score that so few
 * strangers reach. */
static const double VOTE_RATE = 0.1, SAME_PERSON_RATE = 0.05;

/* A blend of two people may resemble a third, so its search and its votes are this many times
 * stricter. No more, since one badly found face makes a sixth of true passages look like blends. */
enum { BLEND_CAUTION = 10 };

typedef struct {
    FaceInput inputs[MAX_FRAMES]; /* one with no faces is skipped */
    Value eyes[MAX_FRAMES];
    size_t count;
} Frames;

static void frames_clear(Frames *frames) {
    for (size_t i = 0; i < frames->count; i++)
        input_clear(&frames->inputs[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Frames, frames_clear)

static void skip(FaceInput *frame) {
    input_clear(frame);
    *frame = (FaceInput){0};
}

static bool embed_frame(size_t index, void *frames, GError **error) {
    FaceInput *frame = &((Frames *)frames)->inputs[index];
    g_autoptr(GError) cause = NULL;
    if (input_embed(frame, &cause))
        return true;
    skip(frame);
    if (cause->code == CF_ERROR_NO_FACE || cause->code == CF_ERROR_POOR_FACE)
        return true;
    g_propagate_prefixed_error(error, g_steal_pointer(&cause), "frame %zu: ", index + 1);
    return false;
}

/* Most frames must be live, or a print would get a try with each. Only those then count, or a live
 * stranger could vouch for a print. Returns why too few are, or NULL. */
static const char *keep_live(const Call *call, Frames *frames) {
    const char *reason = NULL;
    int lead = 0;
    for (const FaceInput *frame = frames->inputs; frame < frames->inputs + frames->count; frame++)
        if (frame->count) {
            reason = reason ? reason : frame->faces->not_live;
            lead += frame->faces->not_live ? -1 : 1;
        }
    for (FaceInput *frame = frames->inputs; frame < frames->inputs + frames->count; frame++)
        if (lead > 0 && frame->count && liveness_refusal(call, frame->faces))
            skip(frame);
    return lead > 0 ? NULL : reason;
}

/* Scores are calibrated by modality, so only the commonest counts. Returns how many have it. */
static size_t keep_one_modality(Frames *frames, int *modality) {
    size_t counts[CF_MAX_MODALITIES] = {0};
    for (size_t i = 0; i < frames->count; i++)
        counts[frames->inputs[i].modality] += frames->inputs[i].count;
    *modality = 0;
    for (int m = 1; m < CF_MAX_MODALITIES; m++)
        *modality = counts[m] > counts[*modality] ? m : *modality;
    for (size_t i = 0; i < frames->count; i++)
        if (frames->inputs[i].modality != *modality)
            skip(&frames->inputs[i]);
    return counts[*modality];
}

static void average(const Frames *frames, FaceInput *probe) {
    EmbeddedFace *mean = probe->faces;
    size_t dimension = probe->frames.columns, row = 0;
    for (const FaceInput *frame = frames->inputs; frame < frames->inputs + frames->count; frame++) {
        if (!frame->count)
            continue;
        const EmbeddedFace *one = frame->faces;
        if (row == 0 || one->face.confidence > mean->face.confidence)
            mean->face = one->face;
        mean->liveness += one->liveness / (float)probe->frames.rows;
        memcpy(cf_matrix_row(&probe->frames, row++), one->values, dimension * sizeof(float));
        cf_add_scaled(mean->values, 1, one->values, dimension);
    }
    cf_normalize(mean->values, dimension);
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
static bool read_frame_eyes(const Call *call, Frames *frames, GError **error) {
    if (!call_has(call, P_FRAME_EYES))
        return true;
    g_auto(GStrv) entries = g_strsplit(call_text(call, P_FRAME_EYES), ";", 0);
    if (g_strv_length(entries) != frames->count || !call_has(call, P_IMAGE))
        return cf_fail(error, CF_ERROR_INVALID,
                       "frame_eyes: must have one entry for each image, between semicolons");
    for (size_t i = 0; i < frames->count; i++) {
        if (!*g_strstrip(entries[i]))
            continue;
        if (!value_read(&PARAMETERS[P_EYES], span_of(entries[i]), ORIGIN_TEXT, &frames->eyes[i],
                        error))
            return blame(error, "frame_eyes");
        frames->inputs[i].eyes = frames->eyes[i].eyes;
    }
    return true;
}

bool passage_embed(FaceInput *probe, GError **error) {
    const Call *call = probe->call;
    const GPtrArray *later = call->arguments.later_frames;
    if (!later && !call_has(call, P_FRAME_EYES))
        return input_embed(probe, error);
    g_auto(Frames) frames = {.count = later ? later->len + 1 : 1};
    for (size_t i = 0; i < frames.count; i++) {
        frames.inputs[i] = *probe;
        frames.inputs[i].frame = i ? later->pdata[i - 1] : NULL;
    }
    if (!check_passage(call, error) || !read_frame_eyes(call, &frames, error) ||
        cf_parallel_until_failure(frames.count, embed_frame, &frames, error) < frames.count)
        return false;
    const char *not_live = keep_live(call, &frames);
    size_t used = keep_one_modality(&frames, &probe->modality);
    if (!used)
        return cf_fail(error, CF_ERROR_NO_FACE, "image: no face was found in any of the %zu frames",
                       frames.count);
    size_t dimension = call->engine->model->dimension;
    EmbeddedFace mean = {
        .has_face = true, .values = g_new0(float, dimension), .not_live = not_live};
    probe->faces = g_memdup2(&mean, sizeof mean);
    probe->count = 1;
    probe->frames = cf_matrix_new(used, dimension);
    average(&frames, probe);
    return true;
}

static float likeness(const CfMatrix *frames, size_t first, size_t second) {
    return cf_dot(cf_matrix_row(frames, first), cf_matrix_row(frames, second), frames->columns);
}

/* The two frames least alike each draw the others that are nearer to them. This is the mean score
 * between the two groups. */
static float likeness_across(const CfMatrix *frames) {
    size_t first = 0, second = 1;
    for (size_t a = 0; a < frames->rows; a++)
        for (size_t b = a + 1; b < frames->rows; b++)
            if (likeness(frames, a, b) < likeness(frames, first, second))
                first = a, second = b;
    bool with_first[MAX_FRAMES];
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

static size_t caution_for(const FaceInput *probe) {
    const CfModel *model = probe->call->engine->model;
    bool is_blend =
        probe->frames.rows > 1 &&
        likeness_across(&probe->frames) <
            cf_pair_threshold(model, probe->modality, probe->modality, SAME_PERSON_RATE);
    return is_blend ? BLEND_CAUTION : 1;
}

void passage_weigh(const FaceInput *probe, Verdict *verdict) {
    verdict->impostors.compared *= caution_for(probe);
}

static bool votes(const float *frame, const Vectors *templates, const CfImpostors *impostors) {
    for (size_t row = 0; row < templates->values.rows; row++) {
        CfComparison comparison = {
            cf_cosine(frame, cf_matrix_row(&templates->values, row), templates->values.columns),
            templates->modalities[row]};
        if (cf_false_match_chance(impostors, &comparison) <= VOTE_RATE)
            return true;
    }
    return false;
}

void passage_vote(const FaceInput *probe, const Vectors *templates, Verdict *verdict) {
    if (probe->frames.rows < 2 || verdict->veto)
        return;
    CfImpostors impostors = verdict->impostors;
    impostors.compared = MAX(templates->values.rows, 1) * caution_for(probe);
    size_t in_favour = 0;
    for (size_t row = 0; row < probe->frames.rows; row++)
        in_favour += votes(cf_matrix_row(&probe->frames, row), templates, &impostors);
    if (2 * in_favour <= probe->frames.rows)
        verdict->veto = "most of the frames do not resemble the person whom their mean matches";
}
