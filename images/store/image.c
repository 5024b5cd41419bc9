/* Finds images, and has vmrun-image build the default one. Trusts the user's own store. */
#include "images/store/image.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "images/store/helper.h"
#include "images/store/layout.h"
#include "images/store/manifest.h"
#include "images/store/names.h"

#define HOLD_TIMEOUT_MS (60 * 1000)

static int lock_shared(const char *dir, struct err *err)
{
	AUTO_FD int fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	/* The process that held the lock may have removed the image. */
	if (fd < 0 || fd_lock(fd, LOCK_SH, HOLD_TIMEOUT_MS) < 0 || access(dir, F_OK) < 0)
		return err_sys(err, "cannot find the image %s", dir);
	/* The folder's time says when the image was last used. */
	futimens(fd, NULL);
	return take_fd(&fd);
}

/* Fills image from the ancestors of id, and then from id itself. */
static int load_with_ancestors(const char *data_dir, const char *id, struct image *image,
			       struct err *err)
{
	AUTO_FREE char *dir = layout_path(data_dir, id);
	AUTO(manifest_free) struct manifest manifest = { 0 };

	if (manifest_read(dir, &manifest, err) < 0 || manifest_check(dir, &manifest, err) < 0) {
		err_prepend(err, "cannot use the image %s", id);
		err->code = 0;
		return err_hint(err, "Remove %s, and new tasks will get a new one.", dir);
	}
	if (manifest.parent && ++image->depth > IMAGE_LAYERS_MAX)
		return err_set(err, "the image %s has more than %d layers", image->id,
			       IMAGE_LAYERS_MAX);
	if (manifest.parent && load_with_ancestors(data_dir, manifest.parent, image, err) < 0)
		return -1;
	if (manifest.kind == IMAGE_BASE) {
		image->kernel = xasprintf("%s/" LAYOUT_KERNEL, dir);
		image->initramfs = xasprintf("%s/" LAYOUT_INITRAMFS, dir);
		image->kernel_root = xasprintf("%s/" LAYOUT_ROOT, dir);
	}
	if (manifest.kind == IMAGE_BASE || manifest.kind == IMAGE_IMPORTED) {
		free(image->root);
		image->root = xasprintf("%s/" LAYOUT_ROOT, dir);
	}
	if (manifest.kind == IMAGE_LAYER)
		strv_push_owned(&image->layers, xasprintf("%s/" LAYOUT_LAYER, dir));
	if (manifest.kind == IMAGE_NIX_CLOSURE) {
		free(image->nix_closure);
		image->nix_closure = xasprintf("%s/" LAYOUT_NIX_CLOSURE, dir);
	}
	image->root_bytes = manifest.disk_bytes;
	strv_free(&image->env);
	strv_extend(&image->env, strv_array(&manifest.env));
	if (manifest.container.is_root)
		services_free(&image->services);
	strv_extend(&image->hooks, strv_array(&manifest.container.hooks));
	strv_extend(&image->ignored, strv_array(&manifest.container.ignored));
	services_set_all(&image->services, &manifest.services);
	return 0;
}

int image_open(const char *data_dir, const char *id, struct image *out, struct err *err)
{
	AUTO_FREE char *dir = layout_path(data_dir, id);
	struct image image = { 0 };

	if (!layout_is_id(id))
		return err_set(err, "'%s' is not an image's id", id);
	image.hold = lock_shared(dir, err);
	if (image.hold < 0)
		return -1;
	image.id = xstrdup(id);
	if (load_with_ancestors(data_dir, id, &image, err) < 0) {
		image_free(&image);
		return -1;
	}
	*out = image;
	return 0;
}

static int open_if_there(const char *data_dir, const char *id, struct image *out, struct err *err)
{
	if (image_open(data_dir, id, out, err) == 0)
		return 1;
	return err->code == ENOENT ? 0 : -1;
}

int image_find_prefix(const char *data_dir, const char *prefix, struct image *out, struct err *err)
{
	AUTO(strv_free) struct strv ids = { 0 };

	if (layout_list(data_dir, &ids, err) < 0)
		return -1;
	for (size_t i = 0; i < ids.len; i++)
		if (str_after(ids.items[i], prefix))
			return open_if_there(data_dir, ids.items[i], out, err);
	return 0;
}

int image_find(const char *data_dir, const char *name, struct image *out, struct err *err)
{
	AUTO_FREE char *prefix = NULL;
	struct base_recipe recipe;

	if (!str_eq(name, IMAGE_DEFAULT)) {
		AUTO_FREE char *id = names_get(data_dir, name);

		return id ? open_if_there(data_dir, id, out, err) : 0;
	}
	if (base_recipe_load(&recipe, err) < 0)
		return -1;
	prefix = layout_id_prefix(&recipe);
	return image_find_prefix(data_dir, prefix, out, err);
}

static int run_builder(const char *data_dir, struct err *err)
{
	AUTO_FREE char *program = program_libexec("vmrun-image", err);
	const struct spawn spawn = {
		.argv = ARGV(program, data_dir),
		.fds = { SPAWN_NULL },
		.fd_count = 1,
	};

	return program && helper_run(spawn, err) == 0 ? 0 : -1;
}

int image_ensure_default(const char *data_dir, struct image *out, struct err *err)
{
	int found = image_find(data_dir, IMAGE_DEFAULT, out, err);

	if (found == 0) {
		if (run_builder(data_dir, err) < 0)
			return err_wrap(err, "cannot build the default image");
		found = image_find(data_dir, IMAGE_DEFAULT, out, err);
	}
	if (found == 0)
		return err_set(err,
			       "the default image's recipe changed during its build; try again");
	return found < 0 ? -1 : 0;
}

const char *image_top(const struct image *image, const char **format)
{
	*format = image->layers.len > 0 ? "qcow2" : "raw";
	return image->layers.len > 0 ? image->layers.items[image->layers.len - 1] : image->root;
}

void image_free(struct image *image)
{
	if (image->id)
		close(image->hold);
	free(image->id);
	free(image->kernel);
	free(image->initramfs);
	free(image->kernel_root);
	free(image->root);
	free(image->nix_closure);
	strv_free(&image->layers);
	strv_free(&image->env);
	services_free(&image->services);
	strv_free(&image->hooks);
	strv_free(&image->ignored);
	*image = (struct image){ 0 };
}
