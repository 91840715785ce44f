/* Separable Gaussian filters. The caller clears a matrix that it gets. */
#pragma once

#include "core/runtime/image/image.h"
#include "core/runtime/linalg/matrix.h"

/* The pixels, 0 to 255 and a row to a row, under a Gaussian blur that repeats the border. */
CfMatrix cf_blurred(const CfImage *image, float sigma);

/* An unsharp mask: adds `amount` times what a blur of `sigma` would take away. */
void cf_sharpen(CfImage *image, float sigma, float amount);
