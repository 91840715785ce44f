#include "core/trainer/eval/page.h"

void cf_page_add(const CfPage *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(page->out, markup);
}
