/* users: a list of names and maps, a string of names, or a map from names to settings. */
#include <stdint.h>

#include "cloud-init/config/accounts.h"
#include "cloud-init/config/modules.h"
#include "cloud-init/config/scalar.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/wire/guest.h"

typedef int setting_reader(struct cc_plan *plan, const char *field, const struct node *node,
			   struct err *err);

/* Each ends up as one line of a file such as /etc/passwd. */
static int add_one_line(struct cc_plan *plan, const char *field, const char *text,
			const struct node *node, struct err *err)
{
	if (strchr(text, '\n')) {
		err_format(err, 0, "the value has a line break");
		return cc_refuse(node, "Write it on one line, or start it with '>-'.", err);
	}
	cc_field(plan, field, text);
	return 0;
}

static int add_text(struct cc_plan *plan, const char *field, const struct node *node,
		    struct err *err)
{
	const char *text = "";

	return cc_string(node, &text, err) < 0 ? -1 : add_one_line(plan, field, text, node, err);
}

static int add_password(struct cc_plan *plan, const char *field, const struct node *node,
			struct err *err)
{
	const char *text = "";

	if (!cc_is_off(node) && cc_printed(node, &text, err) < 0)
		return -1;
	return add_one_line(plan, field, text, node, err);
}

static int add_uid(struct cc_plan *plan, const char *field, const struct node *node,
		   struct err *err)
{
	const char *text = NULL;
	uint64_t uid;

	if (cc_printed(node, &text, err) < 0 || node_u64(node, 0, UINT32_MAX - 1, &uid, err) < 0)
		return -1;
	cc_field(plan, field, text);
	return 0;
}

static int add_flag(struct cc_plan *plan, const char *field, const struct node *node, bool value,
		    struct err *err)
{
	if (cc_truthy(node, &value, err) < 0)
		return -1;
	cc_field_flag(plan, field, value);
	return 0;
}

static int add_flag_default_off(struct cc_plan *plan, const char *field, const struct node *node,
				struct err *err)
{
	return add_flag(plan, field, node, false, err);
}

static int add_flag_default_on(struct cc_plan *plan, const char *field, const struct node *node,
			       struct err *err)
{
	return add_flag(plan, field, node, true, err);
}

static int add_groups(struct cc_plan *plan, const char *field, const struct node *node,
		      struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };

	if (node && node->kind == NODE_MAP) {
		AUTO_FREE const struct node **values = cc_sort_by_key(node, err);

		if (!values)
			return -1;
		for (size_t i = 0; i < node->len; i++) {
			struct node name = { .kind = NODE_TEXT,
					     .file = node->file,
					     .line = values[i]->line,
					     .key = node->key,
					     .text = values[i]->key };

			if (cc_read_names(&name, &names, err) < 0)
				return -1;
		}
	} else if (cc_read_names(node, &names, err) < 0) {
		return -1;
	}
	msg_add_list(&plan->out->request, field, strv_array(&names));
	return 0;
}

/* A string, a list of them, or false for none. */
static int add_lines(struct cc_plan *plan, const char *field, const struct node *node,
		     struct err *err)
{
	size_t count;
	const struct node *items = cc_items(node, &count);

	for (size_t i = 0; i < count && !cc_is_off(node); i++) {
		AUTO_FREE char *line = NULL;
		const char *text = "";

		if (cc_string(&items[i], &text, err) < 0)
			return -1;
		line = cc_trim(text);
		if (add_one_line(plan, field, line, &items[i], err) < 0)
			return -1;
	}
	return 0;
}

static int add_sudo(struct cc_plan *plan, const char *field, const struct node *node,
		    struct err *err)
{
	struct err no_flag;
	bool on;

	/* As a rule, such a word would make sudo reject the whole file. */
	if (cc_is_off(node) || node_bool(node, &on, &no_flag) < 0)
		return add_lines(plan, field, node, err);
	err_format(err, 0, "'%s' is no rule for sudo", node->text);
	return cc_refuse(node, "Write one such as ALL=(ALL) NOPASSWD:ALL, or an unquoted false.",
			 err);
}

static const struct {
	const char *key;
	setting_reader *read; /* NULL for the name, which comes first */
	const char *field;    /* if it differs from the key */
} settings[] = {
	{ "name", NULL, NULL },
	{ "uid", add_uid, NULL },
	{ "gecos", add_text, NULL },
	{ "homedir", add_text, NULL },
	{ "primary_group", add_text, NULL },
	{ "shell", add_text, NULL },
	{ "expiredate", add_text, NULL },
	{ "inactive", add_text, NULL },
	{ "passwd", add_text, NULL },
	{ "hashed_passwd", add_password, NULL },
	{ "plain_text_passwd", add_password, NULL },
	{ "groups", add_groups, "group" },
	{ "sudo", add_sudo, NULL },
	{ "ssh_authorized_keys", add_lines, "ssh_key" },
	{ "system", add_flag_default_off, NULL },
	{ "no_create_home", add_flag_default_off, NULL },
	{ "no_user_group", add_flag_default_off, NULL },
	{ "no_log_init", add_flag_default_off, NULL },
	{ "create_groups", add_flag_default_on, NULL },
	{ "lock_passwd", add_flag_default_on, NULL },
};

/* Settings that only the real cloud-init applies, and that ask for nothing while they are empty. */
static const char *const optional_keys[] = {
	"doas", "selinux_user", "snapuser", "ssh_import_id", "ssh_redirect_user", NULL,
};

/* In a user's keys, cloud-init takes '-' for '_'. */
static char *normalize(const char *key)
{
	char *plain = xstrdup(key);

	for (char *dash = plain; (dash = strchr(dash, '-'));)
		*dash = '_';
	return plain;
}

static bool asks_nothing(const struct node *value)
{
	AUTO_FREE char *key = normalize(value->key);

	return cc_is_among(key, optional_keys) && cc_is_empty(value);
}

/* Returns the table's length for an unknown key. */
static size_t setting_index(const char *key)
{
	AUTO_FREE char *plain = normalize(key);
	size_t i = 0;

	while (i < ARRAY_LEN(settings) && !str_eq(settings[i].key, plain))
		i++;
	return i;
}

/* Puts each value of map at its setting's index. */
static int find_settings(struct cc_plan *plan, const struct node *map, const struct node **values,
			 struct err *err)
{
	const char *keys[ARRAY_LEN(settings) + 1] = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(settings); i++)
		keys[i] = settings[i].key;
	for (size_t i = 0; map && i < map->len; i++) {
		const struct node *value = &map->items[i];
		size_t index = setting_index(value->key);

		if (index == ARRAY_LEN(settings)) {
			if (!asks_nothing(value) &&
			    cc_handle_unknown_key(plan, "users", value, keys, err) < 0)
				return -1;
		} else if (cc_get_either(map, value->key, values[index] ? values[index]->key : "",
					 &values[index], err) < 0) {
			return -1;
		}
	}
	return 0;
}

static int check_home(const struct node *const *values, struct err *err)
{
	const struct node *keys = values[setting_index("ssh_authorized_keys")];
	size_t count;

	cc_items(keys, &count);
	if (count == 0 || cc_is_off(keys) ||
	    (cc_is_off(values[setting_index("system")]) &&
	     cc_is_off(values[setting_index("no_create_home")])))
		return 0;
	err_format(err, 0, "the user has no home to keep them in");
	return cc_refuse(keys, "Remove the keys, or else 'system' and 'no_create_home'.", err);
}

static int add_user(struct cc_plan *plan, const struct cc_account *user, struct err *err)
{
	const struct node *values[ARRAY_LEN(settings)] = { 0 };

	if (find_settings(plan, user->settings, values, err) < 0)
		return -1;
	cc_begin_step(plan, "user", user->node, false);
	cc_field(plan, "name", user->name);
	for (size_t i = 0; i < ARRAY_LEN(settings); i++)
		if (settings[i].read && settings[i].read(plan, settings[i].field ?: settings[i].key,
							 values[i], err) < 0)
			return -1;
	return check_home(values, err);
}

/* map holds the user's settings, or is NULL. */
static int note_user(struct cc_plan *plan, struct cc_accounts *users, const char *name,
		     const struct node *node, const struct node *map, struct err *err)
{
	bool is_default = str_eq(name, "default");
	struct cc_account *user;

	/* Every guest has that user already. */
	if (is_default && !map)
		return 0;
	user = cc_account(users, is_default ? GUEST_USER : name, node, err);
	if (!user)
		return -1;
	/* Two maps for one user are merged by rules that cloud-init's own settings can change. */
	if (map && user->settings)
		cc_mark_delegated(plan, NULL, node);
	else if (map)
		user->settings = map;
	return 0;
}

static int read_item(struct cc_plan *plan, const struct node *item, bool sort,
		     struct cc_accounts *users, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };

	if (item->kind == NODE_MAP) {
		const struct node *name_node = node_get(item, "name");
		const char *name = name_node ? "" : "default";

		if (cc_string(name_node, &name, err) < 0)
			return -1;
		return note_user(plan, users, name, item, item, err);
	}
	if (cc_read_names(item, &names, err) < 0)
		return -1;
	if (sort)
		strv_sort(&names);
	for (size_t i = 0; i < names.len; i++)
		if (note_user(plan, users, names.items[i], item, NULL, err) < 0)
			return -1;
	return 0;
}

static int read_map(struct cc_plan *plan, const struct node *map, struct cc_accounts *users,
		    struct err *err)
{
	AUTO_FREE const struct node **values = cc_sort_by_key(map, err);
	const struct node *name = node_get(map, "name");

	if (!values)
		return -1;
	if (name && name->kind == NODE_TEXT) {
		err_format(err, 0, "expected a list, found one user's settings");
		return cc_refuse(map, "Start each user with '- name:'.", err);
	}
	for (size_t i = 0; i < map->len; i++) {
		const struct node *own = values[i]->kind == NODE_MAP ? values[i] : NULL;
		bool wanted = true;

		if (!own && cc_flag(values[i], &wanted, err) < 0)
			return -1;
		if (wanted && note_user(plan, users, values[i]->key, map, own, err) < 0)
			return -1;
	}
	return 0;
}

static int read_users(struct cc_plan *plan, const struct node *section, struct cc_accounts *users,
		      struct err *err)
{
	if (section->kind == NODE_MAP)
		return read_map(plan, section, users, err);
	if (section->kind != NODE_LIST)
		return read_item(plan, section, true, users, err);
	for (size_t i = 0; i < section->len; i++)
		if (read_item(plan, &section->items[i], false, users, err) < 0)
			return -1;
	return 0;
}

int cc_users(struct cc_plan *plan, const struct node *config, struct err *err)
{
	AUTO(cc_accounts_free) struct cc_accounts users = { 0 };
	const struct node *section = node_get(config, "users");

	if (section && read_users(plan, section, &users, err) < 0)
		return -1;
	for (size_t i = 0; i < users.len; i++)
		if (add_user(plan, &users.items[i], err) < 0)
			return -1;
	return 0;
}
