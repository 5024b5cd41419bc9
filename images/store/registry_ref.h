/* An image in a container registry, written docker://HOST/NAME[:TAG][@sha256:DIGEST]. */
#pragma once

#include <stdbool.h>

#include "common/base/err.h"

#define REGISTRY_REF_START "docker://"
#define REGISTRY_REF_MAX 512

/* Whether text is meant as one. */
bool registry_ref_is(const char *text);

/* It must name its host, so that no default registry is asked. */
int registry_ref_check(const char *ref, struct err *err);

/* The name of the image once it has been fetched. The caller frees it. */
char *registry_ref_image_name(const char *ref);

/* The reference with this SHA-256 in place of its tag. The caller frees it. */
char *registry_ref_pin(const char *ref, const char *sha256);
