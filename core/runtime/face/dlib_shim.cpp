#include "core/runtime/face/dlib_shim.h"

#include <dlib/image_processing/frontal_face_detector.h>
#include <dlib/image_processing/shape_predictor.h>

#include <memory>

struct CfDlib {
    dlib::frontal_face_detector detector;
    dlib::shape_predictor predictor;
};

CfDlib *cf_dlib_shim_open(const char *predictor_path) try {
    auto shim = std::make_unique<CfDlib>();
    dlib::deserialize(predictor_path) >> shim->predictor;
    if (shim->predictor.num_parts() != 5 && shim->predictor.num_parts() != CF_DLIB_MAX_POINTS)
        return nullptr;
    shim->detector = dlib::get_frontal_face_detector();
    return shim.release();
} catch (const std::exception &) {
    return nullptr;
}

void cf_dlib_shim_free(CfDlib *shim) {
    delete shim;
}

static CfDlibFace describe(const dlib::full_object_detection &shape, double score) {
    CfDlibFace face = {float(score), int(shape.num_parts()), {}};
    for (int i = 0; i < face.count; i++) {
        face.points[i][0] = shape.part(i).x();
        face.points[i][1] = shape.part(i).y();
    }
    return face;
}

bool cf_dlib_shim_detect(const CfDlib *shim, const uint8_t *rgb, int width, int height,
                         float min_score, void (*report)(const CfDlibFace *face, void *context),
                         void *context) try {
    dlib::array2d<unsigned char> grey(height, width);
    for (long y = 0; y < height; y++)
        for (long x = 0; x < width; x++, rgb += 3)
            dlib::assign_pixel(grey[y][x], dlib::rgb_pixel(rgb[0], rgb[1], rgb[2]));
    dlib::frontal_face_detector detector = shim->detector; // it keeps its working state inside
    std::vector<dlib::rect_detection> found;
    detector(grey, found, min_score);
    for (const dlib::rect_detection &hit : found) {
        CfDlibFace face = describe(shim->predictor(grey, hit.rect), hit.detection_confidence);
        report(&face, context);
    }
    return true;
} catch (const std::exception &) {
    return false;
}
