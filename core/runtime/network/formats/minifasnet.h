/* Minivision's MiniFASNet, from its checkpoint to an ONNX network of three logits. */
#pragma once

#include "core/runtime/base/error.h"

enum { CF_MINIFASNET_SIDE = 80, CF_MINIFASNET_CLASSES = 3, CF_MINIFASNET_LIVE = 1 };

/* The caller releases the result. */
GBytes *cf_minifasnet_convert(GBytes *checkpoint, GError **error);
