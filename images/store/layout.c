#include "images/store/layout.h"

#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "images/store/manifest.h"

#define ID_HASH_LEN 12

char *layout_id_prefix(const struct recipe *recipe)
{
	return xasprintf("%s-%.*s-", recipe->name, ID_HASH_LEN, recipe->hash);
}

static int seal(const char *dir, const char *name, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);

	if (chmod(path, 0444) < 0)
		return err_sys(err, "cannot make %s read-only", path);
	return file_sync(path, err);
}

int layout_publish(const char *dir, const struct recipe *recipe, struct err *err)
{
	AUTO_FREE char *prefix = layout_id_prefix(recipe);
	AUTO_FREE char *parent = xstrdup(dir);
	AUTO_FREE char *target = NULL;
	uint64_t build;

	if (getrandom(&build, sizeof(build), 0) != sizeof(build))
		return err_sys(err, "cannot choose an id");
	target = xasprintf("%s/%s%016" PRIx64, dirname(parent), prefix, build);

	if (manifest_write(dir, recipe, err) < 0 || seal(dir, LAYOUT_MANIFEST, err) < 0 ||
	    seal(dir, LAYOUT_KERNEL, err) < 0 || seal(dir, LAYOUT_INITRAMFS, err) < 0 ||
	    seal(dir, LAYOUT_ROOT, err) < 0 || file_sync(dir, err) < 0)
		return -1;
	if (rename(dir, target) < 0)
		return err_sys(err, "cannot create %s", target);
	return file_sync_parent(target, err);
}
