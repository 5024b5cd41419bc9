/* What an image is made from, and the hash that names it. */
#pragma once

#include "common/base/err.h"

#define RECIPE_HASH_LEN 64

struct recipe {
	const char *name;
	const char *suite;              /* of Debian */
	const char *const *scripts;     /* in libexec. The first is run, and uses the others */
	const char *const *modules;     /* that the initramfs must provide */
	char hash[RECIPE_HASH_LEN + 1]; /* SHA-256, in hex, of the above and the scripts' text */
};

int recipe_load(const char *name, struct recipe *out, struct err *err);
