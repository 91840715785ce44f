#include "core/trainer/fusion/tuning_pairs.h"

#include "core/runtime/base/parallel.h"
#include "core/trainer/data/remeasure.h"
#include "core/trainer/tune/augment.h"

enum { MOST_PAIRS = 4000 }; /* 1.4 GB of crops for the built-in network */

typedef struct {
    const CfFeature *block;
    const CfPairing *pairing;
    const size_t *rows;
    GArray *pairs;
    bool with_photos;
} Reading;

static bool read_pair(size_t index, void *context, GError **error) {
    const Reading *reading = context;
    const CfPairing *pairing = reading->pairing;
    CfTuningPair *pair = &g_array_index(reading->pairs, CfTuningPair, index);
    size_t row = reading->rows[index];
    pair->person = pairing->probes.subjects[row];
    return cf_origin_align(&pairing->probes.origins[row], cf_align_wide, reading->block,
                           &pair->probe, error) &&
           (!reading->with_photos ||
            cf_origin_align(&pairing->photos.origins[pairing->sources[row]], cf_align_wide,
                            reading->block, &pair->photo, error));
}

static void clear_pair(void *item) {
    CfTuningPair *pair = item;
    cf_aligned_clear(&pair->probe);
    cf_aligned_clear(&pair->photo);
}

GArray *cf_read_tuning_pairs(const CfFeature *block, const CfPairing *pairing, const bool *held_out,
                             GError **error) {
    size_t paired = 0;
    g_autofree size_t *rows = g_new(size_t, pairing->probes.features.rows);
    for (size_t row = 0; row < pairing->probes.features.rows; row++)
        if (pairing->sources[row] >= 0 && !(held_out && held_out[pairing->probes.subjects[row]]))
            rows[paired++] = row;
    size_t count = MIN(paired, MOST_PAIRS);
    for (size_t i = 0; i < count; i++)
        rows[i] = rows[i * paired / count];
    g_autoptr(GArray) pairs = g_array_new(false, true, sizeof(CfTuningPair));
    g_array_set_clear_func(pairs, clear_pair);
    /* A photo teaches a drawing much. It would hold a camera's frame to the photo's pose, which is
     * what that has to lose. */
    bool with_photos = cf_description_is(&pairing->untrained->description, CF_LOOK_DRAWING);
    Reading reading = {block, pairing, rows, g_array_set_size(pairs, (guint)count), with_photos};
    return cf_parallel_until_failure(count, read_pair, &reading, error) == count
               ? g_steal_pointer(&pairs)
               : NULL;
}
