/* Runs vmrun-disk, so that no other program has to load libguestfs. */
#include "images/store/extract.h"

#include "common/base/cleanup.h"
#include "common/os/package.h"
#include "common/os/program.h"
#include "images/store/helper.h"

/* How the dynamic loader ends when a library is missing. */
#define STATUS_CANNOT_LOAD 127

int extract_home(const struct image *image, const char *overlay, bool kvm, const char *scratch_dir,
		 int out, struct err *err)
{
	AUTO_FREE char *program = program_libexec("vmrun-disk", err);
	AUTO(strv_free) struct strv argv = { 0 };
	struct spawn spawn = { .fds = { SPAWN_NULL, out }, .fd_count = 2 };
	int status;

	if (!program)
		return -1;
	strv_extend(&argv, ARGV(program, image->kernel, image->kernel_root, overlay, scratch_dir,
				kvm ? "kvm" : "tcg", image->root));
	strv_extend(&argv, strv_array(&image->layers));
	spawn.argv = strv_array(&argv);
	status = helper_run(spawn, err);
	if (status == STATUS_CANNOT_LOAD)
		return package_hint("libguestfs0 supermin", err);
	return status == 0 ? 0 : -1;
}
