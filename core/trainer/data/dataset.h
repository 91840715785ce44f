/* The samples of one or more manifests, with their people and modalities numbered alike. */
#pragma once

#include "core/runtime/model/recipe.h"
#include "core/trainer/data/manifest.h"

typedef struct {
    int count; /* 0 where a sample is one picture */
    const char *names[CF_MAX_BANDS];
} CfBands;

/* One picture, or the bands of one capture. */
typedef struct {
    const CfManifestEntry *entry;                  /* the first that is listed */
    const CfManifestEntry *pictures[CF_MAX_BANDS]; /* NULL for a missing band */
    int person, modality;
    size_t capture; /* without bands: the first item that a manifest puts in the same capture */
    int part;       /* the caller's label for the manifest */
} CfItem;

typedef struct {
    CfBands bands;
    GArray *items;         /* of CfItem */
    GPtrArray *people;     /* names */
    GPtrArray *modalities; /* names; with bands only one, such as "photo+nir" */
    GHashTable *person_numbers;
    GPtrArray *manifests;
} CfDataset;

/* The manifest's modalities, photo first, if any of its captures has several; else none. */
bool cf_bands_of_manifest(const CfManifest *manifest, CfBands *bands, GError **error);
CfBands cf_bands_of_recipe(const CfRecipe *recipe);

/* Without bands, each picture is a sample. The bands' names must outlive the data set. */
CfDataset *cf_dataset_new(CfBands bands);
void cf_dataset_free(CfDataset *dataset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CfDataset, cf_dataset_free)

/* Takes the manifest over, also on failure. */
bool cf_dataset_add(CfDataset *dataset, CfManifest *manifest, int part, GError **error);

static inline const CfItem *cf_dataset_item(const CfDataset *dataset, size_t index) {
    return &g_array_index(dataset->items, CfItem, index);
}

/* The row whose eye points hold for the sample, or NULL. Bands are registered, so any will do. */
const CfManifestEntry *cf_item_with_eyes(const CfItem *item);

/* Those eye points in the first band, whose resolution may differ; false if there are none. */
bool cf_item_eyes(const CfItem *item, CfPoint eyes[2]);

/* Takes eye points from one picture to a registered one. False if either cannot be read. */
bool cf_carry_eyes(const CfManifestEntry *from, const CfManifestEntry *to, CfPoint eyes[2]);
