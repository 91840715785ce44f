/* Which samples train, which are enrolled, and which search. */
#pragma once

#include "core/trainer/data/dataset.h"

/* A sample's roles are a set of these bits. A data set's parts are labelled with them too. */
enum { CF_ROLE_TRAIN = 1, CF_ROLE_GALLERY = 2, CF_ROLE_PROBE = 4 };

typedef enum {
    CF_PROTOCOL_GIVEN, /* each sample's part is its role */
    /* Some people train. Each of the others has one picture in the gallery. */
    CF_PROTOCOL_BY_PERSON,
    /* Some of each person's pictures train and are the gallery. */
    CF_PROTOCOL_WITHIN_PERSON,
} CfProtocolKind;

typedef struct {
    CfProtocolKind kind;
    double train_share;
    /* For random splits: the modality to enrol, and a bit for each that does not search. */
    int gallery_modality;
    unsigned idle_modalities;
    int repeats;
    uint32_t seed;
} CfProtocol;

/* Each item's roles in one repeat, in which only `portion` of the training people train. The caller
 * frees it. */
uint8_t *cf_protocol_roles(const CfProtocol *protocol, const CfDataset *dataset, int repeat,
                           double portion);
