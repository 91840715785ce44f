/* The training methods, by name. */
#pragma once

#include "core/trainer/learn/method.h"

/* The method table, ending in NULL. */
extern const CfMethod *const cf_methods[];

/* In any letter case; NULL gives the first. The error lists the known names. */
const CfMethod *cf_method_named(const char *name, GError **error);
