/* The HTML report's sections about single pictures. */
#pragma once

#include "core/trainer/eval/page.h"

void cf_page_add_mistakes(const CfPage *page, size_t limit);
void cf_page_add_refusals(const CfPage *page);
