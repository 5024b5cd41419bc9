/* Building an image: one at a time, in a folder that becomes the image by a single rename. */
#pragma once

#include "common/base/err.h"

/* Builds the default image, unless it exists or another process builds it meanwhile. */
int build_default_image(const char *data_dir, struct err *err);
