/* groups: names, and maps from names to members, alone or in a list. */
#include "cloud-init/config/accounts.h"
#include "cloud-init/config/modules.h"
#include "cloud-init/config/scalar.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

static int read_map(const struct node *map, struct cc_accounts *groups, struct err *err)
{
	AUTO_FREE const struct node **values = cc_sort_by_key(map, err);

	if (!values)
		return -1;
	for (size_t i = 0; i < map->len; i++) {
		struct cc_account *group = cc_account(groups, values[i]->key, map, err);

		if (!group || cc_read_names(values[i], &group->members, err) < 0)
			return -1;
	}
	return 0;
}

static int read_item(const struct node *item, struct cc_accounts *groups, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };

	if (item->kind == NODE_MAP)
		return read_map(item, groups, err);
	if (cc_read_names(item, &names, err) < 0)
		return -1;
	for (size_t i = 0; i < names.len; i++)
		if (!cc_account(groups, names.items[i], item, err))
			return -1;
	return 0;
}

static void add_group(struct cc_plan *plan, struct cc_account *group)
{
	struct strv *members = &group->members;

	cc_begin_step(plan, "group", group->node, false);
	cc_field(plan, "name", group->name);
	strv_sort(members);
	for (size_t i = 0; i < members->len; i++)
		if (i == 0 || !str_eq(members->items[i], members->items[i - 1]))
			cc_field(plan, "member", members->items[i]);
}

int cc_groups(struct cc_plan *plan, const struct node *config, struct err *err)
{
	AUTO(cc_accounts_free) struct cc_accounts groups = { 0 };
	size_t count;
	const struct node *items = cc_items(node_get(config, "groups"), &count);

	for (size_t i = 0; i < count; i++)
		if (read_item(&items[i], &groups, err) < 0)
			return -1;
	for (size_t i = 0; i < groups.len; i++)
		add_group(plan, &groups.items[i]);
	return 0;
}
