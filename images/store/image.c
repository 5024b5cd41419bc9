/* Finds images, and has vmrun-image build those that are missing. Trusts the user's own store. */
#include "images/store/image.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "images/store/layout.h"
#include "images/store/manifest.h"
#include "images/store/tool.h"

int image_open(const char *data_dir, const char *id, struct image *out, struct err *err)
{
	AUTO_FREE char *dir = xasprintf("%s/" LAYOUT_IMAGES "/%s", data_dir, id);
	struct manifest manifest;

	if (id[0] == '\0' || id[0] == '.' || strchr(id, '/'))
		return err_set(err, "'%s' is not an image's id", id);
	if (access(dir, F_OK) < 0)
		return err_sys(err, "cannot find the image %s", dir);
	if (manifest_read(dir, &manifest, err) < 0) {
		err_prepend(err, "cannot use the image %s", id);
		return err_hint(err, "Remove %s, and new tasks will get a new one.", dir);
	}
	*out = (struct image){
		.id = xstrdup(id),
		.kernel = xasprintf("%s/" LAYOUT_KERNEL, dir),
		.initramfs = xasprintf("%s/" LAYOUT_INITRAMFS, dir),
		.root = xasprintf("%s/" LAYOUT_ROOT, dir),
		.root_bytes = manifest.root_bytes,
	};
	return 0;
}

int image_find(const char *data_dir, const char *name, struct image *out, struct err *err)
{
	AUTO_FREE char *images = xasprintf("%s/" LAYOUT_IMAGES, data_dir);
	AUTO(strv_free) struct strv ids = { 0 };
	AUTO_FREE char *prefix = NULL;
	struct recipe recipe;

	if (recipe_load(name, &recipe, err) < 0 || dir_list(images, &ids, err) < 0)
		return -1;
	prefix = layout_id_prefix(&recipe);
	for (size_t i = 0; i < ids.len; i++)
		if (str_after(ids.items[i], prefix))
			return image_open(data_dir, ids.items[i], out, err) < 0 ? -1 : 1;
	return 0;
}

static int run_builder(const char *data_dir, const char *name, struct err *err)
{
	AUTO_FREE char *program = program_libexec("vmrun-image", err);
	const struct spawn spawn = {
		.argv = ARGV(program, data_dir, name),
		.fds = { SPAWN_NULL },
		.fd_count = 1,
	};

	return program && tool_run(spawn, err) == 0 ? 0 : -1;
}

int image_ensure(const char *data_dir, const char *name, struct image *out, struct err *err)
{
	int found = image_find(data_dir, name, out, err);

	if (found == 0) {
		if (run_builder(data_dir, name, err) < 0)
			return err_wrap(err, "cannot build the %s image", name);
		found = image_find(data_dir, name, out, err);
	}
	if (found == 0)
		return err_set(err, "the %s image's recipe changed during its build; try again",
			       name);
	return found < 0 ? -1 : 0;
}

void image_free(struct image *image)
{
	free(image->id);
	free(image->kernel);
	free(image->initramfs);
	free(image->root);
	*image = (struct image){ 0 };
}
