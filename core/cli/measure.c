#include "core/cli/measure.h"

#include "core/cli/options.h"
#include "core/cli/terminal.h"
#include "core/trainer/eval/protocol.h"

static const double LEAST_USABLE_SHARE = 0.1;

static const GError *first_refusal(const CfFeatures *features, size_t count, size_t item) {
    for (size_t i = 0; i < count; i++)
        if (features[i].refusals[item])
            return features[i].refusals[item];
    return NULL;
}

/* So that a given gallery's poor faces are listed with the other refusals. */
static void refuse_poor_faces(const CfDataset *dataset, CfFeatures *features) {
    for (size_t i = 0; i < dataset->items->len; i++)
        if (cf_dataset_item(dataset, i)->part == CF_ROLE_GALLERY && !features->refusals[i])
            cf_face_check_usable(&features->faces[i], &features->refusals[i]);
}

typedef struct {
    size_t pictures, refused;
    const CfItem *example;
    const GError *reason;
} Losses;

/* In a gallery or among probes a refusal is a result, and not a loss. */
static Losses losses_in(const CfDataset *dataset, const CfFeatures *features, size_t count,
                        int modality) {
    Losses losses = {0};
    for (size_t i = 0; i < dataset->items->len; i++) {
        const CfItem *item = cf_dataset_item(dataset, i);
        if (item->modality != modality || item->part & (CF_ROLE_GALLERY | CF_ROLE_PROBE))
            continue;
        losses.pictures++;
        const GError *refusal = first_refusal(features, count, i);
        if (refusal && losses.refused++ == 0) {
            losses.example = item;
            losses.reason = refusal;
        }
    }
    return losses;
}

/* The few faces that a detector finds in depth maps are mistakes. A model made from them, or
 * without the modality, would fail only when it is first used. */
static bool check_losses(Losses losses, const char *modality, GError **error) {
    size_t usable = losses.pictures - losses.refused;
    if (!losses.reason || usable >= LEAST_USABLE_SHARE * losses.pictures)
        return true;
    g_autofree char *few = usable ? g_strdup_printf("only %zu", usable) : g_strdup("none");
    return cf_fail(error, CF_ERROR_INVALID, "%s of the %zu %s pictures can be used; %s: %s%s", few,
                   losses.pictures, modality, losses.example->entry->path, losses.reason->message,
                   losses.reason->code != CF_ERROR_NO_FACE
                       ? ""
                       : ". Give their eye points (eye1_x,eye1_y,eye2_x,eye2_y), or a capture "
                         "column that pairs each with a registered picture whose face is found");
}

static bool list_refusals(const CfDataset *dataset, const CfFeatures *features, size_t count,
                          GError **error) {
    size_t refused = 0;
    for (size_t i = 0; i < dataset->items->len; i++) {
        const GError *refusal = first_refusal(features, count, i);
        if (refusal)
            print_line(stderr, "not used: %s: %s", cf_dataset_item(dataset, i)->entry->path,
                       refusal->message);
        refused += refusal != NULL;
    }
    if (refused == dataset->items->len)
        return cf_fail(error, CF_ERROR_INVALID, "none of the pictures can be used");
    if (refused)
        print_line(stderr, "%zu of %u %s could not be used.", refused, dataset->items->len,
                   dataset->bands.count ? "captures" : "pictures");
    return true;
}

bool measure_dataset(const CfDataset *dataset, CfFeatures *features, size_t count, GError **error) {
    if (!cf_features_measure(dataset, features, count, chosen_provider(), &terminal_progress,
                             error))
        return false;
    for (size_t i = 0; i < count; i++)
        refuse_poor_faces(dataset, &features[i]);
    for (unsigned m = 0; m < dataset->modalities->len; m++)
        if (!check_losses(losses_in(dataset, features, count, (int)m),
                          dataset->modalities->pdata[m], error))
            return false;
    return list_refusals(dataset, features, count, error);
}
