#include "server/api/parameters.h"

#include <stddef.h>

static const char *const FACES[] = {"largest", "all", NULL};
static const char *const CLASSIFIERS[] = {"cosine", "sparse", NULL};

/* The narrowest keys may send nothing that moves the threshold or stands in for a real face. */
#define NOT_FOR_CAMERAS .scope = SCOPE_SEARCH

#define PARAMETER(id, text, kind, ...)                                                             \
    [P_##id] = {.name = text, .type = TYPE_##kind, .summary = __VA_ARGS__}

const ParameterSpec PARAMETERS[PARAMETER_COUNT] = {
    PARAMETER(IMAGE, "image", FILE, "The picture; image.BAND for each band of a capture.",
              .has_bands = true),
    PARAMETER(EYES, "eyes", EYES, "Eye points, which replace the detector.", NOT_FOR_CAMERAS),
    PARAMETER(EMBEDDING, "embedding", BASE64, "Little-endian float32, in place of a picture.",
              NOT_FOR_CAMERAS),
    PARAMETER(MODALITY, "modality", NAME, "What kind of picture it is; for a key, its default."),
    PARAMETER(REFERENCE, "reference", FILE, "The picture to compare with.", .has_bands = true),
    PARAMETER(REFERENCE_EYES, "reference_eyes", EYES, "Eye points of the reference.",
              NOT_FOR_CAMERAS),
    PARAMETER(REFERENCE_EMBEDDING, "reference_embedding", BASE64,
              "In place of the reference picture.", NOT_FOR_CAMERAS),
    PARAMETER(REFERENCE_MODALITY, "reference_modality", NAME, "The reference's; photo if absent.",
              NOT_FOR_CAMERAS),
    PARAMETER(MODEL, "model", NAME, "The id of the model that made the embedding."),
    PARAMETER(FACE, "face", CHOICE, "Which of several faces; all is for /identify.",
              .choices = FACES),
    PARAMETER(GALLERY, "gallery", NAME, "The gallery; default if absent."),
    PARAMETER(SUBJECT, "subject", NAME, "The subject's name."),
    PARAMETER(ID, "id", NAME, "The template's id. Choosing it makes a retried enrolment harmless."),
    PARAMETER(METADATA, "metadata", OBJECT, "Merged into the metadata; null removes a member."),
    PARAMETER(TEMPLATE_METADATA, "template_metadata", OBJECT, "Metadata of this template alone."),
    PARAMETER(CHECK_DUPLICATE, "check_duplicate", BOOLEAN,
              "Whether to look for the face under another subject.", .fallback = true),
    PARAMETER(TOP_K, "top_k", INTEGER, "How many candidates to return.", .minimum = 1,
              .maximum = 10000, .fallback = 10, NOT_FOR_CAMERAS),
    PARAMETER(FALSE_MATCH_RATE, "false_match_rate", NUMBER,
              "The chance that a stranger matches: 0.01 a search and 0.001 a verification.",
              .minimum = 1e-12, .maximum = 0.5, NOT_FOR_CAMERAS),
    PARAMETER(THRESHOLD, "threshold", NUMBER,
              "The least score that matches; it overrides the rate.", .minimum = -1, .maximum = 1,
              NOT_FOR_CAMERAS),
    PARAMETER(FILTER, "filter", OBJECT, "Conditions on subjects' metadata.", NOT_FOR_CAMERAS),
    PARAMETER(CLASSIFIER, "classifier", CHOICE,
              "sparse ranks the nearest again by their residuals.", .choices = CLASSIFIERS,
              NOT_FOR_CAMERAS),
    PARAMETER(NAME, "name", NAME, "The name of the subject, key, built-in model or backup."),
    PARAMETER(NEW_NAME, "new_name", NAME, "The subject's new name."),
    PARAMETER(INTO, "into", NAME, "The subject that receives the templates."),
    PARAMETER(REPLACE, "replace", BOOLEAN, "Whether the metadata replaces all that there was."),
    PARAMETER(ALL_GALLERIES, "all_galleries", BOOLEAN, "Erases the subject from every gallery."),
    PARAMETER(BAND, "band", NAME, "Which band; the first if absent."),
    PARAMETER(AFTER, "after", TEXT, "The `next` of the page before."),
    PARAMETER(CONTAINS, "contains", TEXT, "Part of the name, in any letter case."),
    PARAMETER(LIMIT, "limit", INTEGER, "The most entries in a page.", .minimum = 1, .maximum = 1000,
              .fallback = 100),
    PARAMETER(KEEP_CROPS, "keep_crops", BOOLEAN,
              "Whether face crops are kept, which a change of model needs.", .fallback = true),
    PARAMETER(CROPS, "crops", BOOLEAN, "Whether the lines hold face crops.", .fallback = true),
    PARAMETER(CROP, "crop", BASE64, "The face crop, as exported."),
    PARAMETER(FINGERPRINT, "fingerprint", BASE64, "What tells a retried enrolment, as exported."),
    PARAMETER(CREATED, "created", TIME, "When the template was enrolled."),
    PARAMETER(SUBJECT_CREATED, "subject_created", TIME, "When the subject was first enrolled."),
    PARAMETER(FILE, "file", FILE, "A model file."),
    PARAMETER(SCOPE, "scope", CHOICE, "What the key may do.",
              .choices = SCOPE_NAMES + SCOPE_DECIDE),
    PARAMETER(GALLERIES, "galleries", NAMES, "The galleries that the key may use; all if absent."),
    PARAMETER(RATE, "rate", NUMBER, "Requests a second; 0 is no limit.", .maximum = 1e6),
    PARAMETER(KEY, "key", NAME, "Only entries of the key with this name."),
    PARAMETER(ACTION, "action", NAME, "Only entries of this action."),
};
