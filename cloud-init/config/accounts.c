#include "cloud-init/config/accounts.h"

#include <ctype.h>

#include "cloud-init/config/scalar.h"
#include "cloud-init/config/userdata.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/yaml/hints.h"

#define ACCOUNT_NAME_MAX 32 /* useradd's */

static int check_name(const char *name, const struct node *node, struct err *err)
{
	bool valid = *name && !strchr("-+~", *name) && strlen(name) <= ACCOUNT_NAME_MAX;

	for (const char *c = name; valid && *c; c++)
		valid = (!isascii(*c) || isgraph(*c)) && !strchr(":,/", *c);
	if (valid)
		return 0;
	if (hint_check_colon(name, err) < 0)
		return node_blame(node, err);
	err_format(err, 0, "'%s' cannot name a user or a group", hint_excerpt(name).text);
	err_add_line(err, "Use up to %d letters, digits, '_' and '-'.", ACCOUNT_NAME_MAX);
	return node_blame(node, err);
}

struct cc_account *cc_account(struct cc_accounts *accounts, const char *name,
			      const struct node *node, struct err *err)
{
	for (size_t i = 0; i < accounts->len; i++)
		if (str_eq(accounts->items[i].name, name))
			return &accounts->items[i];
	if (check_name(name, node, err) < 0)
		return NULL;
	if (accounts->len == USERDATA_ACCOUNTS_MAX) {
		err_format(err, 0, "more than %d of them", USERDATA_ACCOUNTS_MAX);
		cc_refuse(node, "Make them in an image's recipe.", err);
		return NULL;
	}
	accounts->items =
		xreallocarray(accounts->items, accounts->len + 1, sizeof(*accounts->items));
	accounts->items[accounts->len] = (struct cc_account){ .name = xstrdup(name), .node = node };
	return &accounts->items[accounts->len++];
}

void cc_accounts_free(struct cc_accounts *accounts)
{
	for (size_t i = 0; i < accounts->len; i++) {
		free(accounts->items[i].name);
		strv_free(&accounts->items[i].members);
	}
	free(accounts->items);
}

static int split_names(const struct node *node, struct strv *names, struct err *err)
{
	AUTO(strv_free) struct strv pieces = { 0 };
	const char *text = "";

	if (cc_string(node, &text, err) < 0)
		return -1;
	strv_split(&pieces, text, strlen(text), ',');
	for (size_t i = 0; i < pieces.len; i++) {
		AUTO_FREE char *name = cc_trim(pieces.items[i]);

		if (!*name)
			continue;
		if (check_name(name, node, err) < 0)
			return -1;
		strv_push(names, name);
	}
	return 0;
}

int cc_read_names(const struct node *node, struct strv *names, struct err *err)
{
	size_t count;
	const struct node *items = cc_items(node, &count);

	for (size_t i = 0; i < count; i++)
		if (split_names(&items[i], names, err) < 0)
			return -1;
	return 0;
}

static int compare_keys(const void *a, const void *b)
{
	return strcmp((*(const struct node *const *)a)->key, (*(const struct node *const *)b)->key);
}

const struct node **cc_sort_by_key(const struct node *map, struct err *err)
{
	AUTO_FREE const struct node **sorted = xcalloc(map->len + 1, sizeof(const struct node *));

	for (size_t i = 0; i < map->len; i++) {
		sorted[i] = &map->items[i];
		if (cc_plain_type(sorted[i]->key) != CC_STRING) {
			err_format(err, 0, "cloud-init may not read this name as text");
			cc_refuse(sorted[i], "Choose another name.", err);
			return NULL;
		}
	}
	qsort(sorted, map->len, sizeof(const struct node *), compare_keys);
	return take_ptr(&sorted);
}
