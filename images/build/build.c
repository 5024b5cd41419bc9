#include "images/build/build.h"

#include <sys/file.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/text/say.h"
#include "images/build/initramfs.h"
#include "images/build/kernel.h"
#include "images/build/rootfs.h"
#include "images/store/image.h"
#include "images/store/layout.h"

/* Long enough for the build ahead of us to reach its own limit. */
#define LOCK_TIMEOUT_MS (ROOTFS_TIMEOUT_MS + 5 * 60 * 1000)

static int lock_store(const char *images, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/" LAYOUT_LOCK, images);
	int lock = file_lock(path, LOCK_EX, 0, err);

	if (lock >= 0 || err->code != EWOULDBLOCK)
		return lock;
	say("waiting for another vmrun to finish building an image");
	return file_lock(path, LOCK_EX, LOCK_TIMEOUT_MS, err);
}

static int make_boot_files(const char *dir, const struct base_recipe *recipe, struct err *err)
{
	AUTO_FREE char *vmlinuz = xasprintf("%s/" ROOTFS_VMLINUZ, dir);
	AUTO_FREE char *modules = xasprintf("%s/" ROOTFS_MODULES, dir);
	AUTO_FREE char *kernel = xasprintf("%s/" LAYOUT_KERNEL, dir);
	AUTO_FREE char *initramfs = xasprintf("%s/" LAYOUT_INITRAMFS, dir);

	if (kernel_extract(vmlinuz, kernel, err) < 0 ||
	    initramfs_write(modules, recipe->modules, initramfs, err) < 0 ||
	    dir_remove(vmlinuz, err) < 0)
		return -1;
	return dir_remove(modules, err);
}

static int build_in(const char *data_dir, const char *dir, const struct base_recipe *recipe,
		    int lock, struct err *err)
{
	AUTO(sources_free) struct sources sources = { 0 };
	AUTO(progress_end) struct progress progress = { 0 };

	if (rootfs_check_host(err) < 0 || sources_from_host(recipe->suite, &sources, err) < 0 ||
	    dir_make(dir, 0700, err) < 0)
		return -1;
	say("building the %s image; this happens once, and takes a minute or so", recipe->name);
	if (rootfs_build(dir, recipe, &sources, lock, &progress, err) < 0)
		return -1;
	progress_step(&progress, "saving the image");
	if (make_boot_files(dir, recipe, err) < 0)
		return -1;
	return layout_publish_base(data_dir, dir, recipe, err);
}

int build_default_image(const char *data_dir, struct err *err)
{
	AUTO_FREE char *images = xasprintf("%s/" LAYOUT_IMAGES, data_dir);
	AUTO_FREE char *own = layout_own_suffix();
	AUTO_FREE char *dir = xasprintf("%s/" LAYOUT_BUILDING "%s", images, own);
	AUTO(image_free) struct image existing = { 0 };
	AUTO_FD int lock = -1;
	struct base_recipe recipe;
	struct err ignored;
	int found;

	if (base_recipe_load(&recipe, err) < 0 || dir_make(images, 0700, err) < 0)
		return -1;
	lock = lock_store(images, err);
	if (lock < 0 || dir_remove(dir, err) < 0)
		return -1;
	found = image_find(data_dir, recipe.name, &existing, err);
	if (found != 0)
		return found < 0 ? -1 : 0;
	if (build_in(data_dir, dir, &recipe, lock, err) < 0) {
		dir_remove(dir, &ignored);
		return -1;
	}
	say("the %s image is ready", recipe.name);
	return 0;
}
