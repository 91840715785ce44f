/* The search for faces: a quick look at the whole picture, and costlier ones only while they can
 * change the answer. Each proposal is confirmed close up before it counts. */
#include "core/face/confirm.h"
#include "core/face/look.h"

#include <math.h>

/* A face that takes this share of the picture's longer side is likely its subject. If it is also
 * upright, it gets a close look on fainter evidence, and need not be convincing. */
static const float PROMINENT = 0.15f, FAINT = 0.2f;

/* Shares of the largest face's size. */
static const float COMPARABLE = 0.6f, BACKGROUND = 0.125f;

/* Bounds the work on a crowd or a texture, in confirmations beyond the faces asked for. */
enum { MAX_REJECTIONS = 24 };
enum { FINEST_SIDE = 1920 };

typedef struct {
    int side;     /* of the view, for the picture's longer side */
    float spread; /* above 1, a border is added, for a face that fills the frame */
    int quarter_turns;
    bool finer; /* it sees smaller faces than those before it */
    bool stretched;
} Pass;

static const Pass passes[] = {
    {.side = 192, .spread = 1, .finer = true},
    {.side = 128, .spread = 1.6f},
    {.side = 160, .spread = 1},
    {.side = 256, .spread = 1, .stretched = true},
    {.side = 640, .spread = 1, .finer = true},
    {.side = 320, .spread = 1, .quarter_turns = 1},
    {.side = 320, .spread = 1, .quarter_turns = 3},
    {.side = 320, .spread = 1, .quarter_turns = 2},
    {.side = FINEST_SIDE, .spread = 1, .finer = true},
};

struct CfFinder {
    CfDetector *detector; /* NULL for a model that takes only eye points */
};

typedef struct {
    CfDetector *detector;
    CfPicture *picture;
    guint limit;
    float least_share; /* smaller faces than this share of the largest do not matter */
    GArray *faces;     /* largest first */
    float finest_step;
    int rejections;
} Search;

CfFinder *cf_finder_open(CfDetectorKind kind, const char *provider, GError **error) {
    CfFinder finder = {NULL};
    if (kind == CF_DETECTOR_DLIB)
        finder.detector = cf_dlib_open(error);
    if (kind == CF_DETECTOR_YUNET)
        finder.detector = cf_yunet_open(provider, error);
    return finder.detector || kind == CF_DETECTOR_NONE ? g_memdup2(&finder, sizeof finder) : NULL;
}

void cf_finder_free(CfFinder *finder) {
    if (finder && finder->detector)
        finder->detector->free(finder->detector);
    g_free(finder);
}

static float size_of(const CfFace *face) {
    return sqrtf(face->width * face->height);
}

static int largest_first(const void *a, const void *b) {
    return (size_of(a) < size_of(b)) - (size_of(a) > size_of(b));
}

static CfFace *face_at(const GArray *faces, guint index) {
    return &g_array_index(faces, CfFace, index);
}

/* The size below which another face cannot change the answer; 0 until a face is convincing. */
static float size_that_matters(const Search *search) {
    float size = 0;
    for (guint i = 0, convincing = 0; i < search->faces->len; i++) {
        const CfFace *face = face_at(search->faces, i);
        if (face->confidence < CF_CONVINCING)
            continue;
        size = fmaxf(size, search->least_share * size_of(face));
        if (++convincing == search->limit)
            return fmaxf(size, size_of(face));
    }
    return size;
}

static bool is_subject(const Search *search, const CfFace *face) {
    float side = MAX(cf_picture_width(search->picture), cf_picture_height(search->picture));
    return size_of(face) >= PROMINENT * side && fabsf(cf_face_roll(face)) < 60;
}

static bool deserves_close_look(const Search *search, const CfFace *proposal) {
    const CfFace *known = cf_faces_overlapping(search->faces, proposal);
    float matters = size_that_matters(search);
    if (known && known->confidence >= fminf(proposal->confidence, CF_CONVINCING))
        return false;
    return 1.2f * size_of(proposal) >= matters && /* its size is still rough */
           (proposal->confidence >= CF_PLAUSIBLE || (matters == 0 && is_subject(search, proposal)));
}

/* Textures are full of specks that look somewhat like a face. */
static float confidence_needed(const Search *search, const CfFace *face) {
    if (is_subject(search, face))
        return CF_PLAUSIBLE;
    return size_of(face) < CF_MIN_FACE_SIZE ? 0.88f : CF_CONVINCING;
}

static bool consider(Search *search, CfFace face, GError **error) {
    if (!cf_face_confirm(search->detector, search->picture, &face, error))
        return false;
    CfFace *rival = cf_faces_overlapping(search->faces, &face);
    search->rejections += rival || face.confidence < CF_CONVINCING;
    if (face.confidence < confidence_needed(search, &face))
        return true;
    if (!rival)
        g_array_append_val(search->faces, face);
    else if (face.confidence > rival->confidence)
        *rival = face;
    g_array_sort(search->faces, largest_first);
    return true;
}

static CfLook look_for(const Search *search, Pass pass) {
    float width = cf_picture_width(search->picture), height = cf_picture_height(search->picture);
    float border = (pass.spread - 1) * fminf(width, height);
    float side = fminf(pass.side * sqrtf(search->detector->smallest_face / 20.f), FINEST_SIDE);
    /* Enlarging helps only until the smallest usable face is one that the detector sees. */
    float least_step = (float)CF_MIN_FACE_SIZE / search->detector->smallest_face / 1.5f;
    float step = fmaxf((fmaxf(width, height) + border) / side, pass.spread > 1 ? 0 : least_step);
    return (CfLook){{width / 2, height / 2}, width + border, height + border, step,
                    pass.quarter_turns,      pass.stretched};
}

static bool run_pass(Search *search, Pass pass, GError **error) {
    CfLook look = look_for(search, pass);
    float matters = size_that_matters(search);
    bool seen_all = matters >= search->detector->smallest_face * search->finest_step;
    if (pass.finer ? seen_all || look.step > 0.8f * search->finest_step : matters > 0)
        return true;
    if (pass.finer)
        search->finest_step = look.step;
    g_autoptr(GArray) proposals = cf_faces_new();
    if (!cf_look(search->detector, search->picture, look, FAINT, proposals, error))
        return false;
    g_array_sort(proposals, largest_first);
    search->rejections = 0;
    for (guint i = 0; i < proposals->len && search->rejections < MAX_REJECTIONS; i++)
        if (deserves_close_look(search, face_at(proposals, i)) &&
            !consider(search, *face_at(proposals, i), error))
            return false;
    return true;
}

/* Doubtful faces count only where there is no convincing one. */
static void keep_wanted(Search *search) {
    GArray *faces = search->faces;
    float confidence = size_that_matters(search) > 0 ? CF_CONVINCING : CF_PLAUSIBLE;
    guint kept = 0;
    for (guint i = 0; i < faces->len && kept < search->limit; i++)
        if (face_at(faces, i)->confidence >= confidence &&
            (kept == 0 ||
             size_of(face_at(faces, i)) >= search->least_share * size_of(face_at(faces, 0))))
            *face_at(faces, kept++) = *face_at(faces, i);
    g_array_set_size(faces, kept);
}

static GArray *find(CfFinder *finder, CfPicture *picture, int limit, float least_share,
                    GError **error) {
    if (!finder->detector)
        return cf_fail_null(error, CF_ERROR_NO_FACE,
                            "this model has no face detector: give the eye points");
    g_autoptr(GArray) faces = cf_faces_new();
    Search search = {finder->detector, picture, MAX(limit, 1), least_share, faces, INFINITY, 0};
    for (size_t i = 0; i < G_N_ELEMENTS(passes); i++)
        if (!run_pass(&search, passes[i], error))
            return NULL;
    keep_wanted(&search);
    if (faces->len == 0 && cf_picture_pages(picture) > 1)
        return cf_fail_null(error, CF_ERROR_NO_FACE,
                            "no face was found on the first of the file's %d pages or frames, and "
                            "the others are not read: send the one with the face alone",
                            cf_picture_pages(picture));
    if (faces->len == 0)
        return cf_fail_null(error, CF_ERROR_NO_FACE, "no face was found in the picture");
    for (guint i = 0; i < faces->len; i++)
        if (!cf_face_assess(face_at(faces, i), picture, error) ||
            !cf_face_check_intact(face_at(faces, i), picture, error))
            return NULL;
    return g_steal_pointer(&faces);
}

GArray *cf_finder_find(CfFinder *finder, CfPicture *picture, int limit, GError **error) {
    return find(finder, picture, limit, BACKGROUND, error);
}

bool cf_finder_find_one(CfFinder *finder, CfPicture *picture, bool take_largest, CfFace *face,
                        GError **error) {
    g_autoptr(GArray) faces = find(finder, picture, take_largest ? 1 : 2, COMPARABLE, error);
    if (!faces)
        return false;
    *face = *face_at(faces, 0);
    return faces->len == 1 || cf_fail(error, CF_ERROR_SEVERAL_FACES,
                                      "the picture has several faces of comparable size");
}
