/* hostname, timezone and ca_certs. */
#include <limits.h>

#include "cloud-init/config/modules.h"
#include "cloud-init/config/scalar.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/yaml/hints.h"

#define FQDN_MAX 253

static int read_host(const struct node *node, const char **name, struct err *err)
{
	if (cc_string(node, name, err) < 0)
		return -1;
	if (cc_is_word(*name, "-_.") && strlen(*name) <= FQDN_MAX)
		return 0;
	err_format(err, 0, "'%s' is not a host's name", hint_excerpt(*name).text);
	return cc_refuse(node, "Use letters, digits, '-' and '.'.", err);
}

int cc_hostname(struct cc_plan *plan, const struct node *config, struct err *err)
{
	const struct node *host_node = node_get(config, "hostname");
	const struct node *fqdn_node = node_get(config, "fqdn");
	AUTO_FREE char *name = NULL;
	const char *host = "";
	const char *fqdn = "";

	if (read_host(host_node, &host, err) < 0 || read_host(fqdn_node, &fqdn, err) < 0)
		return -1;
	if (!*host && !*fqdn)
		return 0;
	if (*host && *fqdn) {
		name = xstrdup(host);
	} else {
		fqdn = *fqdn ? fqdn : host;
		name = xstrndup(fqdn, strcspn(fqdn, "."));
	}
	if (strlen(name) > HOST_NAME_MAX) {
		err_format(err, 0, "longer than %d characters", HOST_NAME_MAX);
		return cc_refuse(*host ? host_node : fqdn_node, "Give a shorter name.", err);
	}
	cc_begin_step(plan, "hostname", *host ? host_node : fqdn_node, true);
	cc_field(plan, "name", name);
	cc_field(plan, "fqdn", !cc_is_absent(fqdn_node) || strchr(fqdn, '.') ? fqdn : NULL);
	return 0;
}

int cc_timezone(struct cc_plan *plan, const struct node *config, struct err *err)
{
	const struct node *node = node_get(config, "timezone");
	const char *zone = "";

	if (cc_string(node, &zone, err) < 0)
		return -1;
	if (!cc_is_word(zone, "/_+-")) {
		err_format(err, 0, "'%s' is not a time zone's name", hint_excerpt(zone).text);
		return cc_refuse(node, "Give one such as UTC or America/New_York.", err);
	}
	if (*zone) {
		cc_begin_step(plan, "timezone", node, false);
		cc_field(plan, "zone", zone);
	}
	return 0;
}

int cc_ca_certs(struct cc_plan *plan, const struct node *config, struct err *err)
{
	const char *const *keys = ARGV("trusted", "remove_defaults", "remove-defaults");
	const struct node *section;
	const struct node *removal;
	const struct node *certs;
	bool remove_defaults = false;
	size_t count;

	if (cc_get_either(config, "ca_certs", "ca-certs", &section, err) < 0 ||
	    cc_check_map(plan, section, keys, err) < 0 ||
	    cc_get_either(section, "remove_defaults", "remove-defaults", &removal, err) < 0 ||
	    cc_truthy(removal, &remove_defaults, err) < 0)
		return -1;
	certs = cc_items(node_get(section, "trusted"), &count);
	if (count == 0 && !remove_defaults)
		return 0;
	cc_begin_step(plan, "ca_certs", section, false);
	cc_field_flag(plan, "remove_defaults", remove_defaults);
	for (size_t i = 0; i < count; i++) {
		const char *pem = NULL;

		if (cc_string(&certs[i], &pem, err) < 0)
			return -1;
		cc_field(plan, "cert", pem);
	}
	return 0;
}
