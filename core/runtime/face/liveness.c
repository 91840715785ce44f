#include "core/runtime/face/liveness.h"

#include "core/runtime/network/network.h"
#include "core/runtime/network/weights.h"

#include <math.h>
#include <pthread.h>

static const struct {
    const char *file, *sha256;
    float boxes;
} NETWORKS[CF_LIVENESS_NETWORKS] = {
    {"2.7_80x80_MiniFASNetV2.pth",
     "a5eb02e1843f19b5386b953cc4c9f011c3f985d0ee2bb9819eea9a142099bec0", 2.7f},
    {"4_0_0_80x80_MiniFASNetV1SE.pth",
     "84ee1d37d96894d5e82de5a57df044ef80a58be2b218b5ed7cdfd875ec2f5990", 4},
};

/* In a picture of 1.5 boxes 1% of prints pass, and at 1.1 boxes 9% do. */
static const float LEAST_BOXES = 1.5f;

/* A wider window is first reduced to this, the size at which the networks were measured. */
enum { WIDEST_WINDOW = 640, SIDE = CF_MINIFASNET_SIDE };

struct CfLiveness {
    pthread_mutex_t lock;
    CfNetwork *networks[CF_LIVENESS_NETWORKS];
};

CfLiveness *cf_liveness_new(void) {
    return g_memdup2(&(CfLiveness){PTHREAD_MUTEX_INITIALIZER}, sizeof(CfLiveness));
}

void cf_liveness_free(CfLiveness *judge) {
    for (int i = 0; i < CF_LIVENESS_NETWORKS; i++)
        g_clear_pointer(&judge->networks[i], cf_network_free);
    pthread_mutex_destroy(&judge->lock);
    g_free(judge);
}

/* In float32, so that a door decides alike on every processor. */
static CfNetwork *open_network(int index, GError **error) {
    g_autoptr(GBytes) file = cf_weights_read(NETWORKS[index].file, NETWORKS[index].sha256, error);
    g_autoptr(GBytes) graph = file ? cf_minifasnet_convert(file, error) : NULL;
    return graph ? cf_network_open(graph, NULL, "cpu", error) : NULL;
}

bool cf_liveness_load(CfLiveness *judge, GError **error) {
    bool loaded = true;
    pthread_mutex_lock(&judge->lock);
    for (int i = 0; loaded && i < CF_LIVENESS_NETWORKS; i++)
        loaded = judge->networks[i] || (judge->networks[i] = open_network(i, error));
    pthread_mutex_unlock(&judge->lock);
    return loaded;
}

static float widest_side(const CfFaceView *view) {
    return (float)MIN(cf_picture_width(view->frame), cf_picture_height(view->frame)) - 1;
}

bool cf_liveness_has_surround(const CfFaceView *view) {
    return widest_side(view) >= LEAST_BOXES * cf_face_size(&view->face);
}

/* The two source pixels of an output pixel, and the second's share. */
typedef struct {
    int before, after;
    float share;
} Tap;

static Tap tap_of(int index, int count) {
    float place = fmaxf(((float)index + 0.5f) * (float)count / SIDE - 0.5f, 0);
    return (Tap){(int)place, MIN((int)place + 1, count - 1), place - floorf(place)};
}

static float blend(const uint8_t *row, Tap tap) {
    float before = row[3 * tap.before], after = row[3 * tap.after];
    return before + tap.share * (after - before);
}

/* Bilinear with no smoothing: the networks were trained on the aliasing that this leaves. */
static void resize(const CfImage *window, CfImage *out) {
    for (int y = 0; y < SIDE; y++) {
        Tap down = tap_of(y, window->height);
        const uint8_t *upper = window->pixels + 3 * window->width * down.before;
        const uint8_t *lower = window->pixels + 3 * window->width * down.after;
        for (int x = 0; x < SIDE; x++) {
            Tap across = tap_of(x, window->width);
            for (int c = 0; c < 3; c++) {
                float top = blend(upper + c, across), bottom = blend(lower + c, across);
                out->pixels[3 * (y * SIDE + x) + c] = lrintf(top + down.share * (bottom - top));
            }
        }
    }
}

static bool cut_input(const CfFaceView *view, float side, CfImage *out, GError **error) {
    g_auto(CfImage) window = {0};
    if (!cf_face_view_window(view, side, WIDEST_WINDOW, &window, error))
        return false;
    resize(&window, out);
    cf_tone_balance(out, view->white);
    return true;
}

static float live_chance(const float *logits) {
    float sum = 0;
    for (int i = 0; i < CF_MINIFASNET_CLASSES; i++)
        sum += expf(logits[i] - logits[CF_MINIFASNET_LIVE]);
    return 1 / sum;
}

bool cf_liveness_score(const CfLiveness *judge, const CfFaceView *view, CfLivenessScore *score,
                       GError **error) {
    static const CfNetworkInput input = {.bgr = true, .scale = {1, 1, 1}};
    g_auto(CfImage) image = cf_image_new(SIDE, SIDE, 3);
    score->live = 0;
    float side_cut = 0; /* near the camera, both windows are the whole height of the frame */
    for (int i = 0; i < CF_LIVENESS_NETWORKS; i++) {
        float side = fminf(NETWORKS[i].boxes * cf_face_size(&view->face), widest_side(view));
        if ((side != side_cut && !cut_input(view, side, &image, error)) ||
            !cf_network_embed(judge->networks[i], &input, &image, score->logits[i],
                              CF_MINIFASNET_CLASSES, error))
            return false;
        side_cut = side;
        score->live += live_chance(score->logits[i]) / CF_LIVENESS_NETWORKS;
    }
    return true;
}
