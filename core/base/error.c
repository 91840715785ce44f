#include "core/base/error.h"

GQuark cf_error_quark(void) {
    return g_quark_from_static_string("crossface");
}

void cf_set_error(GError **error, CfStatus status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(CF_ERROR, status, format, arguments));
    va_end(arguments);
}
