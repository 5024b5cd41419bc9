#include "images/recipe/variables.h"

#include <string.h>

#include "common/base/alloc.h"

void variables_set(struct strv *env, const char *spec)
{
	size_t len = strcspn(spec, "=");

	for (size_t i = 0; i < env->len; i++) {
		if (strcspn(env->items[i], "=") == len && memcmp(env->items[i], spec, len) == 0) {
			str_replace(&env->items[i], spec);
			return;
		}
	}
	strv_push(env, spec);
}
