/* Hands the whole file to the image's own cloud-init, and runs its stages as systemd would. */
#include <limits.h>

#include "cloud-init/steps/steps.h"
#include "cloud-init/steps/tool.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/wire/guest.h"
#include "common/wire/userdata.h"

#define PROGRAM "/usr/bin/cloud-init"
#define SEED_DIR "/var/lib/cloud/seed/nocloud"
#define LAST_HOSTNAME "/var/lib/cloud/data/set-hostname"

/* Of the files in this folder, the last by name wins. */
#define DEFAULTS_PATH "/etc/cloud/cloud.cfg.d/zz-vmrun.cfg"

#define SEED_ONLY                                                                                  \
	"datasource_list: [NoCloud]\n"                                                             \
	"datasource: {NoCloud: {fs_label: null, seedfrom: null}}\n"                                \
	"network: {config: disabled}\n"

/*
 * The user's file overrides these settings. The lists are in Debian's order, less the modules that
 * work on disks, boot loaders, consoles, network devices, a cloud's own services or the power
 * switch.
 */
static const char defaults[] = SEED_ONLY
	"locale: false\n"
	"apt: {preserve_sources_list: true}\n"
	"system_info:\n"
	"  default_user: {name: " GUEST_USER ", groups: [], sudo: null}\n"
	"cloud_init_modules: [seed_random, bootcmd, write_files, mounts, set_hostname,\n"
	"  update_hostname, update_etc_hosts, ca_certs, rsyslog, users_groups, ssh]\n"
	"cloud_config_modules: [snap, ssh_import_id, keyboard, locale, set_passwords,\n"
	"  apt_pipelining, apt_configure, ntp, timezone, runcmd, byobu]\n"
	"cloud_final_modules: [package_update_upgrade_install, landscape, lxd,\n"
	"  write_files_deferred, puppet, chef, mcollective, salt_minion, scripts_vendor,\n"
	"  scripts_per_once, scripts_per_boot, scripts_per_instance, scripts_user, phone_home]\n";

/* These override the user's file. The last two are for work that a layer has done already. */
#define OVERRIDES SEED_ONLY "package_reboot_if_required: false\n"
#define NO_PACKAGES "packages: []\n"
#define NO_UPGRADE "package_upgrade: false\napt_upgrade: false\n"

static const struct {
	const char *name;
	const char *argv[4];
} stages[] = {
	{ "cloud-init's local stage", { PROGRAM, "init", "--local" } },
	{ "cloud-init's init stage", { PROGRAM, "init" } },
	{ "cloud-init's config stage", { PROGRAM, "modules", "--mode=config" } },
	{ "cloud-init's final stage", { PROGRAM, "modules", "--mode=final" } },
};

static int write_seed(const struct target *target, const struct msg *step, const char *hostname,
		      struct err *err)
{
	const struct target_file user_data = { .path = SEED_DIR "/user-data", .mode = 0600 };
	AUTO_FREE char *meta_data =
		xasprintf("instance-id: " STEPS_INSTANCE_ID "\nlocal-hostname: '%s'\n", hostname);
	AUTO(buf_free) struct buf content = { 0 };

	if (step_content(step, &content, err) < 0 ||
	    target_write(target, &user_data, &content, err) < 0 ||
	    target_write_text(target, SEED_DIR "/meta-data", 0600, meta_data, err) < 0)
		return -1;
	return target_write_text(target, DEFAULTS_PATH, 0644, defaults, err);
}

static int run_stages(const struct target *target, const char *overrides, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/cloud.cfg", target->run_dir);
	AUTO_FREE char *variable = xasprintf("CLOUD_CFG=%s", path);

	if (target_write_text(target, path, 0644, overrides, err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_LEN(stages); i++) {
		const struct tool stage = { .argv = stages[i].argv,
					    .name = stages[i].name,
					    .variable = variable };

		if (tool_run(target, &stage, err) < 0 ||
		    target->reload_certificates(target, err) < 0)
			return -1;
	}
	return 0;
}

int step_delegate(const struct target *target, const struct msg *step, struct err *err)
{
	AUTO_FREE char *program = target_path(target, PROGRAM);
	AUTO_FREE char *overrides = xasprintf(
		OVERRIDES "%s%s", step_flag(step, "packages_installed") ? NO_PACKAGES : "",
		step_flag(step, "upgraded") ? NO_UPGRADE : "");
	char hostname[HOST_NAME_MAX + 1] = "";

	if (access(program, X_OK) < 0) {
		err_format(err, 0, USERDATA_LACKS_CLOUD_INIT, msg_get(step, "key") ?: "this");
		return err_hint(err, USERDATA_ADD_CLOUD_INIT);
	}
	if (target->check_is_guest(err) < 0)
		return -1;
	/* Each boot resets the host name, so cloud-init must forget that it has set one. */
	unlink(LAST_HOSTNAME);
	gethostname(hostname, sizeof(hostname));
	if (write_seed(target, step, hostname, err) < 0 || run_stages(target, overrides, err) < 0)
		return -1;
	/* With no name server, only /etc/hosts can resolve the name that it chose. */
	gethostname(hostname, sizeof(hostname));
	return target->record_hostname("/etc", hostname, NULL, err);
}
