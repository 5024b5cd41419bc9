/* debugfs reads only what this host built: the image's root, and the appliance itself. */
#include "images/disk/appliance.h"

#include <string.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/os/package.h"
#include "common/os/program.h"
#include "common/os/spawn.h"

#define MODULES_DIR WORKSPACE "/modules"

static char *find_inputs(const char *search_path, struct err *err)
{
	AUTO(strv_free) struct strv dirs = { 0 };

	strv_split(&dirs, search_path, strlen(search_path), ':');
	for (size_t i = 0; i < dirs.len; i++) {
		AUTO_FREE char *inputs = xasprintf("%s/supermin.d", dirs.items[i]);

		if (file_exists(inputs))
			return take_ptr(&inputs);
	}
	err_set(err, "libguestfs has no supermin.d in %s", search_path);
	package_hint("libguestfs0 supermin", err);
	return NULL;
}

static int run_debugfs(const char *const *args, struct err *err)
{
	AUTO_FREE char *program = program_find("debugfs", "e2fsprogs", err);
	AUTO(strv_free) struct strv argv = { 0 };

	if (!program)
		return -1;
	strv_push(&argv, program);
	strv_extend(&argv, args);
	return spawn_check(&(struct spawn){ .argv = strv_array(&argv) }, NULL, err);
}

/* Returns the kernel's version, which names the folder that now exists in MODULES_DIR. */
static char *copy_modules(struct err *err)
{
	AUTO(strv_free) struct strv versions = { 0 };
	const char *request = "rdump /lib/modules " WORKSPACE;
	const char *root = WORKSPACE_ROOT;

	if (run_debugfs(ARGV("-R", request, root), err) < 0 ||
	    dir_list(MODULES_DIR, &versions, err) < 0)
		return NULL;
	if (versions.len != 1) {
		err_set(err, "the image has modules for %zu kernels, not one", versions.len);
		return NULL;
	}
	return xstrdup(versions.items[0]);
}

static int run_supermin(const char *inputs, const char *version, struct err *err)
{
	AUTO_FREE char *program = program_find("supermin", "supermin", err);
	AUTO_FREE char *set_version = xasprintf("SUPERMIN_KERNEL_VERSION=%s", version);
	AUTO_FREE char *set_modules = xasprintf("SUPERMIN_MODULES=" MODULES_DIR "/%s", version);
	const char *set_kernel = "SUPERMIN_KERNEL=" WORKSPACE_KERNEL;
	const char *output = APPLIANCE_DIR;
	const struct spawn spawn = {
		.argv = ARGV(program, "--build", "--format", "ext2", "-o", output, inputs),
		.env = ARGV(set_kernel, set_version, set_modules),
	};

	/* supermin 5.2 copies the mode of /lib/modules, wherever the modules come from. */
	if (!program || workspace_ensure_lib_modules(err) < 0)
		return -1;
	return spawn_check(&spawn, NULL, err);
}

/*
 * In a user namespace root's files belong to nobody, and so do supermin's copies. A set-uid mount
 * would then give up the rights that it needs.
 */
static int clear_set_uid(struct err *err)
{
	const char *root = APPLIANCE_DIR "/root";

	if (run_debugfs(ARGV("-w", "-R", "set_inode_field /bin/mount mode 0100755", root), err) < 0)
		return -1;
	return run_debugfs(ARGV("-w", "-R", "set_inode_field /bin/umount mode 0100755", root), err);
}

int appliance_build(const char *search_path, struct err *err)
{
	AUTO_FREE char *inputs = find_inputs(search_path, err);
	AUTO_FREE char *version = inputs ? copy_modules(err) : NULL;

	if (!version || run_supermin(inputs, version, err) < 0 || clear_set_uid(err) < 0)
		return err_wrap(err, "cannot build libguestfs's appliance");
	/* The mark by which libguestfs knows an appliance that is ready to boot. */
	return file_write(APPLIANCE_DIR "/README.fixed", "", 0, 0600, err);
}
