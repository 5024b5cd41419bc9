#include "common/sandbox/namespace.h"

#include <sched.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/sandbox/mount_tree.h"

/* Id 0 would regain its capabilities at every exec, and libvirt would take it for the real root. */
#define NOBODY_ID 65534
#define APPARMOR_PROFILE "/etc/apparmor.d/vmrun"

static int write_setting(const char *path, const char *value, struct err *err)
{
	return file_write(path, value, strlen(value), 0, err);
}

static int map_id(const char *path, unsigned outside, struct err *err)
{
	AUTO_FREE char *map = xasprintf("%u %u 1", outside == 0 ? NOBODY_ID : outside, outside);

	return write_setting(path, map, err);
}

static bool setting_is(const char *path, char value)
{
	AUTO(buf_free) struct buf text = { 0 };
	struct err ignored;

	return file_read(path, sizeof("2147483647\n"), &text, &ignored) == 0 &&
	       buf_str(&text)[0] == value;
}

static int explain_apparmor(struct err *err)
{
	err_add_line(err, "AppArmor allows them only to a program that has a profile.");
	if (!file_exists(APPARMOR_PROFILE))
		err_add_line(
			err,
			"The .deb installs one. Without it, copy vmrun's (packaging/apparmor, or "
			"PREFIX/share/vmrun/apparmor) to " APPARMOR_PROFILE ".");
	return err_hint(err, "See that " APPARMOR_PROFILE " names the real path of this vmrun, and "
			     "load it: sudo apparmor_parser --replace " APPARMOR_PROFILE);
}

static int explain_refusal(struct err *err)
{
	if (err->code == ENOSPC)
		return err_hint(err, "raise the limit: sudo sysctl user.max_user_namespaces=16384 "
				     "(and see the other user.max_*_namespaces)");
	if (err->code != EPERM && err->code != EACCES)
		return -1;
	if (setting_is("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", '1'))
		return explain_apparmor(err);
	if (setting_is("/proc/sys/kernel/unprivileged_userns_clone", '0'))
		return err_hint(err, "allow them: sudo sysctl kernel.unprivileged_userns_clone=1");
	return err_hint(err, "a container, chroot or security policy forbids user namespaces here: "
			     "allow them, or run vmrun outside it");
}

int namespace_enter(int flags, struct err *err)
{
	uid_t uid = geteuid();
	gid_t gid = getegid();

	if (unshare(CLONE_NEWUSER | flags) < 0) {
		err_sys(err, "cannot create a user namespace");
		return explain_refusal(err);
	}
	/* AppArmor lets the namespace be made but withholds its capabilities, which shows here. */
	if (write_setting("/proc/self/setgroups", "deny", err) < 0 ||
	    map_id("/proc/self/uid_map", uid, err) < 0 ||
	    map_id("/proc/self/gid_map", gid, err) < 0) {
		err_wrap(err, "cannot set up a user namespace");
		return explain_refusal(err);
	}
	return 0;
}

int namespace_bind(const char *source, const char *target, bool writable, struct err *err)
{
	AUTO_FD int tree = mount_tree_copy(source, writable, err);

	return tree < 0 ? -1 : mount_tree_attach(tree, target, err);
}
