#include "images/guest/system/sysinit.h"

#include <string.h>
#include <sys/mount.h>

#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/text/say.h"
#include "images/guest/system/conf.h"
#include "images/guest/system/modprobe.h"
#include "images/guest/system/sysctl.h"
#include "images/guest/system/tmpfiles.h"

#define BINFMT_DIR "/proc/sys/fs/binfmt_misc"

static void load_listed_modules(void)
{
	AUTO(strv_free) struct strv names = { 0 };
	struct err err;

	conf_read_folders("", "modules-load.d", &names);
	for (size_t i = 0; i < names.len; i++)
		if (modprobe_load(names.items[i], &err) < 0)
			say("warning: %s", err.text);
}

static int mount_binfmt(struct err *err)
{
	if (modprobe_load("binfmt_misc", err) < 0)
		return -1;
	if (mount("binfmt_misc", BINFMT_DIR, "binfmt_misc", MS_NOSUID | MS_NODEV | MS_NOEXEC,
		  NULL) < 0)
		return err_sys(err, "cannot mount " BINFMT_DIR);
	return 0;
}

/* Such as qemu-user's, for other architectures. With none, the boot does not load the module. */
static void register_binary_formats(void)
{
	AUTO(strv_free) struct strv rules = { 0 };
	struct err err;

	conf_read_folders("", "binfmt.d", &rules);
	if (rules.len > 0 && mount_binfmt(&err) < 0) {
		say("warning: %s", err.text);
		return;
	}
	for (size_t i = 0; i < rules.len; i++)
		if (file_write(BINFMT_DIR "/register", rules.items[i], strlen(rules.items[i]), 0,
			       &err) < 0)
			say("warning: %s", err.text);
}

void sysinit_run(void)
{
	struct err err;

	if (modprobe_stand_in(&err) < 0)
		say("warning: %s", err.text);
	/* Before the settings, since a module brings its own. */
	load_listed_modules();
	sysctl_apply("");
	register_binary_formats();
	tmpfiles_create("");
}
