/* The HTML report's charts. */
#pragma once

#include "core/trainer/eval/page.h"

void cf_page_add_curves(const CfPage *page);
void cf_page_add_scores(const CfPage *page);
