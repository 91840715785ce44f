#include "core/trainer/eval/protocol.h"
#include "core/trainer/learn/samples.h"

/* The labels of the items that have `role`, or of all for NULL `roles`; splits need no features. */
static CfSamples labels_of(const CfDataset *dataset, const uint8_t *roles, int role) {
    CfSamples labels = cf_samples_new(dataset->items->len, 0);
    labels.features.rows = 0;
    labels.subject_count = (int)dataset->people->len;
    labels.modality_count = (int)dataset->modalities->len;
    for (size_t i = 0; i < dataset->items->len; i++) {
        if (roles && !(roles[i] & role))
            continue;
        labels.subjects[labels.features.rows] = cf_dataset_item(dataset, i)->person;
        labels.modalities[labels.features.rows++] = cf_dataset_item(dataset, i)->modality;
    }
    return labels;
}

static bool may_search(const CfProtocol *protocol, const CfDataset *dataset, size_t item) {
    return !(protocol->idle_modalities & 1U << cf_dataset_item(dataset, item)->modality);
}

/* Reservoir sampling: a person's n-th candidate replaces the choice with chance 1 / n. */
static void enrol_one_each(const CfProtocol *protocol, const CfDataset *dataset, uint32_t seed,
                           uint8_t *roles) {
    g_autoptr(GRand) random = g_rand_new_with_seed(~seed);
    g_autofree size_t *choices = g_new0(size_t, dataset->people->len);
    g_autofree int *seen = g_new0(int, dataset->people->len);
    for (size_t i = 0; i < dataset->items->len; i++) {
        const CfItem *item = cf_dataset_item(dataset, i);
        if (!item->part && roles[i] != CF_ROLE_TRAIN &&
            item->modality == protocol->gallery_modality &&
            g_rand_int_range(random, 0, ++seen[item->person]) == 0)
            choices[item->person] = i;
    }
    for (size_t person = 0; person < dataset->people->len; person++)
        if (seen[person])
            roles[choices[person]] = CF_ROLE_GALLERY;
}

/* Distractors come last, and already have their role. */
static void split(const CfProtocol *protocol, const CfDataset *dataset, uint32_t seed,
                  uint8_t *roles) {
    g_auto(CfSamples) labels = labels_of(dataset, NULL, 0);
    while (labels.features.rows && roles[labels.features.rows - 1])
        labels.features.rows--;
    bool within = protocol->kind == CF_PROTOCOL_WITHIN_PERSON;
    g_autofree int *sides = within ? cf_split_within_person(&labels, protocol->train_share, seed)
                                   : cf_split_by_person(&labels, protocol->train_share, seed);
    for (size_t i = 0; i < labels.features.rows; i++) {
        bool enrolled = within && labels.modalities[i] == protocol->gallery_modality;
        if (sides[i] == CF_SPLIT_TRAIN && protocol->train_share > 0)
            roles[i] = CF_ROLE_TRAIN | (enrolled ? CF_ROLE_GALLERY : 0);
        else
            roles[i] = may_search(protocol, dataset, i) ? CF_ROLE_PROBE : 0;
    }
    if (!within)
        enrol_one_each(protocol, dataset, seed, roles);
}

static void keep_portion(const CfDataset *dataset, double portion, uint32_t seed, uint8_t *roles) {
    g_auto(CfSamples) labels = labels_of(dataset, roles, CF_ROLE_TRAIN);
    g_autofree int *sides = cf_split_by_person(&labels, portion, seed);
    for (size_t i = 0, row = 0; i < dataset->items->len; i++)
        if (roles[i] & CF_ROLE_TRAIN && sides[row++] != CF_SPLIT_TRAIN)
            roles[i] &= ~CF_ROLE_TRAIN;
}

uint8_t *cf_protocol_roles(const CfProtocol *protocol, const CfDataset *dataset, int repeat,
                           double portion) {
    uint8_t *roles = g_new0(uint8_t, dataset->items->len);
    /* Neighbouring seeds must not share splits. */
    uint32_t seed = protocol->seed * 1000003U + 2 * repeat;
    for (size_t i = 0; i < dataset->items->len; i++)
        roles[i] = cf_dataset_item(dataset, i)->part;
    if (protocol->kind != CF_PROTOCOL_GIVEN)
        split(protocol, dataset, seed, roles);
    if (portion < 1)
        keep_portion(dataset, portion, seed + 1, roles);
    return roles;
}
