/* A picture in any format, decoded and shrunk as it is for a detector. */
#include "core/runtime/image/picture.h"
#include "tests/fuzz/fuzz.h"

enum { MAX_PIXELS = 1 << 18, SIDE = 16 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(CfPicture) picture = cf_picture_open_within(bytes, MAX_PIXELS, &error);
    g_assert(!picture != !error);
    if (!picture)
        return 0;
    g_auto(CfImage) image = cf_image_new(SIDE, SIDE, 3);
    CfSimilarity shrink = {.a = (float)cf_picture_width(picture) / SIDE};
    bool warped = cf_picture_warp(picture, shrink, &image, &error);
    g_assert(warped == !error);
    return 0;
}
