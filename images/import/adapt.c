#include "images/import/adapt.h"

#include <elf.h>

#include "common/base/alloc.h"
#include "common/base/strv.h"
#include "images/guest/layout.h"
#include "images/import/accounts.h"
#include "images/import/limits.h"
#include "images/import/requirements.h"

#define DEFAULT_ROOT_DIR "/.vmrun-default"
#define MODULES_DIR "/lib/modules"
#define SUDO_RULES_PATH "/etc/sudoers.d/" GUEST_USER
/* The guest has no name server to ask for its own full name. */
#define SUDO_RULES "Defaults !fqdn\n" GUEST_USER " ALL=(ALL:ALL) NOPASSWD: ALL\n"

static const struct {
	const char *path;
	int mode;
} folders[] = {
	{ "/dev", 0755 },     { "/proc", 0555 },     { "/sys", 0555 },
	{ "/run", 0755 },     { "/tmp", 01777 },     { "/root", 0700 },
	{ "/usr/bin", 0755 }, { "/var/tmp", 01777 }, { "/etc/sudoers.d", 0750 },
	{ SHARES_DIR, 0755 }, { GUEST_HOME, 0755 },  { MODULES_DIR, 0755 },
	{ "/var/lib", 0755 },
};

static bool has_file(void *guestfs, const char *path)
{
	return guestfs_is_file_opts(guestfs, path, GUESTFS_IS_FILE_OPTS_FOLLOWSYMLINKS, 1, -1) > 0;
}

static bool has_folder(guestfs_h *guestfs, const char *path)
{
	return guestfs_is_dir_opts(guestfs, path, GUESTFS_IS_DIR_OPTS_FOLLOWSYMLINKS, 1, -1) > 0;
}

static int check_machine(guestfs_h *guestfs, const char *program, struct err *err)
{
	size_t len;
	AUTO_FREE char *head = guestfs_pread(guestfs, program, sizeof(Elf64_Ehdr), 0, &len);

	if (!head)
		return session_fail(guestfs, "cannot read its programs", err);
	return requirements_check_machine(head, len, err);
}

int adapt_check(guestfs_h *guestfs, struct err *err)
{
	AUTO_FREE char *git = requirements_check(has_file, guestfs, err);
	AUTO_FREE char *version = NULL;

	if (!git || check_machine(guestfs, REQUIRED_SHELL, err) < 0 ||
	    check_machine(guestfs, git, err) < 0)
		return -1;
	/* libguestfs mounts its devices there, and git needs /dev/null. */
	if (!has_folder(guestfs, "/dev") && guestfs_mkdir(guestfs, "/dev") < 0)
		return session_fail(guestfs, "cannot add /dev", err);
	version = guestfs_command(guestfs, (char *const *)ARGV(git, "--version"));
	if (!version)
		return session_fail(guestfs, "its git does not run", err);
	if (guestfs_exists(guestfs, GUEST_REPO) > 0) {
		err_set(err, "it has a " GUEST_REPO ", which is where a task's clone goes");
		return err_hint(err, "Move that elsewhere in the image.");
	}
	return requirements_check_git_version(version, err);
}

static int add_folders(guestfs_h *guestfs, struct err *err)
{
	for (size_t i = 0; i < ARRAY_LEN(folders); i++) {
		const char *path = folders[i].path;

		if (!has_folder(guestfs, path) &&
		    (guestfs_mkdir_p(guestfs, path) < 0 ||
		     guestfs_chmod(guestfs, folders[i].mode, path) < 0))
			return session_fail(guestfs, "cannot add the folders that a task needs",
					    err);
	}
	/* An archive made from a private folder would shut every user out. */
	if (guestfs_chown(guestfs, 0, 0, "/") < 0 || guestfs_chmod(guestfs, 0755, "/") < 0)
		return session_fail(guestfs, "cannot open / to all users", err);
	return 0;
}

/* The guest program writes these at each boot. */
static int remove_boot_time_files(guestfs_h *guestfs, struct err *err)
{
	for (const char *const *path = ARGV("/etc/hosts", "/etc/hostname", REMOTE_HELPER_LINK);
	     *path; path++)
		if (guestfs_is_symlink(guestfs, *path) > 0 && guestfs_rm(guestfs, *path) < 0)
			return session_fail(guestfs, "cannot remove a symlink", err);
	return 0;
}

static int read_table(guestfs_h *guestfs, const char *path, struct buf *out, struct err *err)
{
	AUTO_FREE char *text = NULL;
	size_t len;

	if (!has_file(guestfs, path))
		return 0;
	text = guestfs_pread(guestfs, path, IMPORT_TEXT_MAX + 1, 0, &len);
	if (!text)
		return session_fail(guestfs, "cannot read its users", err);
	if (len > IMPORT_TEXT_MAX)
		return err_set(err, "its %s is larger than %s", path,
			       units_size(IMPORT_TEXT_MAX).text);
	buf_append(out, text, len);
	return 0;
}

static int add_user(guestfs_h *guestfs, struct err *err)
{
	AUTO(buf_free) struct buf old_users = { 0 };
	AUTO(buf_free) struct buf old_groups = { 0 };
	AUTO(buf_free) struct buf users = { 0 };
	AUTO(buf_free) struct buf groups = { 0 };

	if (read_table(guestfs, "/etc/passwd", &old_users, err) < 0 ||
	    read_table(guestfs, "/etc/group", &old_groups, err) < 0)
		return -1;
	accounts_edit_passwd(&users, &old_users,
			     has_file(guestfs, "/bin/bash") ? "/bin/bash" : REQUIRED_SHELL);
	accounts_edit_group(&groups, &old_groups);
	/* The rule is there even without sudo, for a recipe that installs it. */
	if (guestfs_write(guestfs, "/etc/passwd", users.data, users.len) < 0 ||
	    guestfs_write(guestfs, "/etc/group", groups.data, groups.len) < 0 ||
	    guestfs_chown(guestfs, GUEST_UID, GUEST_GID, GUEST_HOME) < 0 ||
	    guestfs_write(guestfs, SUDO_RULES_PATH, SUDO_RULES, strlen(SUDO_RULES)) < 0 ||
	    guestfs_chmod(guestfs, 0440, SUDO_RULES_PATH) < 0)
		return session_fail(guestfs, "cannot add the user " GUEST_USER, err);
	return 0;
}

static int add_modules(guestfs_h *guestfs, const char *default_device, struct err *err)
{
	/* cp runs outside the new root, where an absolute symlink would lead astray. */
	AUTO_FREE char *target = guestfs_realpath(guestfs, MODULES_DIR);

	if (!target || guestfs_mkdir(guestfs, DEFAULT_ROOT_DIR) < 0 ||
	    guestfs_mount_ro(guestfs, default_device, DEFAULT_ROOT_DIR) < 0 ||
	    guestfs_cp_a(guestfs, DEFAULT_ROOT_DIR MODULES_DIR "/.", target) < 0 ||
	    guestfs_umount(guestfs, DEFAULT_ROOT_DIR) < 0 ||
	    guestfs_rmdir(guestfs, DEFAULT_ROOT_DIR) < 0)
		return session_fail(guestfs, "cannot add the kernel's modules", err);
	return 0;
}

int adapt_root(guestfs_h *guestfs, const char *default_device, struct err *err)
{
	if (add_folders(guestfs, err) < 0 || remove_boot_time_files(guestfs, err) < 0 ||
	    add_user(guestfs, err) < 0)
		return -1;
	return add_modules(guestfs, default_device, err);
}
