#include "core/trainer/learn/describe.h"

#include <math.h>

enum { FEWEST_PICTURES = 10, MOST_PICTURES = 100 };

/* A set is one camera in one place, whose cues vary less than those of its kind. */
static const double LEAST_DEVIATION = 0.03;

typedef struct {
    int count;
    bool looks[CF_LOOKS];
    double sums[CF_DRAWING_CUES], squares[CF_DRAWING_CUES];
} Tally;

static bool add_picture(const CfOrigin *origin, Tally *tally, GError **error) {
    CfAppearance appearance;
    g_autoptr(CfPicture) picture = cf_picture_read(origin->path, error);
    g_auto(CfFaceView) view = {0};
    if (!picture || !cf_face_view_again(picture, CF_PREPROCESSING, &origin->face, &view, error) ||
        !cf_appearance_of(&view, &appearance, error))
        return false;
    tally->count++;
    tally->looks[cf_look_of(&appearance)] = true;
    for (int i = 0; i < CF_DRAWING_CUES; i++) {
        tally->sums[i] += appearance.cues[i];
        tally->squares[i] += pow(appearance.cues[i], 2);
    }
    return true;
}

/* A usual modality keeps its one look, whatever a set has filed under its name. */
static void describe(const Tally *tally, CfDescription *description) {
    if (description->visibility == CF_VISIBLE_UNKNOWN)
        memcpy(description->looks, tally->looks, sizeof description->looks);
    description->has_cues = true;
    for (int i = 0; i < CF_DRAWING_CUES; i++) {
        double mean = tally->sums[i] / tally->count;
        double variance = fmax(tally->squares[i] / tally->count - mean * mean, 0);
        description->cue_means[i] = (float)mean;
        description->cue_deviations[i] = (float)hypot(sqrt(variance), LEAST_DEVIATION);
    }
}

static bool describe_modality(const CfSamples *samples, int modality, CfDescription *description,
                              GError **error) {
    size_t count = cf_samples_in_modality(samples, modality), step = count / MOST_PICTURES + 1;
    Tally tally = {0};
    if (count < FEWEST_PICTURES)
        return true;
    for (size_t row = 0, seen = 0; row < samples->features.rows; row++)
        if (samples->modalities[row] == modality && seen++ % step == 0 &&
            !add_picture(&samples->origins[row], &tally, error))
            return false;
    describe(&tally, description);
    return true;
}

bool cf_describe_modalities(CfModel *model, const CfSamples *samples, GError **error) {
    bool has_unusual = false;
    for (int m = 0; m < model->modality_count; m++)
        has_unusual |= model->modalities[m].description.visibility == CF_VISIBLE_UNKNOWN;
    if (!has_unusual || model->modality_count == 1 || !samples->origins)
        return true;
    for (int m = 0; m < samples->modality_count; m++)
        if (!describe_modality(samples, m, &model->modalities[m].description, error))
            return false;
    return true;
}
