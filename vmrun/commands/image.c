#include "images/store/image.h"

#include <stdio.h>

#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "vmrun/commands/commands.h"

static int run(const struct invocation *call, struct err *err)
{
	const struct strv *words = &call->operands;
	AUTO(image_free) struct image image = { 0 };

	if (!str_eq(words->items[0], "build")) {
		err_set(err, "'image' cannot '%s'", words->items[0]);
		err_hint(err, "Usage: vmrun image %s", call->command->operands);
		return COMMAND_MISUSED;
	}
	if (image_ensure(call->places.data, words->items[1] ?: IMAGE_DEFAULT, &image, err) < 0)
		return -1;
	puts(image.id);
	return 0;
}

const struct command image_command = {
	.name = "image",
	.operands = "build [NAME]",
	.summary = "Build an image, unless it is built already",
	.details =
		"Prints its id. NAME is 'default': Debian with git, sudo and curl, which\n"
		"'vmrun run' also builds on first use. Packages come from your own apt sources.\n",
	.min_operands = 1,
	.max_operands = 2,
	.run = run,
};
