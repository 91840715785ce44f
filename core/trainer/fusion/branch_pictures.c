#include "core/trainer/fusion/branch_pictures.h"

#include "core/runtime/base/parallel.h"
#include "core/runtime/face/restore.h"
#include "core/runtime/feature/network_spec.h"
#include "core/trainer/tune/augment.h"

#include <stdatomic.h>

enum { MOST_PAIRS = 4000 }; /* 1.4 GB of crops for the built-in network */

typedef bool Aligner(const CfFeature *, CfPicture *, const CfFace *, CfAligned *, GError **);

static bool read_aligned(Aligner *align, const CfFeature *block, const CfOrigin *origin,
                         CfAligned *aligned, GError **error) {
    g_autoptr(CfPicture) picture = cf_picture_read(origin->path, error);
    CfFace face = origin->face;
    return picture && cf_restore_face(NULL, picture, &face, error) &&
           align(block, picture, &face, aligned, error);
}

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
    return read_aligned(cf_align_wide, reading->block, &pairing->probes.origins[row], &pair->probe,
                        error) &&
           (!reading->with_photos ||
            read_aligned(cf_align_wide, reading->block,
                         &pairing->photos.origins[pairing->sources[row]], &pair->photo, error));
}

static void clear_pair(void *item) {
    CfTuningPair *pair = item;
    cf_aligned_clear(&pair->probe);
    cf_aligned_clear(&pair->photo);
}

GArray *cf_read_tuning_pairs(const CfBranchTask *task, int block, const CfPairing *pairing,
                             GError **error) {
    size_t paired = 0;
    g_autofree size_t *rows = g_new(size_t, pairing->probes.features.rows);
    for (size_t row = 0; row < pairing->probes.features.rows; row++)
        if (pairing->sources[row] >= 0)
            rows[paired++] = row;
    size_t count = MIN(paired, MOST_PAIRS);
    for (size_t i = 0; i < count; i++)
        rows[i] = rows[i * paired / count];
    g_autoptr(GArray) pairs = g_array_new(false, true, sizeof(CfTuningPair));
    g_array_set_clear_func(pairs, clear_pair);
    /* A photo's feature maps teach a sketch much. They hold a camera's frame to the photo's pose,
     * which is what it has to lose. */
    bool with_photos = g_ascii_strcasecmp(task->untrained->name, "sketch") == 0;
    Reading reading = {&task->recipe->blocks[block], pairing, rows,
                       g_array_set_size(pairs, (guint)count), with_photos};
    return cf_parallel_until_failure(count, read_pair, &reading, error) == count
               ? g_steal_pointer(&pairs)
               : NULL;
}

typedef struct {
    const CfFeature *block;
    CfNetwork *network;
    float mirror;
    size_t offset; /* of the block in a row */
    CfSamples *probes;
    const CfProgress *progress;
    atomic_size_t done;
} Measuring;

static bool measure_probe(size_t row, void *context, GError **error) {
    Measuring *job = context;
    g_auto(CfAligned) aligned = {0};
    bool measured =
        read_aligned(cf_feature_align, job->block, &job->probes->origins[row], &aligned, error) &&
        cf_feature_measure(job->block, job->network, &aligned, job->mirror,
                           cf_matrix_row(&job->probes->features, row) + job->offset, error);
    cf_progress(job->progress, "measuring with the tuned network", ++job->done,
                job->probes->features.rows);
    return measured;
}

bool cf_measure_with_branch(const CfBranchTask *task, int block, GBytes *weights, CfSamples *probes,
                            GError **error) {
    const CfRecipe *recipe = task->recipe;
    g_autoptr(CfNetwork) network = cf_network_spec_open(&recipe->blocks[block].network, weights,
                                                        task->options->provider, error);
    int branch = cf_recipe_find_branch(recipe, task->untrained->name, block);
    Measuring job = {&recipe->blocks[block],
                     network,
                     branch < 0 ? 0 : recipe->branches[branch].mirror,
                     task->untrained->parts[block].offset,
                     probes,
                     task->options->progress};
    size_t count = probes->features.rows;
    return network && cf_parallel_until_failure(count, measure_probe, &job, error) == count;
}
