/* Times the tuning of Intel's network, and prints training pairs a second.
 * Usage: time_tuning STEPS */
#include "core/runtime/face/finder.h"
#include "core/runtime/feature/network_spec.h"
#include "core/trainer/synthetic/synthetic.h"
#include "core/trainer/tune/augment.h"
#include "core/trainer/tune/tuner.h"

#include <stdio.h>
#include <stdlib.h>

enum { PAIRS = 12, PEOPLE = 400, WARM_UP_STEPS = 2 };

static bool draw(const CfFeature *block, int person, CfSyntheticModality modality, CfAligned *wide,
                 GError **error) {
    CfPoint eyes[2];
    g_autoptr(CfPicture) picture = cf_picture_from_image(
        cf_synthetic_draw((CfSyntheticShot){.person = person, .modality = modality}, eyes));
    g_auto(CfFaceView) view = {0};
    return cf_face_from_eyes(picture, CF_PREPROCESSING, eyes, &view, error) &&
           cf_align_wide(block, view.picture, &view.face, wide, error);
}

static bool report(size_t steps, GError **error) {
    static CfTuningPair pairs[PAIRS];
    CfFeature block;
    if (!cf_network_spec_read("retail-0095", &block, error))
        return false;
    for (int i = 0; i < PAIRS; i++) {
        pairs[i].person = i;
        if (!draw(&block, i, CF_SYNTHETIC_SKETCH, &pairs[i].probe, error) ||
            !draw(&block, i, CF_SYNTHETIC_PHOTO, &pairs[i].photo, error))
            return false;
    }
    g_auto(CfMatrix) people = cf_matrix_new(PEOPLE, cf_feature_length(&block));
    for (size_t person = 0; person < PEOPLE; person++)
        cf_matrix_row(&people, person)[person % people.columns] = 1;
    CfTuningProgress progress = {0};
    g_autoptr(CfTuner) tuner = cf_tuner_new(&block, 0, error);
    if (!tuner)
        return false;
    cf_tuner_run(tuner, &(CfTuningRun){pairs, PAIRS, &people, WARM_UP_STEPS, 1e-3f, &progress});
    g_autoptr(GTimer) timer = g_timer_new();
    cf_tuner_run(tuner, &(CfTuningRun){pairs, PAIRS, &people, steps, 1e-3f, &progress});
    printf("%f\n", (double)steps * CF_TUNING_BATCH / g_timer_elapsed(timer, NULL));
    return true;
}

int main(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    if (argc == 2 && report(strtoul(argv[1], NULL, 10), &error))
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", error ? error->message : "usage: time_tuning STEPS");
    return EXIT_FAILURE;
}
