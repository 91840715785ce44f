#include "core/runtime/base/error.h"

GQuark cf_error_quark(void) {
    return g_quark_from_static_string("crossface");
}

#ifdef __SANITIZE_THREAD__
/* GLib makes a lock for the first GError, and publishes it with atomics that ThreadSanitizer cannot
 * see. So the first is made before there is a second thread. */
__attribute__((constructor)) static void make_first_error(void) {
    g_error_free(g_error_new_literal(CF_ERROR, CF_ERROR_INVALID, "first"));
}
#endif

void cf_set_error(GError **error, CfStatus status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(CF_ERROR, status, format, arguments));
    va_end(arguments);
}
