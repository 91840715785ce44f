#include "core/runtime/face/search.h"

#include "core/runtime/face/confirm.h"
#include "core/runtime/face/region.h"
#include "core/runtime/face/restore.h"

#include <math.h>

/* A face that takes this share of the picture's longer side is likely its subject. If it is also
 * upright, it gets a close look on fainter evidence, and need not be convincing. */
static const float PROMINENT = 0.15f, FAINT = 0.2f;

/* Faces within this many degrees of upright are the usual case, and win a near tie. */
static const float UPRIGHT = 45, UPRIGHT_MARGIN = 0.02f, LEAST_GAIN = 0.005f;

/* Bounds the work on a crowd or a texture, in confirmations beyond the faces asked for. */
enum { MAX_REJECTIONS = 24 };
enum { TURNED_SIDE = 320, FINE_SIDE = 1920, FINEST_SIDE = 3840 };

typedef struct {
    int side;     /* of the view, for the picture's longer side */
    float spread; /* above 1, a border is added, for a face that fills the frame */
    bool finer;   /* it sees smaller faces than those before it */
    bool stretched;
} Pass;

/* For a picture's subject, which may show in one of these and not in the others. */
static const Pass subject_passes[] = {
    {.side = 192, .spread = 1, .finer = true},
    {.side = 128, .spread = 1.6f},
    {.side = 160, .spread = 1},
    {.side = 256, .spread = 1, .stretched = true},
};

/* The search for faces that are one way up. */
typedef struct {
    CfDetector *detector;
    CfPicture *picture;
    CfWanted wanted;
    int degrees;
    GArray *faces; /* largest first */
    float finest_step;
    int rejections;
    bool glimpsed; /* something large that is a little like a face */
    bool left_out;
} Search;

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
        size = fmaxf(size, fmaxf(search->wanted.least_share * size_of(face), 1));
        if (++convincing == search->wanted.limit)
            return fmaxf(size, size_of(face));
    }
    return size;
}

static float longer_side(const Search *search) {
    return MAX(cf_picture_width(search->picture), cf_picture_height(search->picture));
}

static bool is_prominent(const Search *search, const CfFace *face) {
    return size_of(face) >= PROMINENT * longer_side(search);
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

static CfRegion region_for(const Search *search, Pass pass) {
    float width = cf_picture_width(search->picture), height = cf_picture_height(search->picture);
    float border = (pass.spread - 1) * fminf(width, height);
    float side =
        fminf(pass.side * sqrtf(search->detector->smallest_face / 20.f), MAX(pass.side, FINE_SIDE));
    /* Enlarging helps only until the smallest usable face is one that the detector sees. */
    float least_step = (float)CF_MIN_FACE_SIZE / search->detector->smallest_face / 1.5f;
    if (pass.side >= FINE_SIDE && size_that_matters(search) > 0)
        least_step *= 1.5f; /* beside a clear face, those at the very limit are not worth as much */
    float step = fmaxf((fmaxf(width, height) + border) / side, pass.spread > 1 ? 0 : least_step);
    return (CfRegion){{width / 2, height / 2}, width + border, height + border, step,
                      search->degrees,         pass.stretched};
}

static bool run_pass(Search *search, Pass pass, GError **error) {
    CfRegion region = region_for(search, pass);
    float matters = size_that_matters(search);
    bool seen_all = matters >= search->detector->smallest_face * search->finest_step;
    if (pass.finer ? seen_all || region.step > 0.8f * search->finest_step : matters > 0)
        return true;
    if (pass.finer)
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

static bool run_finer_pass(Search *search, int side, GError **error) {
    return run_pass(search, (Pass){.side = side, .spread = 1, .finer = true}, error);
}

/* Doubtful faces count only where there is no convincing one. */
static void keep_wanted(Search *search) {
    GArray *faces = search->faces;
    float confidence = size_that_matters(search) > 0 ? CF_CONVINCING : CF_PLAUSIBLE;
    guint kept = 0;
    for (guint i = 0; i < faces->len && kept < search->wanted.limit; i++)
        if (face_at(faces, i)->confidence >= confidence &&
            (kept == 0 ||
             size_of(face_at(faces, i)) >= search->wanted.least_share * size_of(face_at(faces, 0))))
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

static bool run_subject_passes(Search *search, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(subject_passes); i++)
        if (!run_pass(search, subject_passes[i], error))
            return false;
    return true;
}

/* A turned subject gets the same looks as an upright one, in the same order, so that its points
 * come out the same. An empty scene gets only one look, so that it stays cheap; a picture smaller
 * than that look is taken to be cut round a subject. */
static bool run_turned_passes(Search *turned, GError **error) {
    if (!turned->glimpsed && longer_side(turned) >= TURNED_SIDE) {
        if (!run_finer_pass(turned, TURNED_SIDE, error))
            return false;
        if (!turned->glimpsed)
            return true;
        g_array_set_size(turned->faces, 0);
        turned->finest_step = INFINITY;
    }
    return run_subject_passes(turned, error) && run_finer_pass(turned, TURNED_SIDE, error);
}

/* Searches as if the picture were turned, and takes that result if it is the better one. */
static bool try_turn(Search *search, int degrees, GError **error) {
    g_autoptr(GArray) faces = cf_faces_new();
    Search turned = {search->detector,
                     search->picture,
                     search->wanted,
                     degrees,
                     faces,
                     INFINITY,
                     .glimpsed = search->glimpsed};
    if (!run_turned_passes(&turned, error))
        return false;
    search->glimpsed = turned.glimpsed;
    /* Doubtful faces are real in infrared frames and sketches. In colour, they are mostly things.
     */
    bool is_believed = best_confidence(faces) >= CF_CONVINCING;
    if (!is_believed && faces->len > 0 && !cf_picture_is_grey(search->picture, &is_believed, error))
        return false;
    if (is_believed)
        take_if_better(search, faces);
    return true;
}

/* A detector sees a face on its side as a doubtful or an upside-down one. So unless a face is both
 * convincing and upright, the other turns get the same chance. */
static bool try_other_turns(Search *search, GError **error) {
    if (upright_confidence(search->faces) >= CF_CONVINCING)
        return true;
    for (int degrees = 90; degrees < 360; degrees += 90)
        if (!try_turn(search, degrees, error))
            return false;
    bool try_diagonals = search->glimpsed && search->faces->len == 0;
    for (int degrees = 45; try_diagonals && degrees < 360; degrees += 90)
        if (!try_turn(search, degrees, error))
            return false;
    return true;
}

/* Where the smallest face is near what the last look could see, there may be smaller ones yet. */
static bool is_crowd(const Search *search) {
    guint count = search->faces->len;
    return search->wanted.least_share == 0 && count > 0 &&
           size_of(face_at(search->faces, count - 1)) <
               2 * search->detector->smallest_face * search->finest_step;
}

static bool run_costly_passes(Search *search, GError **error) {
    return run_finer_pass(search, 640, error) && try_other_turns(search, error) &&
           run_finer_pass(search, FINE_SIDE, error) &&
           (!is_crowd(search) || run_finer_pass(search, FINEST_SIDE, error));
}

/* If the picture is dark or ruled, searches a restored copy. `is_settled` says that the picture
 * itself could show no more. */
static bool try_restored(Search *search, bool *is_settled, GError **error) {
    g_autoptr(CfPicture) copy = NULL;
    float step = 1;
    if (!cf_restore_for_search(search->picture, &copy, &step, error))
        return false;
    if (!copy)
        return true;
    g_autoptr(GArray) faces = cf_faces_new();
    Search again = {search->detector, copy, search->wanted, 0, faces, INFINITY};
    if (!run_subject_passes(&again, error) || !run_costly_passes(&again, error))
        return false;
    for (guint i = 0; i < faces->len; i++)
        cf_face_move(face_at(faces, i), (CfSimilarity){.a = step});
    take_if_better(search, faces);
    search->left_out = again.left_out;
    *is_settled = best_confidence(faces) >= CF_CONVINCING;
    return true;
}

static bool run_passes(Search *search, GError **error) {
    bool is_dark = false, is_settled = false;
    if (!cf_picture_is_dark(search->picture, &is_dark, error))
        return false;
    if (is_dark)
        return try_restored(search, &is_settled, error);
    if (!run_subject_passes(search, error))
        return false;
    if (best_confidence(search->faces) < CF_CONVINCING && !try_restored(search, &is_settled, error))
        return false;
    return is_settled || run_costly_passes(search, error);
}

GArray *cf_search_faces(CfDetector *detector, CfPicture *picture, CfWanted wanted, bool *left_out,
                        GError **error) {
    g_autoptr(GArray) faces = cf_faces_new();
    Search search = {detector, picture, wanted, 0, faces, INFINITY};
    if (!run_passes(&search, error))
        return NULL;
    keep_wanted(&search);
    *left_out = search.left_out;
    return g_steal_pointer(&faces);
}
