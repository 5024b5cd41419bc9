#include "images/store/base.h"

#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "common/text/units.h"
#include "common/wire/guest.h"
#include "images/store/image.h"

/* Raise this when vmrun-image changes what it builds from the same recipe. */
#define BUILDER_REVISION 1

#define SCRIPT_MAX MIB

static const char *const default_scripts[] = { "debian-root.sh", "debian-customize.sh", NULL };
static const char *const default_modules[] = {
	"virtio_mmio", "virtio_blk", "vmw_vsock_virtio_transport", "virtiofs", NULL,
};

static int describe(const struct base_recipe *recipe, struct buf *text, struct err *err)
{
	buf_printf(text, "builder %d\nsuite %s\nuser %s %d %d\n", BUILDER_REVISION, recipe->suite,
		   GUEST_USER, GUEST_UID, GUEST_GID);
	for (const char *const *module = recipe->modules; *module; module++)
		buf_printf(text, "module %s/%s\n", GUEST_MODULES_DIR, *module);
	for (const char *const *script = recipe->scripts; *script; script++) {
		AUTO_FREE char *path = program_libexec(*script, err);

		buf_printf(text, "script %s\n", *script);
		if (!path || file_read(path, SCRIPT_MAX, text, err) < 0)
			return -1;
	}
	return 0;
}

int base_recipe_load(struct base_recipe *out, struct err *err)
{
	AUTO(buf_free) struct buf text = { 0 };

	*out = (struct base_recipe){
		.name = IMAGE_DEFAULT,
		.suite = "trixie",
		.scripts = default_scripts,
		.modules = default_modules,
	};
	if (describe(out, &text, err) < 0)
		return -1;
	digest_hex(text.data, text.len, out->hash, DIGEST_HEX_LEN);
	return 0;
}
