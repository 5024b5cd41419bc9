#include "images/store/manifest.h"

#include <sys/stat.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/record/record.h"
#include "images/store/layout.h"

static int measure_file(const char *dir, const char *name, uint64_t *bytes, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);
	struct stat st;

	if (stat(path, &st) < 0)
		return err_sys(err, "cannot find its %s", name);
	*bytes = st.st_size;
	return 0;
}

static int measure(const char *dir, struct manifest *out, struct err *err)
{
	if (measure_file(dir, LAYOUT_KERNEL, &out->kernel_bytes, err) < 0 ||
	    measure_file(dir, LAYOUT_INITRAMFS, &out->initramfs_bytes, err) < 0)
		return -1;
	return measure_file(dir, LAYOUT_ROOT, &out->root_bytes, err);
}

static json_t *sizes_to_json(const struct manifest *manifest)
{
	return json_pack("{sI sI sI}", LAYOUT_KERNEL, (json_int_t)manifest->kernel_bytes,
			 LAYOUT_INITRAMFS, (json_int_t)manifest->initramfs_bytes, LAYOUT_ROOT,
			 (json_int_t)manifest->root_bytes);
}

int manifest_write(const char *dir, const struct recipe *recipe, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/" LAYOUT_MANIFEST, dir);
	json_auto_t *json = NULL;
	struct manifest manifest;

	if (measure(dir, &manifest, err) < 0)
		return -1;
	json = json_pack("{ss ss sI so}", "name", recipe->name, "recipe", recipe->hash, "built",
			 (json_int_t)time(NULL), "bytes", sizes_to_json(&manifest));
	return record_write(path, MANIFEST_FORMAT, json, err);
}

int manifest_read(const char *dir, struct manifest *out, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/" LAYOUT_MANIFEST, dir);
	json_auto_t *json = record_read(path, MANIFEST_FORMAT, err);
	json_auto_t *sizes = NULL;

	if (!json || measure(dir, out, err) < 0)
		return -1;
	sizes = sizes_to_json(out);
	if (!json_equal(sizes, json_object_get(json, "bytes")))
		return err_set(err, "its files have changed since it was built");
	return 0;
}
