#include "cloud-init/config/cloud_config.h"

#include "cloud-init/config/modules.h"
#include "cloud-init/config/scalar.h"
#include "common/base/alloc.h"
#include "common/base/str.h"

/* In the order of Debian's /etc/cloud/cloud.cfg. runcmd stands where its script is run. */
static cc_module *const modules[] = {
	cc_bootcmd,  cc_write_files, cc_hostname,
	cc_ca_certs, cc_groups,      cc_users,
	cc_timezone, cc_packages,    cc_write_files_deferred,
	cc_runcmd,
};

static const char *const native_keys[] = {
	"bootcmd",         "write_files", "hostname", "fqdn",     "ca_certs",       "ca-certs",
	"groups",          "users",       "timezone", "packages", "package_update", "apt_update",
	"package_upgrade", "apt_upgrade", "runcmd",   NULL,
};

/* A guest never reboots, always grows to fill its disk, and has no console for a last word. */
static const char *const needless_keys[] = {
	"package_reboot_if_required",
	"apt_reboot_if_required",
	"growpart",
	"resize_rootfs",
	"final_message",
	NULL,
};

/* Keys of the real cloud-init that look like typos of the keys above, but are not. */
static const char *const lookalike_keys[] = { "user", NULL };

/*
 * Keys of the real cloud-init that ask for nothing while they are false or empty, as templates
 * leave them. Not every key is so: a bare `ntp:` installs a daemon.
 */
static const char *const optional_keys[] = {
	"apt",
	"chpasswd",
	"locale",
	"manage_etc_hosts",
	"mounts",
	"password",
	"prefer_fqdn_over_hostname",
	"preserve_hostname",
	"snap",
	"ssh_authorized_keys",
	"ssh_import_id",
	"swap",
	NULL,
};

static int check_keys(struct cc_plan *plan, const struct node *config, struct err *err)
{
	if (config->kind != NODE_MAP)
		return node_check_map(config, native_keys, err);
	for (size_t i = 0; i < config->len; i++) {
		const struct node *value = &config->items[i];
		bool is_optional = cc_is_among(value->key, optional_keys);

		if (cc_is_among(value->key, native_keys) ||
		    cc_is_among(value->key, needless_keys) || (is_optional && cc_is_empty(value)))
			continue;
		if (is_optional || cc_is_among(value->key, lookalike_keys))
			cc_mark_delegated(plan, NULL, value);
		else if (cc_handle_unknown_key(plan, NULL, value, native_keys, err) < 0)
			return -1;
	}
	return 0;
}

void cc_copy_document(const char *line, const struct node *config, struct buf *out)
{
	bool started = false;

	if (!str_after(line, CC_HEADER))
		buf_puts(out, CC_HEADER "\n");
	for (size_t number = 1; *line; number++) {
		bool marker = str_after(line, "---") && strchr(" \t\r\n", line[3]);
		size_t len = strcspn(line, "\n");

		if (marker && number > config->line)
			return;
		if (!marker || !started || number == config->line)
			buf_printf(out, "%.*s\n", (int)len, line);
		started |= marker;
		line += len + (line[len] == '\n');
	}
}

int cc_read_cloud_config(struct cc_plan *plan, const char *name, const struct buf *data,
			 struct err *err)
{
	struct doc *doc = &plan->out->config;

	if (doc_parse(name, data->data, data->len, doc, err) < 0 ||
	    check_keys(plan, doc->root, err) < 0)
		return -1;
	/* Even if cloud-init is to do the work: it reports a bad value late, or not at all. */
	for (size_t i = 0; i < ARRAY_LEN(modules); i++)
		if (modules[i](plan, doc->root, err) < 0)
			return -1;
	return 0;
}
