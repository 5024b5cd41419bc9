#include "cloud-init/config/cloud_config.h"

#include "cloud-init/config/modules.h"
#include "cloud-init/config/scalar.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/yaml/source.h"

/* In the order of Debian's /etc/cloud/cloud.cfg. runcmd stands where its script is run. */
static cc_module *const modules[] = {
	cc_bootcmd,  cc_write_files, cc_hostname,
	cc_ca_certs, cc_groups,      cc_users,
	cc_timezone, cc_packages,    cc_write_files_deferred,
	cc_runcmd,
};

static const char *const native_keys[] = {
	"bootcmd", "write_files", "hostname", "fqdn",           "ca_certs",   "ca-certs", "groups",
	"users",   "timezone",    "packages", "package_update", "apt_update", "runcmd",   NULL,
};

/* cloud-init's, and no slip for one of ours, however near they are. */
static const char *const lookalike_keys[] = { "user", "apt", NULL };

/* cloud-init's, but they ask for nothing while they are false. */
static const char *const switch_keys[] = {
	"package_upgrade",
	"apt_upgrade",
	"package_reboot_if_required",
	"apt_reboot_if_required",
	"preserve_hostname",
	"prefer_fqdn_over_hostname",
	"manage_etc_hosts",
	NULL,
};

static bool is_among(const char *key, const char *const *keys)
{
	while (*keys && !str_eq(key, *keys))
		keys++;
	return *keys;
}

static int check_keys(struct cc_plan *plan, const struct node *config, struct err *err)
{
	if (config->kind != NODE_MAP)
		return node_check_map(config, native_keys, err);
	for (size_t i = 0; i < config->len; i++) {
		const struct node *value = &config->items[i];
		bool is_switch = is_among(value->key, switch_keys);

		if (is_among(value->key, native_keys) || (is_switch && cc_is_off(value)))
			continue;
		if (is_switch || is_among(value->key, lookalike_keys))
			cc_leave(plan, NULL, value);
		else if (cc_leave_unknown(plan, NULL, value, native_keys, err) < 0)
			return -1;
	}
	return 0;
}

/* cloud-init ignores a file whose header is not first, or which has a stray --- at either end. */
static void copy_document(const char *line, const struct node *config, struct buf *out)
{
	bool started = false;

	if (!str_after(line, CC_HEADER))
		buf_puts(out, CC_HEADER "\n");
	for (size_t number = 1; *line; number++) {
		bool marker = str_after(line, "---") && strchr(" \t\n", line[3]);
		size_t len = strcspn(line, "\n") + 1;

		if (marker && number > config->line)
			return;
		if (!marker || !started || number == config->line)
			buf_append(out, line, len);
		started |= marker;
		line += len;
	}
}

int cc_read_cloud_config(struct cc_plan *plan, const char *name, const struct buf *data,
			 struct err *err)
{
	AUTO(buf_free) struct buf text = { 0 };
	AUTO(buf_free) struct buf content = { 0 };
	struct doc *doc = &plan->out->config;
	struct node cause = { .file = name };

	if (doc_parse(name, data->data, data->len, doc, err) < 0 ||
	    check_keys(plan, doc->root, err) < 0)
		return -1;
	/* Even if cloud-init is to do the work: it reports a bad value late, or not at all. */
	for (size_t i = 0; i < ARRAY_LEN(modules); i++)
		if (modules[i](plan, doc->root, err) < 0)
			return -1;
	if (!plan->foreign_key)
		return 0;
	if (source_decode(name, data->data, data->len, &text, err) < 0)
		return -1;
	copy_document(buf_str(&text), doc->root, &content);
	cause.line = plan->foreign_line;
	cause.key = plan->foreign_key;
	cc_delegate(plan, &cause, &content);
	return 0;
}
