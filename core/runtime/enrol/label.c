#include "core/runtime/enrol/label.h"

#include "core/runtime/model/recipe.h"

static bool is_plain_text(const char *name) {
    for (const char *at = name; *at; at++)
        if (g_ascii_iscntrl(*at))
            return false;
    return g_utf8_validate(name, -1, NULL);
}

bool cf_label_init(CfLabel *label, const char *subject, const char *modality, const char *path,
                   GError **error) {
    if (!modality)
        return cf_fail(error, CF_ERROR_UNKNOWN_MODALITY, "the pictures' modality is not given");
    if (!*subject || !*modality)
        return cf_fail(error, CF_ERROR_INVALID, "the %s is empty",
                       *subject ? "modality" : "subject");
    if (!is_plain_text(subject) || !is_plain_text(modality))
        return cf_fail(error, CF_ERROR_INVALID,
                       "the subject or modality of %s holds a control character, or is not UTF-8",
                       path);
    /* macOS spells accents in file names as separate characters. */
    g_autofree char *composed = g_utf8_normalize(modality, -1, G_NORMALIZE_NFKC);
    label->subject = g_utf8_normalize(subject, -1, G_NORMALIZE_NFC);
    label->modality = g_utf8_strdown(composed, -1);
    return strlen(label->modality) < CF_NAME_SIZE ||
           cf_fail(error, CF_ERROR_INVALID, "the modality is longer than %d bytes",
                   CF_NAME_SIZE - 1);
}

void cf_label_clear(CfLabel *label) {
    g_clear_pointer(&label->subject, g_free);
    g_clear_pointer(&label->modality, g_free);
}
