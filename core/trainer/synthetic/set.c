#include "core/runtime/base/parallel.h"
#include "core/trainer/synthetic/synthetic.h"

#include <errno.h>
#include <stdatomic.h>

enum {
    PHOTO = 1 << CF_SYNTHETIC_PHOTO,
    SKETCH = 1 << CF_SYNTHETIC_SKETCH,
    NIR = 1 << CF_SYNTHETIC_NIR
};
enum { MAX_PICTURES = 3000000 };

typedef struct {
    const char *name;
    enum { TRAINING, FIRST_CAPTURE, LATER_CAPTURES } part;
    unsigned modalities;
} Listing;

static const Listing LISTINGS[] = {
    {"train.csv", TRAINING, PHOTO | SKETCH | NIR},
    {"gallery.csv", FIRST_CAPTURE, PHOTO},
    {"probe.csv", LATER_CAPTURES, SKETCH},
    {"probe-nir.csv", LATER_CAPTURES, NIR},
    {"bands-train.csv", TRAINING, PHOTO | NIR},
    {"bands-gallery.csv", FIRST_CAPTURE, PHOTO | NIR},
    {"bands-probe.csv", LATER_CAPTURES, PHOTO | NIR},
};

typedef struct {
    CfPoint eyes[2];
    GError *error;
} Drawn;

typedef struct {
    const char *folder;
    CfSyntheticSet set;
    size_t count;
    Drawn *drawn;
    atomic_size_t done;
    const CfProgress *progress;
} Job;

const char *cf_synthetic_modality_name(CfSyntheticModality modality) {
    static const char *const names[] = {"photo", "sketch", "nir"};
    return names[modality];
}

static CfSyntheticShot shot_at(CfSyntheticSet set, size_t index) {
    size_t capture = index / CF_SYNTHETIC_MODALITIES;
    return (CfSyntheticShot){set.seed, capture / set.captures, capture % set.captures,
                             index % CF_SYNTHETIC_MODALITIES};
}

static char *shot_path(CfSyntheticShot shot) {
    return g_strdup_printf("%s/subject-%03u/%u.jpg", cf_synthetic_modality_name(shot.modality),
                           shot.person + 1, shot.capture + 1);
}

/* Not cf_file_write(): these files are no secret, and can be drawn again after a crash. */
static bool write_file(const char *folder, const char *name, GBytes *bytes, GError **error) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    if (g_mkdir_with_parents(parent, 0777) != 0)
        return cf_fail(error, CF_ERROR_IO, "cannot create %s: %s", parent, g_strerror(errno));
    g_autoptr(GError) cause = NULL;
    return g_file_set_contents_full(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                                    G_FILE_SET_CONTENTS_NONE, 0666, &cause) ||
           cf_fail(error, CF_ERROR_IO, "%s", cause->message);
}

static void draw_one(size_t index, void *context) {
    Job *job = context;
    CfSyntheticShot shot = shot_at(job->set, index);
    g_autoptr(GBytes) jpeg = cf_synthetic_jpeg(shot, job->drawn[index].eyes);
    g_autofree char *name = shot_path(shot);
    write_file(job->folder, name, jpeg, &job->drawn[index].error);
    cf_progress(job->progress, "drawing faces", ++job->done, job->count);
}

static bool is_listed(const Listing *listing, CfSyntheticSet set, CfSyntheticShot shot) {
    unsigned part = shot.person < set.people / 2 ? TRAINING
                    : shot.capture == 0          ? FIRST_CAPTURE
                                                 : LATER_CAPTURES;
    return part == listing->part && (listing->modalities & 1U << shot.modality);
}

static bool write_manifest(const Job *job, const Listing *listing, GError **error) {
    bool bands = listing->modalities == (PHOTO | NIR);
    GString *text = g_string_new("path,subject,modality,eye1_x,eye1_y,eye2_x,eye2_y");
    g_string_append(text, bands ? ",capture\n" : "\n");
    for (size_t i = 0; i < job->count; i++) {
        CfSyntheticShot shot = shot_at(job->set, i);
        if (!is_listed(listing, job->set, shot))
            continue;
        g_autofree char *path = shot_path(shot);
        const CfPoint *eyes = job->drawn[i].eyes;
        g_string_append_printf(text, "%s,subject-%03u,%s,%.1f,%.1f,%.1f,%.1f", path,
                               shot.person + 1, cf_synthetic_modality_name(shot.modality),
                               eyes[0].x, eyes[0].y, eyes[1].x, eyes[1].y);
        if (bands)
            g_string_append_printf(text, ",%03u-%u", shot.person + 1, shot.capture + 1);
        g_string_append_c(text, '\n');
    }
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(text);
    return write_file(job->folder, listing->name, bytes, error);
}

/* Labels the folder as synthetic, which alone lets a later set replace what is in it. */
static bool claim_folder(const char *folder, GError **error) {
    static const char name[] = "SYNTHETIC.txt";
    static const char text[] =
        "Drawn by crossface synth. These people do not exist, and results on "
        "them say nothing about real faces.\n";
    g_autofree char *label = g_build_filename(folder, name, NULL);
    if (g_file_test(label, G_FILE_TEST_EXISTS))
        return true;
    for (size_t i = 0; i < CF_SYNTHETIC_MODALITIES + G_N_ELEMENTS(LISTINGS); i++) {
        g_autofree char *path = g_build_filename(folder,
                                                 i < CF_SYNTHETIC_MODALITIES
                                                     ? cf_synthetic_modality_name(i)
                                                     : LISTINGS[i - CF_SYNTHETIC_MODALITIES].name,
                                                 NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return cf_fail(error, CF_ERROR_CONFLICT,
                           "%s exists and is not synthetic; choose a new folder", path);
    }
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, sizeof text - 1);
    return write_file(folder, name, bytes, error);
}

bool cf_synthetic_write(const char *folder, CfSyntheticSet set, const CfProgress *progress,
                        GError **error) {
    if (set.people < 4 || set.captures < 2)
        return cf_fail(error, CF_ERROR_INVALID, "a set needs at least 4 people and 2 captures");
    if ((double)set.people * set.captures * CF_SYNTHETIC_MODALITIES > MAX_PICTURES)
        return cf_fail(error, CF_ERROR_TOO_LARGE, "a set holds at most %d pictures", MAX_PICTURES);
    if (!claim_folder(folder, error))
        return false;
    size_t count = (size_t)set.people * set.captures * CF_SYNTHETIC_MODALITIES;
    g_autofree Drawn *drawn = g_new0(Drawn, count);
    Job job = {folder, set, count, drawn, .progress = progress};
    cf_parallel_for(count, draw_one, &job);
    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        if (ok && drawn[i].error)
            ok = cf_fail(error, CF_ERROR_IO, "%s", drawn[i].error->message);
        g_clear_error(&drawn[i].error);
    }
    for (size_t i = 0; ok && i < G_N_ELEMENTS(LISTINGS); i++)
        ok = write_manifest(&job, &LISTINGS[i], error);
    return ok;
}
