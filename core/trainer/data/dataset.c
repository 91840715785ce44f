#include "core/trainer/data/dataset.h"

/* Captures may be numbered anew for each person. A row without one stands alone. */
static char *capture_key(const CfManifestEntry *entry) {
    if (!entry->capture)
        return g_strdup_printf("%p", (const void *)entry);
    return g_strdup_printf("%zu %s%s", strlen(entry->subject), entry->subject, entry->capture);
}

static GHashTable *new_capture_table(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static bool has_several_bands(const CfManifest *manifest) {
    g_autoptr(GHashTable) modalities = new_capture_table();
    for (size_t i = 0; i < manifest->entries->len; i++) {
        const CfManifestEntry *entry = cf_manifest_entry(manifest, i);
        char *key = capture_key(entry);
        const char *other = g_hash_table_lookup(modalities, key);
        g_hash_table_insert(modalities, key, (void *)entry->modality);
        if (other && !g_str_equal(other, entry->modality))
            return true;
    }
    return false;
}

static int band_index(const CfBands *bands, const char *name) {
    for (int band = 0; band < bands->count; band++)
        if (g_ascii_strcasecmp(bands->names[band], name) == 0)
            return band;
    return -1;
}

bool cf_bands_of_manifest(const CfManifest *manifest, CfBands *bands, GError **error) {
    *bands = (CfBands){0};
    size_t count = has_several_bands(manifest) ? manifest->entries->len : 0;
    for (size_t i = 0; i < count; i++) {
        const CfManifestEntry *entry = cf_manifest_entry(manifest, i);
        if (band_index(bands, entry->modality) >= 0)
            continue;
        if (bands->count == CF_MAX_BANDS) {
            cf_set_error(error, CF_ERROR_TOO_LARGE, "there are more than %d bands", CF_MAX_BANDS);
            return cf_manifest_prefix_error(manifest, entry->line, error);
        }
        int place = g_str_equal(entry->modality, "photo") ? 0 : bands->count;
        bands->names[bands->count++] = bands->names[place];
        bands->names[place] = entry->modality;
    }
    return true;
}

CfBands cf_bands_of_recipe(const CfRecipe *recipe) {
    CfBands bands = {.count = recipe->band_count};
    for (int band = 0; band < bands.count; band++)
        bands.names[band] = recipe->bands[band];
    return bands;
}

static void free_manifest(void *manifest) {
    cf_manifest_free(manifest);
}

CfDataset *cf_dataset_new(CfBands bands) {
    CfDataset *dataset = g_new(CfDataset, 1);
    *dataset = (CfDataset){.bands = bands,
                           .items = g_array_new(false, false, sizeof(CfItem)),
                           .people = g_ptr_array_new(),
                           .modalities = g_ptr_array_new_with_free_func(g_free),
                           .person_numbers = g_hash_table_new(g_str_hash, g_str_equal),
                           .manifests = g_ptr_array_new_with_free_func(free_manifest)};
    const char *names[CF_MAX_BANDS + 1] = {NULL};
    memcpy(names, bands.names, bands.count * sizeof *names);
    if (bands.count)
        g_ptr_array_add(dataset->modalities, g_strjoinv("+", (char **)names));
    return dataset;
}

void cf_dataset_free(CfDataset *dataset) {
    if (!dataset)
        return;
    g_array_unref(dataset->items);
    g_ptr_array_unref(dataset->people);
    g_ptr_array_unref(dataset->modalities);
    g_hash_table_unref(dataset->person_numbers);
    g_ptr_array_unref(dataset->manifests);
    g_free(dataset);
}

static int person_number(CfDataset *dataset, const char *name) {
    void *number = NULL;
    if (g_hash_table_lookup_extended(dataset->person_numbers, name, NULL, &number))
        return GPOINTER_TO_INT(number);
    g_hash_table_insert(dataset->person_numbers, (void *)name,
                        GINT_TO_POINTER(dataset->people->len));
    g_ptr_array_add(dataset->people, (void *)name);
    return (int)dataset->people->len - 1;
}

static CfItem *add_item(CfDataset *dataset, const CfManifestEntry *entry, int part) {
    CfItem item = {.entry = entry, .person = person_number(dataset, entry->subject), .part = part};
    g_array_append_val(dataset->items, item);
    return &g_array_index(dataset->items, CfItem, dataset->items->len - 1);
}

/* The item that starts the entry's capture; for a new capture, the next to be added. */
static size_t first_of_capture(const CfDataset *dataset, GHashTable *captures,
                               const CfManifestEntry *entry) {
    char *key = capture_key(entry);
    void *first = NULL;
    if (!g_hash_table_lookup_extended(captures, key, NULL, &first))
        first = GSIZE_TO_POINTER(dataset->items->len);
    g_hash_table_insert(captures, key, first);
    return GPOINTER_TO_SIZE(first);
}

static bool add_picture(CfDataset *dataset, GHashTable *captures, const CfManifestEntry *entry,
                        int part, GError **error) {
    unsigned modality = dataset->modalities->len;
    if (!g_ptr_array_find_with_equal_func(dataset->modalities, entry->modality, g_str_equal,
                                          &modality))
        g_ptr_array_add(dataset->modalities, g_strdup(entry->modality));
    if (modality == CF_MAX_MODALITIES)
        return cf_fail(error, CF_ERROR_TOO_LARGE,
                       "there are more than %d modalities, such as %s and %s", CF_MAX_MODALITIES,
                       (const char *)dataset->modalities->pdata[0], entry->modality);
    /* Files of one name in a folder need not be registered. */
    size_t first = entry->line ? first_of_capture(dataset, captures, entry) : dataset->items->len;
    CfItem *item = add_item(dataset, entry, part);
    item->capture = first;
    item->pictures[0] = entry;
    item->modality = (int)modality;
    return true;
}

static bool add_band(CfDataset *dataset, GHashTable *captures, const CfManifestEntry *entry,
                     int part, GError **error) {
    int band = band_index(&dataset->bands, entry->modality);
    if (band < 0)
        return cf_fail(error, CF_ERROR_UNKNOWN_MODALITY, "%s is not one of the bands %s",
                       entry->modality, (const char *)dataset->modalities->pdata[0]);
    size_t first = first_of_capture(dataset, captures, entry);
    CfItem *item = first < dataset->items->len ? &g_array_index(dataset->items, CfItem, first)
                                               : add_item(dataset, entry, part);
    if (item->pictures[band])
        return cf_fail(error, CF_ERROR_INVALID, "%s and %s are both the %s band of one capture",
                       item->pictures[band]->path, entry->path, entry->modality);
    item->pictures[band] = entry;
    return true;
}

bool cf_dataset_add(CfDataset *dataset, CfManifest *manifest, int part, GError **error) {
    g_ptr_array_add(dataset->manifests, manifest);
    g_autoptr(GHashTable) captures = new_capture_table();
    for (size_t i = 0; i < manifest->entries->len; i++) {
        const CfManifestEntry *entry = cf_manifest_entry(manifest, i);
        if (!(dataset->bands.count ? add_band(dataset, captures, entry, part, error)
                                   : add_picture(dataset, captures, entry, part, error)))
            return cf_manifest_prefix_error(manifest, entry->line, error);
    }
    return true;
}

const CfManifestEntry *cf_item_with_eyes(const CfItem *item) {
    for (int band = 0; band < CF_MAX_BANDS; band++)
        if (item->pictures[band] && item->pictures[band]->has_eyes)
            return item->pictures[band];
    return NULL;
}

bool cf_item_eyes(const CfItem *item, CfPoint eyes[2]) {
    const CfManifestEntry *marked = cf_item_with_eyes(item);
    if (!marked)
        return false;
    memcpy(eyes, marked->eyes, sizeof marked->eyes);
    if (item->pictures[0] && item->pictures[0] != marked)
        cf_carry_eyes(marked, item->pictures[0], eyes); /* whoever reads a broken one reports it */
    return true;
}

bool cf_carry_eyes(const CfManifestEntry *from, const CfManifestEntry *to, CfPoint eyes[2]) {
    g_autoptr(CfPicture) source = cf_picture_read(from->path, NULL);
    g_autoptr(CfPicture) target = cf_picture_read(to->path, NULL);
    if (!source || !target)
        return false;
    float across = (float)cf_picture_width(target) / cf_picture_width(source);
    float down = (float)cf_picture_height(target) / cf_picture_height(source);
    for (int eye = 0; eye < 2; eye++)
        eyes[eye] = (CfPoint){across * eyes[eye].x, down * eyes[eye].y};
    return true;
}
