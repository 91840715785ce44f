#include "core/trainer/learn/methods.h"

/* A new method adds the name of its CfMethod here. The first is the default. */
#define METHODS(EACH)                                                                              \
    EACH(cf_fusion), EACH(cf_ldsr), EACH(cf_kdsr), EACH(cf_lcsr), EACH(cf_kcsr), EACH(cf_cdfe),    \
        EACH(cf_cca), EACH(cf_lda), EACH(cf_rtpp), EACH(cf_tensor_npe), EACH(cf_tensor_lpp),       \
        EACH(cf_npe), EACH(cf_lpp)

#define NAME(method) method
#define ADDRESS(method) &(method)

extern const CfMethod METHODS(NAME);

const CfMethod *const cf_methods[] = {METHODS(ADDRESS), NULL};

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
