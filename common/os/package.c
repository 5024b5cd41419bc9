#include "common/os/package.h"

#include <string.h>

#include "common/base/alloc.h"
#include "common/base/buf.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/base/strv.h"
#include "common/os/file.h"

/*
 * The package manager is told by a file of its own, not by its program: each distribution also
 * packages the others' managers, for building their root file systems.
 */
static const struct {
	const char *mark; /* exists where it manages the system */
	const char *command;
} managers[PACKAGE_UNKNOWN] = {
	[PACKAGE_APT] = { "/var/lib/dpkg/info/apt.list", "apt-get install" },
	[PACKAGE_PACMAN] = { "/var/lib/pacman/local", "pacman -S --needed" },
	[PACKAGE_DNF] = { "/etc/dnf/dnf.conf", "dnf install" },
};

/* In the order of the managers. Any other package has the same name everywhere. */
static const char *const names[][PACKAGE_UNKNOWN] = {
	{ "libguestfs0", "libguestfs", "libguestfs" },
	{ "libvirt-daemon-driver-qemu", "libvirt", "libvirt-daemon-driver-qemu" },
	{ "mount", "util-linux", "util-linux" },
	{ "qemu-system-x86", "qemu-system-x86", "qemu-system-x86-core" },
	{ "qemu-utils", "qemu-img", "qemu-img" },
	{ "uidmap", "shadow", "shadow-utils" },
	{ "xz-utils", "xz", "xz" },
};

static const char *translate(enum package_manager manager, const char *package)
{
	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		if (str_eq(package, names[i][PACKAGE_APT]))
			return names[i][manager];
	return package;
}

int package_hint_for(enum package_manager manager, const char *packages, struct err *err)
{
	AUTO(strv_free) struct strv wanted = { 0 };
	AUTO(buf_free) struct buf words = { 0 };

	if (manager == PACKAGE_UNKNOWN)
		return err_hint(err, "Install what Debian packages as: %s", packages);
	strv_split(&wanted, packages, strlen(packages), ' ');
	for (size_t i = 0; i < wanted.len; i++)
		buf_printf(&words, " %s", translate(manager, wanted.items[i]));
	return err_hint(err, "Install with: sudo %s%s", managers[manager].command, buf_str(&words));
}

int package_hint(const char *packages, struct err *err)
{
	enum package_manager manager = PACKAGE_APT;

	while (manager < PACKAGE_UNKNOWN && !file_exists(managers[manager].mark))
		manager++;
	return package_hint_for(manager, packages, err);
}
