/* The steps that set up the machine as a whole: its name, its time zone and its certificates. */
#include <sys/stat.h>

#include "cloud-init/steps/steps.h"
#include "cloud-init/steps/tool.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

#define ZONES_DIR "/usr/share/zoneinfo"
#define LOCAL_ZONE "/etc/localtime"

#define CA_LOCAL_DIR "/usr/local/share/ca-certificates"
#define CA_LIST "/etc/ca-certificates.conf"

int step_hostname(const struct target *target, const struct msg *step, struct err *err)
{
	AUTO_FREE char *etc_dir = target_path(target, "/etc");
	AUTO_FREE char *file = target_path(target, "/etc/hostname");
	const char *name;

	if (target->check_is_guest(err) < 0 || step_text(step, "name", &name, err) < 0)
		return -1;
	if (sethostname(name, strlen(name)) < 0)
		return err_sys(err, "cannot set the host name");
	if (target->record_hostname(etc_dir, name, msg_get(step, "fqdn"), err) < 0)
		return -1;
	/* As cloud-init does. The image may have taken another mode from the host that built it. */
	return chmod(file, 0644) < 0 ? err_sys(err, "cannot set the mode of %s", file) : 0;
}

static bool is_file(const struct target *target, const char *path)
{
	AUTO_FREE char *full = target_path(target, path);
	struct stat st;

	return stat(full, &st) == 0 && S_ISREG(st.st_mode);
}

static int unknown_zone(const struct target *target, const char *zone, struct err *err)
{
	err_format(err, 0, "the image has no time zone '%s'", zone);
	if (!is_file(target, ZONES_DIR "/UTC"))
		return err_hint(err, "Add `packages: [tzdata]` to the file.");
	return err_hint(err, "Give a name from " ZONES_DIR ", such as Europe/Paris.");
}

/* As in cloud-init, /etc/localtime stays a regular file if it is one, or else becomes a symlink. */
static int set_local_zone(const struct target *target, const char *source, struct err *err)
{
	AUTO_FREE char *local = target_path(target, LOCAL_ZONE);
	AUTO(buf_free) struct buf rules = { 0 };
	struct stat st;

	if (lstat(local, &st) == 0 && S_ISREG(st.st_mode)) {
		if (target_read(target, source, &rules, err) < 0)
			return -1;
		return target_write(target, &(struct target_file){ .path = LOCAL_ZONE }, &rules,
				    err);
	}
	unlink(local);
	return symlink(source, local) < 0 ? err_sys(err, "cannot create " LOCAL_ZONE) : 0;
}

int step_timezone(const struct target *target, const struct msg *step, struct err *err)
{
	AUTO_FREE char *source = NULL;
	AUTO_FREE char *line = NULL;
	const char *zone;

	if (step_text(step, "zone", &zone, err) < 0)
		return -1;
	source = xasprintf(ZONES_DIR "/%s", zone);
	if (!is_file(target, source))
		return unknown_zone(target, zone, err);
	line = xasprintf("%s\n", zone);
	if (target_write_text(target, "/etc/timezone", 0644, line, err) < 0)
		return -1;
	return set_local_zone(target, source, err);
}

/* A ! before a line of the list switches that certificate off. */
static int remove_default_certificates(const struct target *target, struct err *err)
{
	/* Without this, the package's next upgrade would switch its new certificates on. */
	const struct tool debconf = {
		.argv = ARGV("debconf-set-selections"),
		.input = "ca-certificates ca-certificates/trust_new_crts select no\n",
	};
	AUTO(strv_free) struct strv lines = { 0 };
	AUTO(buf_free) struct buf list = { 0 };

	if (target_read(target, CA_LIST, &list, err) < 0)
		return -1;
	strv_split(&lines, buf_str(&list), list.len, '\n');
	buf_truncate(&list, 0);
	for (size_t i = 0; i < lines.len; i++)
		buf_printf(&list, "%s%s\n", strchr("#!", *lines.items[i]) ? "" : "!",
			   lines.items[i]);
	if (target_write_text(target, CA_LIST, 0644, buf_str(&list), err) < 0)
		return -1;
	return tool_run(target, &debconf, err) < 0 && err->code != ENOENT ? -1 : 0;
}

static int add_certificates(const struct target *target, const struct strv *certificates,
			    struct err *err)
{
	for (size_t i = 0; i < certificates->len; i++) {
		AUTO_FREE char *path = xasprintf(CA_LOCAL_DIR "/cloud-init-ca-cert-%zu.crt", i + 1);

		if (target_write_text(target, path, 0644, certificates->items[i], err) < 0)
			return -1;
	}
	return 0;
}

int step_ca_certs(const struct target *target, const struct msg *step, struct err *err)
{
	AUTO(strv_free) struct strv certificates = { 0 };

	if (!is_file(target, CA_LIST)) {
		err_format(err, 0, "the image has no " CA_LIST);
		return err_hint(err, "Add `packages: [ca-certificates]` to the file.");
	}
	msg_get_list(step, "cert", &certificates);
	if ((step_flag(step, "remove_defaults") && remove_default_certificates(target, err) < 0) ||
	    add_certificates(target, &certificates, err) < 0)
		return -1;
	return tool_call(target, ARGV("update-ca-certificates"), err);
}
