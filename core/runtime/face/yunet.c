/* YuNet (Wu, Peng and Yu). For each stride, every cell of a grid over the image proposes a face:
 * its confidence is sqrt(cls obj), its centre and points are offsets from the cell in strides,
 * and its width and height are logarithms of strides. */
#include "core/runtime/face/detector.h"
#include "core/runtime/network/network.h"
#include "core/runtime/network/weights.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

#define WEIGHTS_NAME "yunet_n_dynamic.onnx"
#define WEIGHTS_SHA256 "104ee26c71d5c270ce79a6b3dced91c91013260d29a6bf18f9296c5b8c4c2b12"

enum { CLASS, OBJECT, BOX, POINTS, HEADS };
enum { GRIDS = 3, FINEST_STRIDE = 8 };

static const int head_sizes[HEADS] = {1, 1, 4, 2 * CF_LANDMARKS};
static const char *const head_names[GRIDS][HEADS] = {{"cls_8", "obj_8", "bbox_8", "kps_8"},
                                                     {"cls_16", "obj_16", "bbox_16", "kps_16"},
                                                     {"cls_32", "obj_32", "bbox_32", "kps_32"}};

/* A change of the view's size costs OpenVINO a millisecond, nearly as much as a small view does. So
 * each of the two sizes that every face is confirmed at gets a network of its own. In bfloat16 its
 * results differ slightly, so it serves from the first use on. */
static const int usual_sides[] = {CF_CLOSE_VIEW, CF_SMALL_VIEW};
enum { USUAL_SIDES = G_N_ELEMENTS(usual_sides) };

typedef struct {
    CfDetector detector;
    CfNetwork *any_size;
    CfNetwork *_Atomic of_side[USUAL_SIDES]; /* set once, under `compiling` */
} YuNet;

static CfNetwork *network_for(YuNet *yunet, const CfImage *view, GError **error) {
    static pthread_mutex_t compiling = PTHREAD_MUTEX_INITIALIZER;
    for (int i = 0; i < USUAL_SIDES; i++) {
        if (view->width != usual_sides[i] || view->height != usual_sides[i])
            continue;
        if (yunet->of_side[i])
            return yunet->of_side[i];
        pthread_mutex_lock(&compiling);
        CfNetwork *network = yunet->of_side[i];
        if (!network)
            yunet->of_side[i] = network =
                cf_network_for_size(yunet->any_size, view->width, view->height, error);
        pthread_mutex_unlock(&compiling);
        return network;
    }
    return yunet->any_size;
}

static int cells_in(const CfImage *view, int stride) {
    return view->width / stride * (view->height / stride);
}

/* The network counts from the centre of the first pixel, and we from its corner. */
static CfPoint place(const float offset[2], CfPoint cell, int stride) {
    return (CfPoint){(cell.x + offset[0]) * stride + 0.5f, (cell.y + offset[1]) * stride + 0.5f};
}

static CfFace read_face(const CfNetworkOutput *heads, size_t index, CfPoint cell, int stride) {
    const float *box = heads[BOX].values + index * head_sizes[BOX];
    const float *points = heads[POINTS].values + index * head_sizes[POINTS];
    CfFace face = {.width = expf(box[2]) * stride, .height = expf(box[3]) * stride};
    CfPoint centre = place(box, cell, stride);
    face.x = centre.x - face.width / 2;
    face.y = centre.y - face.height / 2;
    for (int i = 0; i < CF_LANDMARKS; i++)
        face.points[i] = place(points + 2 * i, cell, stride);
    return face;
}

static void read_grid(const CfNetworkOutput *heads, const CfImage *view, int stride,
                      float confidence, GArray *proposals) {
    int cells = cells_in(view, stride), columns = view->width / stride;
    for (int cell = 0; cell < cells; cell++) {
        float square = heads[CLASS].values[cell] * heads[OBJECT].values[cell];
        if (square < confidence * confidence)
            continue;
        int row = cell / columns;
        CfFace face = read_face(heads, cell, (CfPoint){cell % columns, row}, stride);
        face.confidence = sqrtf(square);
        g_array_append_val(proposals, face);
    }
}

static int most_confident_first(const void *a, const void *b) {
    float first = ((const CfFace *)a)->confidence, second = ((const CfFace *)b)->confidence;
    return (first < second) - (first > second);
}

/* Several cells see each face. Their mean, weighted by confidence^4, is steadier than the best. */
static void merge(GArray *proposals, GArray *faces) {
    g_array_sort(proposals, most_confident_first);
    CfFace *left = (CfFace *)proposals->data;
    for (guint count = proposals->len, kept = 0; count > 0; count = kept, kept = 0) {
        CfFace best = left[0], mean = best;
        float total = 1;
        for (guint i = 1; i < count; i++) {
            if (!cf_face_overlaps(&best, &left[i])) {
                left[kept++] = left[i];
            } else if (cf_point_distance(best.points[CF_NOSE], left[i].points[CF_NOSE]) <
                       best.width / 4) {
                float weight = powf(left[i].confidence / best.confidence, 4);
                total += weight;
                cf_face_blend(&mean, &left[i], weight / total);
            }
        }
        g_array_append_val(faces, mean);
    }
}

static void read_view(const CfNetworkOutput *outputs, const CfImage *view, float confidence,
                      GArray *faces) {
    g_autoptr(GArray) proposals = cf_faces_new();
    for (int grid = 0; grid < GRIDS; grid++)
        read_grid(outputs + grid * HEADS, view, FINEST_STRIDE << grid, confidence, proposals);
    merge(proposals, faces);
}

static bool detect(CfDetector *detector, const CfImage *view, float confidence, GArray *faces,
                   GError **error) {
    static const CfNetworkInput input = {.bgr = true, .scale = {1, 1, 1}};
    CfNetworkOutput outputs[GRIDS * HEADS];
    for (int i = 0; i < GRIDS * HEADS; i++) {
        int grid = i / HEADS, head = i % HEADS;
        size_t size = (size_t)cells_in(view, FINEST_STRIDE << grid) * head_sizes[head];
        outputs[i] = (CfNetworkOutput){head_names[grid][head], size, g_new(float, size)};
    }
    CfNetwork *network = network_for((YuNet *)detector, view, error);
    bool done = network && cf_network_run(network, &input, view, outputs, GRIDS * HEADS, error);
    if (done)
        read_view(outputs, view, confidence, faces);
    for (int i = 0; i < GRIDS * HEADS; i++)
        g_free(outputs[i].values);
    return done;
}

static void free_yunet(CfDetector *detector) {
    YuNet *yunet = (YuNet *)detector;
    for (int i = 0; i < USUAL_SIDES; i++)
        cf_network_free(yunet->of_side[i]);
    cf_network_free(yunet->any_size);
    g_free(yunet);
}

CfDetector *cf_yunet_open(const char *provider, GError **error) {
    g_autoptr(GBytes) onnx = cf_weights_read(WEIGHTS_NAME, WEIGHTS_SHA256, error);
    CfNetwork *network = onnx ? cf_network_open(onnx, NULL, provider, error) : NULL;
    if (!network)
        return NULL;
    YuNet yunet = {{detect, free_yunet, .smallest_face = 20}, network};
    return g_memdup2(&yunet, sizeof yunet);
}
