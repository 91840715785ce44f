#include "server/gallery/gallery_index.h"

GalleryIndex *gallery_index_new(int64_t gallery, int64_t generation, const CfModel *model) {
    GalleryIndex *index = g_new0(GalleryIndex, 1);
    index->id = gallery;
    index->generation = generation;
    g_strlcpy(index->model_name, model->id, sizeof index->model_name);
    index->codes = cf_index_new(model->dimension);
    return gallery_index_ref(index);
}

GalleryIndex *gallery_index_ref(GalleryIndex *index) {
    index->references++;
    return index;
}

void gallery_index_unref(void *index) {
    GalleryIndex *counted = index;
    if (!counted || --counted->references)
        return;
    cf_index_free(counted->codes);
    g_free(counted);
}
