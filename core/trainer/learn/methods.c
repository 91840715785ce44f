#include "core/trainer/learn/train.h"

extern const CfMethod cf_fusion, cf_ldsr, cf_kdsr, cf_lcsr, cf_kcsr, cf_cdfe, cf_cca, cf_lda,
    cf_rtpp, cf_tensor_npe, cf_tensor_lpp, cf_npe, cf_lpp;

const CfMethod *const cf_methods[] = {
    &cf_fusion, &cf_ldsr, &cf_kdsr,       &cf_lcsr,       &cf_kcsr, &cf_cdfe, &cf_cca,
    &cf_lda,    &cf_rtpp, &cf_tensor_npe, &cf_tensor_lpp, &cf_npe,  &cf_lpp,  NULL,
};

const CfMethod *cf_method_named(const char *name, GError **error) {
    g_autoptr(GString) known = g_string_new(NULL);
    for (const CfMethod *const *method = cf_methods; *method; method++) {
        if (!name || g_ascii_strcasecmp(name, (*method)->name) == 0)
            return *method;
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", (*method)->name);
    }
    return cf_fail_null(error, CF_ERROR_INVALID, "unknown method '%s'; the methods are %s", name,
                        known->str);
}
