/* packages, package_update and package_upgrade. Where it can be, the work is cached in a layer. */
#include <time.h>

#include "cloud-init/config/modules.h"
#include "cloud-init/config/scalar.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/yaml/hints.h"

/* With these, apt takes an architecture, a version, a release or a wildcard after the name. */
#define PACKAGE_MARKS "+-._:=~/*"

#define APT_UPDATE "apt-get --quiet update\n"
#define APT_GET                                                                                    \
	"DEBIAN_FRONTEND=noninteractive apt-get --quiet --yes "                                    \
	"--option=Dpkg::Options::=--force-confold"

static int read_pair(const struct node *pair, const char **name, const char **version,
		     struct err *err)
{
	if (pair->len < 1 || pair->len > 2) {
		err_format(err, 0, "a list of %zu items stands for one package", pair->len);
		return cc_refuse(pair, "Write a name, or [name, version].", err);
	}
	if (cc_string(&pair->items[0], name, err) < 0)
		return -1;
	if (pair->len == 1 || cc_is_off(&pair->items[1]))
		return 0;
	return cc_printed(&pair->items[1], version, err);
}

static int read_package(const struct node *node, struct strv *packages, struct err *err)
{
	AUTO_FREE char *package = NULL;
	const char *name = "";
	const char *version = "";

	if (node->kind == NODE_LIST ? read_pair(node, &name, &version, err) < 0
				    : cc_string(node, &name, err) < 0)
		return -1;
	package = xasprintf("%s%s%s", name, *version ? "=" : "", version);
	if (!*package || !cc_is_word(package, PACKAGE_MARKS)) {
		err_format(err, 0, "'%s' is not a package's name", hint_excerpt(package).text);
		return cc_refuse(node, "Give each package an item of its own.", err);
	}
	strv_push_owned(packages, take_ptr(&package));
	return 0;
}

static void add_apt_script(struct cc_plan *plan, const struct node *node, bool upgrade,
			   const struct strv *packages)
{
	AUTO(buf_free) struct buf script = { 0 };

	buf_puts(&script, "#!/bin/sh -e\n" APT_UPDATE);
	if (upgrade)
		buf_puts(&script, APT_GET " dist-upgrade\n");
	if (packages->len > 0) {
		buf_puts(&script, APT_GET " install");
		for (size_t i = 0; i < packages->len; i++) {
			buf_puts(&script, " ");
			cc_append_quoted(&script, packages->items[i]);
		}
		buf_puts(&script, "\n");
	}
	cc_begin_step(plan, "script", node, false);
	cc_field_content(plan, &script);
}

/* A layer is found by its command, so the week in this one makes a new layer each week. */
static char *upgrade_command(void)
{
	time_t now = time(NULL);
	char week[sizeof("2000-W01")];
	struct tm date;

	strftime(week, sizeof(week), "%G-W%V", gmtime_r(&now, &date));
	return xasprintf("# package_upgrade, for %s\n"
			 "apt-get --quiet --error-on=any update\n" APT_GET
			 " --option=Dpkg::Options::=--force-unsafe-io dist-upgrade\n"
			 "apt-get clean\n",
			 week);
}

/* Nothing can be delegated to cloud-init unless the layer brings it. */
static void keep_only_cloud_init(struct strv *packages)
{
	bool listed = strv_contains(packages, "cloud-init");

	strv_free(packages);
	if (listed)
		strv_push(packages, "cloud-init");
}

int cc_packages(struct cc_plan *plan, const struct node *config, struct err *err)
{
	const struct node *section = node_get(config, "packages");
	const struct node *apt = node_get(config, "apt");
	struct strv *packages = &plan->out->packages;
	const struct node *update_node;
	const struct node *upgrade_node;
	bool update = false;
	bool upgrade = false;
	size_t count;
	const struct node *items = cc_items(section, &count);

	if (cc_get_either(config, "package_update", "apt_update", &update_node, err) < 0 ||
	    cc_flag(update_node, &update, err) < 0 ||
	    cc_get_either(config, "package_upgrade", "apt_upgrade", &upgrade_node, err) < 0 ||
	    cc_flag(upgrade_node, &upgrade, err) < 0)
		return -1;
	for (size_t i = 0; i < count; i++) {
		/* Later versions of cloud-init take a map from package managers to lists. */
		if (node_get(&items[i], "apt") || node_get(&items[i], "snap"))
			cc_mark_delegated(plan, "packages", &items[i].items[0]);
		else if (!cc_is_absent(&items[i]) && read_package(&items[i], packages, err) < 0)
			return -1;
	}
	if (packages->len == 0 && !upgrade) {
		if (update)
			add_apt_script(plan, update_node, false, packages);
	} else if (plan->changes_apt_sources || node_get(apt, "sources") ||
		   node_get(apt, "sources_list")) {
		/* A layer is built before any step runs, so it would miss the new sources. */
		add_apt_script(plan, packages->len > 0 ? section : upgrade_node, upgrade, packages);
		keep_only_cloud_init(packages);
	} else {
		plan->packages_in_layer = packages->len == count;
		if (upgrade)
			strv_push_owned(&plan->out->upgrade, upgrade_command());
	}
	return 0;
}
