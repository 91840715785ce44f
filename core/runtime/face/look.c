#include "core/runtime/face/look.h"

#include <math.h>

/* A large view is cut into tiles, which bounds the detector's memory. They overlap by more than
 * any face that a coarser look can have missed. */
enum { MAX_TILE = 704, OVERLAP_IN_SMALLEST_FACES = 4 };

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

void cf_view_stretch(CfImage *view, float wanted) {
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

static bool look_at_tile(CfDetector *detector, CfPicture *picture, CfSimilarity to_picture,
                         bool stretched, CfImage *view, float confidence, GArray *faces,
                         GError **error) {
    g_autoptr(GArray) seen = cf_faces_new();
    if (!cf_picture_warp(picture, to_picture, view, error))
        return false;
    if (stretched)
        cf_view_stretch(view, PHOTO_SPREAD);
    if (!detector->detect(detector, view, 1, confidence, &seen, error))
        return false;
    for (guint i = 0; i < seen->len; i++)
        cf_face_move(&g_array_index(seen, CfFace, i), to_picture);
    g_array_append_vals(faces, seen->data, seen->len);
    return true;
}

bool cf_look(CfDetector *detector, CfPicture *picture, CfLook look, float confidence, GArray *faces,
             GError **error) {
    const float half = (float)G_SQRT2 / 2;
    const CfPoint turns[] = {{1, 0},  {half, half},   {0, 1},  {-half, half},
                             {-1, 0}, {-half, -half}, {0, -1}, {half, -half}};
    CfPoint turn = turns[(look.degrees + 360) / 45 % 8];
    bool sideways = turn.x == 0;
    int overlap = OVERLAP_IN_SMALLEST_FACES * detector->smallest_face;
    Tiling across = tile((sideways ? look.height : look.width) / look.step, overlap);
    Tiling down = tile((sideways ? look.width : look.height) / look.step, overlap);
    g_auto(CfImage) view = cf_image_new(across.size, down.size, 3);
    for (int row = 0; row < down.count; row++)
        for (int column = 0; column < across.count; column++) {
            CfPoint middle = {middle_in_tile(across, column), middle_in_tile(down, row)};
            CfSimilarity to_picture =
                cf_similarity_pinned(look.step * turn.x, look.step * turn.y, middle, look.centre);
            if (!look_at_tile(detector, picture, to_picture, look.stretched, &view, confidence,
                              faces, error))
                return false;
        }
    return true;
}
