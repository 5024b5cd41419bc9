/* Building an image: one at a time, in a folder that becomes the image by a single rename. */
#pragma once

#include "common/base/err.h"

/* Builds the named image unless it exists, or another build makes it while this one waits. */
int build_image(const char *data_dir, const char *name, struct err *err);
