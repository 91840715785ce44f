#include "core/runtime/face/region.h"

#include "core/runtime/base/parallel.h"

#include <math.h>

/* A large view is cut into tiles, which bounds the detector's memory. They overlap by more than
 * any face that a coarser look can have missed. */
enum { MAX_TILE = 704, OVERLAP_IN_SMALLEST_FACES = 4 };

enum { TILES_AT_ONCE = 4 };
enum { PHOTO_SPREAD = 50 };

typedef struct {
    int count, size, stride;
} Tiling;

static Tiling tile(float length, int overlap) {
    int count = fmaxf(1, ceilf((length - overlap) / (MAX_TILE - overlap)));
    float size = (length + (count - 1) * overlap) / count;
    int rounded = CF_VIEW_MULTIPLE * fmaxf(1, ceilf((size - 1) / CF_VIEW_MULTIPLE));
    return (Tiling){count, rounded, count > 1 ? ceilf((length - rounded) / (count - 1)) : 0};
}

/* Where the middle of the whole view lies in one tile. */
static float middle_in_tile(Tiling tiling, int index) {
    return (tiling.size + (tiling.count - 1) * tiling.stride) / 2.f - index * tiling.stride;
}

void cf_region_stretch(CfImage *view, float wanted) {
    const float most_gain = 4;
    size_t length = 3 * (size_t)view->width;
    int64_t count = 0, sum = 0, squares = 0;
    for (int y = view->height / 4; y < view->height * 3 / 4; y++)
        for (size_t x = length / 4; x < length * 3 / 4; x++, count++) {
            int value = view->pixels[y * length + x];
            sum += value;
            squares += value * value;
        }
    float mean = (float)sum / count, spread = sqrtf(fmaxf((float)squares / count - mean * mean, 1));
    if (spread >= wanted)
        return;
    float gain = fminf(wanted / spread, most_gain), middle = 128 + (mean - 128) / gain;
    for (size_t i = 0; i < length * view->height; i++) {
        int value = (view->pixels[i] - mean) * gain + middle;
        view->pixels[i] = CLAMP(value, 0, 255);
    }
}

typedef struct {
    CfDetector *detector;
    const CfImage *views;
    float confidence;
    GArray **faces;
} Detection;

static bool detect_one(size_t index, void *context, GError **error) {
    const Detection *each = context;
    return each->detector->detect(each->detector, &each->views[index], each->confidence,
                                  each->faces[index], error);
}

bool cf_detect_each(CfDetector *detector, const CfImage *views, size_t count, float confidence,
                    GArray **faces, GError **error) {
    Detection each = {detector, views, confidence, faces};
    return cf_parallel_until_failure(count, detect_one, &each, error) == count;
}

/* Tiles that wait for the detector. A picture serves one thread, so they are cut first. */
typedef struct {
    size_t count;
    CfImage views[TILES_AT_ONCE];
    CfSimilarity to_picture[TILES_AT_ONCE];
} Tiles;

static void clear_tiles(Tiles *tiles) {
    while (tiles->count > 0)
        cf_image_clear(&tiles->views[--tiles->count]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tiles, clear_tiles)

static bool detect_in_tiles(CfDetector *detector, Tiles *tiles, float confidence, GArray *faces,
                            GError **error) {
    GArray *seen[TILES_AT_ONCE];
    size_t count = tiles->count;
    for (size_t t = 0; t < count; t++)
        seen[t] = cf_faces_new();
    bool done = cf_detect_each(detector, tiles->views, count, confidence, seen, error);
    for (size_t t = 0; t < count; t++) {
        for (guint i = 0; i < seen[t]->len; i++)
            cf_face_move(&g_array_index(seen[t], CfFace, i), tiles->to_picture[t]);
        g_array_append_vals(faces, seen[t]->data, seen[t]->len);
        g_array_unref(seen[t]);
    }
    clear_tiles(tiles);
    return done;
}

bool cf_detect_in_region(CfDetector *detector, CfPicture *picture, CfRegion region,
                         float confidence, GArray *faces, GError **error) {
    const float half = (float)G_SQRT2 / 2;
    const CfPoint turns[] = {{1, 0},  {half, half},   {0, 1},  {-half, half},
                             {-1, 0}, {-half, -half}, {0, -1}, {half, -half}};
    CfPoint turn = turns[(region.degrees + 360) / 45 % 8];
    bool sideways = turn.x == 0;
    int overlap = OVERLAP_IN_SMALLEST_FACES * detector->smallest_face;
    Tiling across = tile((sideways ? region.height : region.width) / region.step, overlap);
    Tiling down = tile((sideways ? region.width : region.height) / region.step, overlap);
    g_auto(Tiles) tiles = {0};
    for (int i = 0, count = across.count * down.count; i < count; i++) {
        CfPoint middle = {middle_in_tile(across, i % across.count),
                          middle_in_tile(down, i / across.count)};
        CfSimilarity to_picture = tiles.to_picture[tiles.count] =
            cf_similarity_pinned(region.step * turn.x, region.step * turn.y, middle, region.centre);
        CfImage *view = &tiles.views[tiles.count++];
        *view = cf_image_new(across.size, down.size, 3);
        if (!cf_picture_warp(picture, to_picture, view, error))
            return false;
        if (region.stretched)
            cf_region_stretch(view, PHOTO_SPREAD);
        if ((tiles.count == TILES_AT_ONCE || i == count - 1) &&
            !detect_in_tiles(detector, &tiles, confidence, faces, error))
            return false;
    }
    return true;
}
