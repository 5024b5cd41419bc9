/* The steps that set up the machine as a whole: its name, its time zone and whom it trusts. */
#include <sys/stat.h>

#include "cloud-init/steps/steps.h"
#include "cloud-init/steps/tool.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "images/guest/system/etc.h"
#include "images/guest/system/guard.h"

#define ZONES_DIR "/usr/share/zoneinfo"
#define LOCAL_ZONE "/etc/localtime"

#define CA_LOCAL_DIR "/usr/local/share/ca-certificates"
#define CA_LIST "/etc/ca-certificates.conf"

int step_hostname(const struct site *site, const struct msg *step, struct err *err)
{
	AUTO_FREE char *etc_dir = site_path(site, "/etc");
	AUTO_FREE char *file = site_path(site, "/etc/hostname");
	const char *name;

	if (guard_check(err) < 0 || step_text(step, "name", &name, err) < 0)
		return -1;
	if (sethostname(name, strlen(name)) < 0)
		return err_sys(err, "cannot set the host name");
	if (etc_set_hostname(etc_dir, name, msg_get(step, "fqdn"), err) < 0)
		return -1;
	/* As cloud-init does. The image may have taken another mode from the host that built it. */
	return chmod(file, 0644) < 0 ? err_sys(err, "cannot set the mode of %s", file) : 0;
}

static bool is_file(const struct site *site, const char *path)
{
	AUTO_FREE char *full = site_path(site, path);
	struct stat st;

	return stat(full, &st) == 0 && S_ISREG(st.st_mode);
}

static int unknown_zone(const struct site *site, const char *zone, struct err *err)
{
	err_format(err, 0, "the image has no time zone '%s'", zone);
	if (!is_file(site, ZONES_DIR "/UTC"))
		return err_hint(err, "Add `packages: [tzdata]` to the file.");
	return err_hint(err, "Give a name from " ZONES_DIR ", such as Europe/Paris.");
}

/* A copy stays a copy. Anything else becomes a link. */
static int set_local_zone(const struct site *site, const char *source, struct err *err)
{
	AUTO_FREE char *local = site_path(site, LOCAL_ZONE);
	AUTO(buf_free) struct buf rules = { 0 };
	struct stat st;

	if (lstat(local, &st) == 0 && S_ISREG(st.st_mode)) {
		if (site_read(site, source, &rules, err) < 0)
			return -1;
		return site_write(site, &(struct site_file){ .path = LOCAL_ZONE }, &rules, err);
	}
	unlink(local);
	return symlink(source, local) < 0 ? err_sys(err, "cannot create " LOCAL_ZONE) : 0;
}

int step_timezone(const struct site *site, const struct msg *step, struct err *err)
{
	AUTO_FREE char *source = NULL;
	AUTO_FREE char *line = NULL;
	const char *zone;

	if (step_text(step, "zone", &zone, err) < 0)
		return -1;
	source = xasprintf(ZONES_DIR "/%s", zone);
	if (!is_file(site, source))
		return unknown_zone(site, zone, err);
	line = xasprintf("%s\n", zone);
	if (site_write_text(site, "/etc/timezone", 0644, line, err) < 0)
		return -1;
	return set_local_zone(site, source, err);
}

/* A ! before a line of the list switches that certificate off. */
static int remove_default_certificates(const struct site *site, struct err *err)
{
	/* Or the package's next upgrade would bring new ones. */
	const struct tool debconf = {
		.argv = ARGV("debconf-set-selections"),
		.input = "ca-certificates ca-certificates/trust_new_crts select no\n",
	};
	AUTO(strv_free) struct strv lines = { 0 };
	AUTO(buf_free) struct buf list = { 0 };

	if (site_read(site, CA_LIST, &list, err) < 0)
		return -1;
	strv_split(&lines, buf_str(&list), list.len, '\n');
	buf_truncate(&list, 0);
	for (size_t i = 0; i < lines.len; i++)
		buf_printf(&list, "%s%s\n", strchr("#!", *lines.items[i]) ? "" : "!",
			   lines.items[i]);
	if (site_write_text(site, CA_LIST, 0644, buf_str(&list), err) < 0)
		return -1;
	return tool_run(site, &debconf, err) < 0 && err->code != ENOENT ? -1 : 0;
}

static int add_certificates(const struct site *site, const struct strv *certificates,
			    struct err *err)
{
	for (size_t i = 0; i < certificates->len; i++) {
		AUTO_FREE char *path = xasprintf(CA_LOCAL_DIR "/cloud-init-ca-cert-%zu.crt", i + 1);

		if (site_write_text(site, path, 0644, certificates->items[i], err) < 0)
			return -1;
	}
	return 0;
}

int step_ca_certs(const struct site *site, const struct msg *step, struct err *err)
{
	AUTO(strv_free) struct strv certificates = { 0 };

	if (!is_file(site, CA_LIST)) {
		err_format(err, 0, "the image has no " CA_LIST);
		return err_hint(err, "Add `packages: [ca-certificates]` to the file.");
	}
	msg_get_list(step, "cert", &certificates);
	if ((step_flag(step, "remove_defaults") && remove_default_certificates(site, err) < 0) ||
	    add_certificates(site, &certificates, err) < 0)
		return -1;
	return tool_call(site, ARGV("update-ca-certificates"), err);
}
