/* Grey pictures as matrices of floats. */
#pragma once

#include "core/image/image.h"
#include "core/linalg/matrix.h"

/* A grey image's pixels, 0 to 255, under a Gaussian blur that repeats the border. */
CfMatrix cf_plane_blurred(const CfImage *grey, float sigma);
