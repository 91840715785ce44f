/* One gallery in memory. Views and running searches share it by reference. Any thread may search
 * it, and only the follower changes it. */
#pragma once

#include "core/runtime/model/model.h"
#include "core/runtime/search/index.h"

#include <stdatomic.h>

typedef struct {
    atomic_int references;
    int64_t id;         /* the gallery's */
    int64_t generation; /* of the vectors that the codes stand for */
    char model_name[CF_MODEL_ID_SIZE];
    CfIndex *codes;
    atomic_bool keep_crops;
    atomic_bool retired; /* the gallery is gone, or has another index */
} GalleryIndex;

/* An empty one, which the caller unrefs. */
GalleryIndex *gallery_index_new(int64_t gallery, int64_t generation, const CfModel *model);
GalleryIndex *gallery_index_ref(GalleryIndex *index);
void gallery_index_unref(void *index); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GalleryIndex, gallery_index_unref)
