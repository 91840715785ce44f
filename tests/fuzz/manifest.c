/* A manifest, and the data set that is made of it. */
#include "core/trainer/data/dataset.h"
#include "core/trainer/data/sheet.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(CfManifest) manifest = cf_manifest_parse(bytes, "manifest.csv", "photo", &error);
    g_assert(!manifest != !error);
    CfBands bands;
    if (!manifest || !cf_bands_of_manifest(manifest, &bands, &error))
        return 0;
    g_autoptr(CfDataset) dataset = cf_dataset_new(bands);
    bool added = cf_dataset_add(dataset, g_steal_pointer(&manifest), 0, &error);
    g_assert(added == !error);
    return 0;
}
