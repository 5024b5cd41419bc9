#include "vmrun/cli/commands/image_import.h"

#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/program.h"
#include "images/recipe/recipe.h"
#include "images/store/image.h"

static int check_name(const char *name, struct err *err)
{
	AUTO_FREE char *shipped = NULL;

	if (recipe_check_name(name, err) < 0)
		return -1;
	shipped = recipe_find_shipped(name);
	if (!shipped && !str_eq(name, IMAGE_DEFAULT))
		return 0;
	err_set(err, "'%s' is the name of an image that comes with vmrun", name);
	return err_hint(err, "Choose another, such as my-%s.", name);
}

int image_import(const struct invocation *call, bool kvm, struct err *err)
{
	const char *name = call->operands.items[1];
	const char *file = call->operands.items[2];
	AUTO_FREE char *program = NULL;

	if (check_name(name, err) < 0)
		return COMMAND_MISUSED;
	program = program_libexec("vmrun-import", err);
	if (!program)
		return -1;
	execv(program,
	      (char *const *)ARGV(program, call->places.data, name, file, kvm ? "kvm" : "tcg"));
	return err_sys(err, "cannot start %s", program);
}
