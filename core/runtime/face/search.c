#include "core/runtime/face/search.h"

#include "core/runtime/face/confirm.h"
#include "core/runtime/face/region.h"

#include <math.h>

/* A face that takes this share of the picture's longer side is likely its subject. If it is also
 * upright, it gets a close look on fainter evidence, and need not be convincing. */
static const float PROMINENT = 0.15f, FAINT = 0.2f;

/* Faces within this many degrees of upright are the usual case, and win a near tie. */
static const float UPRIGHT = 45, UPRIGHT_MARGIN = 0.02f, LEAST_GAIN = 0.005f;

/* Bounds the work on a crowd or a texture, in confirmations beyond the faces asked for. */
enum { MAX_REJECTIONS = 24 };
enum { TURNED_SIDE = 320, FINE_SIDE = 1920 };

/* The searches that take a pass: of the frame, of its restored copy, or of either turned. */
typedef enum { PLAIN = 1, RESTORED = 2, TURNED = 4, UPRIGHT_ONES = PLAIN | RESTORED, ALL = 7 } Kind;

/* The search of one picture for faces that are one way up. */
typedef struct {
    CfDetector *detector;
    const CfFrame *frame;
    CfWanted wanted;
    Kind kind;
    CfPicture *picture;
    int degrees;
    GArray *faces; /* largest first */
    float finest_step;
    int rejections;
    bool glimpsed; /* something large that is a little like a face */
    bool left_out, is_settled;
} Search;

/* A row of PASSES. */
typedef struct Pass Pass;
struct Pass {
    Kind kinds;
    bool (*is_due)(const Search *search);
    bool (*run)(Search *search, const Pass *pass, GError **error);
    int side;     /* of the view, for the picture's longer side */
    float border; /* in shorter sides of the picture, for a face that fills the frame */
    bool finer;   /* it sees smaller faces than those before it */
    bool stretched;
    int degrees; /* the first of the turns, which are a quarter apart */
    bool (*restore)(const CfFrame *frame, CfPicture **copy, GError **error);
};

static int largest_first(const void *a, const void *b) {
    return (cf_face_size(a) < cf_face_size(b)) - (cf_face_size(a) > cf_face_size(b));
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
        size = fmaxf(size, fmaxf(search->wanted.least_share * cf_face_size(face), 1));
        if (++convincing == search->wanted.limit)
            return fmaxf(size, cf_face_size(face));
    }
    return size;
}

static float longer_side(const Search *search) {
    return MAX(cf_picture_width(search->picture), cf_picture_height(search->picture));
}

static bool is_prominent(const Search *search, const CfFace *face) {
    return cf_face_size(face) >= PROMINENT * longer_side(search);
}

static bool is_subject(const Search *search, const CfFace *face) {
    return is_prominent(search, face) &&
           fabsf(remainderf(cf_face_roll(face) - search->degrees, 360)) < 60;
}

static bool is_worth_confirming(const Search *search, const CfFace *proposal) {
    const CfFace *known = cf_faces_overlapping(search->faces, proposal);
    float matters = size_that_matters(search);
    if (known && known->confidence >= fminf(proposal->confidence, CF_CONVINCING))
        return false;
    return 1.2f * cf_face_size(proposal) >= matters && /* its size is still rough */
           (proposal->confidence >= CF_PLAUSIBLE || (matters == 0 && is_subject(search, proposal)));
}

/* Textures are full of specks that look somewhat like a face. */
static float confidence_needed(const Search *search, const CfFace *face) {
    if (is_subject(search, face))
        return CF_PLAUSIBLE;
    return cf_face_size(face) < CF_MIN_FACE_SIZE ? 0.88f : CF_CONVINCING;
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

static CfRegion region_for(const Search *search, const Pass *pass) {
    float width = cf_picture_width(search->picture), height = cf_picture_height(search->picture);
    float border = pass->border * fminf(width, height);
    float side = fminf(pass->side * sqrtf(search->detector->smallest_face / 20.f),
                       MAX(pass->side, FINE_SIDE));
    /* Enlarging helps only until the smallest usable face is one that the detector sees. */
    float least_step = (float)CF_MIN_FACE_SIZE / search->detector->smallest_face / 1.5f;
    if (pass->side >= FINE_SIDE && size_that_matters(search) > 0)
        least_step *= 1.5f; /* beside a clear face, those at the very limit are not worth as much */
    float step = fmaxf((fmaxf(width, height) + border) / side, border > 0 ? 0 : least_step);
    return (CfRegion){{width / 2, height / 2}, width + border, height + border, step,
                      search->degrees,         pass->stretched};
}

static bool look(Search *search, const Pass *pass, GError **error) {
    CfRegion region = region_for(search, pass);
    if (pass->finer && region.step > 0.8f * search->finest_step)
        return true;
    if (pass->finer)
        search->finest_step = region.step;
    g_autoptr(GArray) proposals = cf_faces_new();
    if (!cf_detect_in_region(search->detector, search->picture, region, FAINT, proposals, error))
        return false;
    g_array_sort(proposals, largest_first);
    search->rejections = 0;
    for (guint i = 0; i < proposals->len; i++) {
        const CfFace *proposal = face_at(proposals, i);
        search->glimpsed |= is_prominent(search, proposal);
        if (!is_worth_confirming(search, proposal))
            continue;
        if (search->rejections >= MAX_REJECTIONS)
            search->left_out |= proposal->confidence >= CF_CONVINCING;
        else if (!consider(search, *proposal, error))
            return false;
    }
    return true;
}

/* Doubtful faces count only where there is no convincing one. */
static void keep_wanted(Search *search) {
    GArray *faces = search->faces;
    float confidence = size_that_matters(search) > 0 ? CF_CONVINCING : CF_PLAUSIBLE;
    guint kept = 0;
    for (guint i = 0; i < faces->len && kept < search->wanted.limit; i++)
        if (face_at(faces, i)->confidence >= confidence &&
            (kept == 0 || cf_face_size(face_at(faces, i)) >=
                              search->wanted.least_share * cf_face_size(face_at(faces, 0))))
            *face_at(faces, kept++) = *face_at(faces, i);
    g_array_set_size(faces, kept);
}

static float best_confidence(const GArray *faces) {
    float most = 0;
    for (guint i = 0; i < faces->len; i++)
        most = fmaxf(most, face_at(faces, i)->confidence);
    return most;
}

static float upright_confidence(const GArray *faces) {
    float most = 0;
    for (guint i = 0; i < faces->len; i++)
        if (fabsf(cf_face_roll(face_at(faces, i))) < UPRIGHT)
            most = fmaxf(most, face_at(faces, i)->confidence);
    return most;
}

static float merit(const GArray *faces) {
    float upright = upright_confidence(faces);
    return fmaxf(best_confidence(faces), upright > 0 ? upright + UPRIGHT_MARGIN : 0);
}

static void take_if_better(Search *search, const GArray *faces) {
    if (merit(faces) <= merit(search->faces) + LEAST_GAIN)
        return;
    g_array_set_size(search->faces, 0);
    g_array_append_vals(search->faces, faces->data, faces->len);
}

static bool run_passes(Search *search, GError **error);

/* An empty scene gets only this one look in each turn, so that it stays cheap. If there is
 * anything, the search starts afresh: a turned subject then gets the same looks as an upright one,
 * in the same order, so that its points come out the same. */
static bool glance(Search *search, const Pass *pass, GError **error) {
    if (!look(search, pass, error))
        return false;
    search->is_settled = !search->glimpsed;
    if (search->glimpsed) {
        g_array_set_size(search->faces, 0);
        search->finest_step = INFINITY;
    }
    return true;
}

/* Doubtful faces are real in infrared frames and sketches. In colour, they are mostly things. */
static bool search_turned(Search *search, const Pass *pass, GError **error) {
    for (int degrees = pass->degrees; degrees < 360; degrees += 90) {
        g_autoptr(GArray) faces = cf_faces_new();
        Search turned = {search->detector,
                         search->frame,
                         search->wanted,
                         TURNED,
                         search->picture,
                         degrees,
                         faces,
                         INFINITY,
                         .glimpsed = search->glimpsed};
        if (!run_passes(&turned, error))
            return false;
        search->glimpsed = turned.glimpsed;
        if (best_confidence(faces) >= CF_CONVINCING || !search->frame->has_colour)
            take_if_better(search, faces);
    }
    return true;
}

/* A frame that is dark throughout can show no more than its copy. */
static bool search_restored(Search *search, const Pass *pass, GError **error) {
    g_autoptr(CfPicture) copy = NULL;
    g_autoptr(GArray) faces = cf_faces_new();
    if (!pass->restore(search->frame, &copy, error))
        return false;
    Search again = {search->detector, search->frame, search->wanted, RESTORED, copy, 0, faces,
                    INFINITY};
    if (copy && !run_passes(&again, error))
        return false;
    take_if_better(search, faces);
    search->left_out |= again.left_out;
    search->is_settled = best_confidence(faces) >= CF_CONVINCING || cf_frame_is_dark(search->frame);
    return true;
}

static bool is_dark(const Search *search) {
    return cf_frame_is_dark(search->frame);
}

/* A picture smaller than a glance is taken to be cut round a subject. */
static bool may_be_empty(const Search *search) {
    return !search->glimpsed && longer_side(search) >= TURNED_SIDE;
}

static bool has_no_face(const Search *search) {
    return size_that_matters(search) == 0;
}

static bool may_have_smaller(const Search *search) {
    return size_that_matters(search) < search->detector->smallest_face * search->finest_step;
}

/* A detector sees a face on its side as a doubtful or an upside-down one. */
static bool has_none_upright(const Search *search) {
    return upright_confidence(search->faces) < CF_CONVINCING;
}

static bool has_only_glimpsed(const Search *search) {
    return search->glimpsed && search->faces->len == 0;
}

/* Where the smallest face is near what the last look could see, there may be smaller ones yet. */
static bool is_crowd(const Search *search) {
    guint count = search->faces->len;
    return search->wanted.least_share == 0 && count > 0 && may_have_smaller(search) &&
           cf_face_size(face_at(search->faces, count - 1)) <
               2 * search->detector->smallest_face * search->finest_step;
}

/* In order. A picture's subject may show in one of the four small looks and not in the others. */
static const Pass PASSES[] = {
    {PLAIN, is_dark, search_restored, .restore = cf_frame_restore},
    {TURNED, may_be_empty, glance, TURNED_SIDE, .finer = true},
    {ALL, may_have_smaller, look, 192, .finer = true},
    {ALL, has_no_face, look, 128, .border = 0.6f},
    {ALL, has_no_face, look, 160},
    {ALL, has_no_face, look, 256, .stretched = true},
    {TURNED, may_have_smaller, look, TURNED_SIDE, .finer = true},
    {PLAIN, has_no_face, search_restored, .restore = cf_frame_restore},
    {UPRIGHT_ONES, may_have_smaller, look, 640, .finer = true},
    {UPRIGHT_ONES, has_none_upright, search_turned, .degrees = 90},
    {UPRIGHT_ONES, has_only_glimpsed, search_turned, .degrees = 45},
    {UPRIGHT_ONES, may_have_smaller, look, FINE_SIDE, .finer = true},
    {UPRIGHT_ONES, is_crowd, look, 3840, .finer = true},
    {PLAIN, has_no_face, search_restored, .restore = cf_frame_field},
};

static bool run_passes(Search *search, GError **error) {
    for (const Pass *pass = PASSES; pass < PASSES + G_N_ELEMENTS(PASSES) && !search->is_settled;
         pass++)
        if (pass->kinds & search->kind && pass->is_due(search) && !pass->run(search, pass, error))
            return false;
    return true;
}

GArray *cf_search_faces(CfDetector *detector, const CfFrame *frame, CfWanted wanted, bool *left_out,
                        GError **error) {
    g_autoptr(GArray) faces = cf_faces_new();
    g_autoptr(CfPicture) picture = cf_frame_untinted(frame);
    Search search = {detector, frame, wanted, PLAIN, picture, 0, faces, INFINITY};
    if (!run_passes(&search, error))
        return NULL;
    keep_wanted(&search);
    *left_out = search.left_out;
    return g_steal_pointer(&faces);
}
