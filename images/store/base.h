/* What the default image is made from, and the hash that names it. */
#pragma once

#include "common/base/err.h"
#include "common/digest/digest.h"

struct base_recipe {
	const char *name;
	const char *suite;             /* of Debian */
	const char *const *scripts;    /* in libexec. The first is run, and uses the others */
	const char *const *modules;    /* that the initramfs must provide */
	char hash[DIGEST_HEX_LEN + 1]; /* SHA-256, in hex, of the above and the scripts' text */
};

int base_recipe_load(struct base_recipe *out, struct err *err);
