/* Builds images from recipes, each step in a VM of its own. Progress goes to standard error. */
#pragma once

#include "common/net/rule.h"
#include "images/recipe/recipe_chain.h"
#include "images/store/image.h"
#include "vmrun/state/store/places.h"

struct build_options {
	const struct places *places;
	bool kvm;

	/*
	 * For a launch: checked first, so that no time goes into an image that the task cannot use.
	 */
	uint64_t task_disk_bytes;
	const struct net_rules *task_rules;
};

/*
 * Finds an image, and first builds whatever it lacks. The blueprint's base is a shipped recipe, or
 * the name or id of an image that was built or imported, or a registry's reference. The extras,
 * which end with NULL, go on top in their order.
 */
int build_image_layers(const struct build_options *options, const struct recipe_chain *blueprint,
		       const struct recipe *const *extras, struct image *out, struct err *err);

/* Appends the names that a blueprint's base can have. A built shipped recipe is listed twice. */
int build_list_bases(const char *data_dir, struct strv *names, struct err *err);
