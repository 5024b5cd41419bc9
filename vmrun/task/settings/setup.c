#include "vmrun/task/settings/setup.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/net/rule.h"

static int check_command(char **text, struct err *err)
{
	return **text ? 0 : err_set(err, "expected a command");
}

static int check_input(char **text, struct err *err)
{
	AUTO_FREE char *framed = xasprintf("/%s/", *text);

	if (**text && **text != '/' && !strstr(framed, "/../"))
		return 0;
	err_format(err, 0, "'%s' is not a path in the repository", *text);
	return err_hint(err, "Write it from the repository's top, as in package-lock.json.");
}

static int normalise_rule(char **text, struct err *err)
{
	char *rule = rule_normalise(*text, err);

	if (!rule)
		return -1;
	free(*text);
	*text = rule;
	return 0;
}

static int read_list(const struct node *node, int (*check)(char **text, struct err *err),
		     struct strv *out, struct err *err)
{
	if (node_texts(node, out, err) < 0)
		return -1;
	if (out->len > SETUP_ITEMS_MAX) {
		err_format(err, 0, "the list can have at most %d items", SETUP_ITEMS_MAX);
		return node_blame(node, err);
	}
	for (size_t i = 0; i < out->len; i++)
		if (check(&out->items[i], err) < 0)
			return node_blame(node, err);
	return 0;
}

int setup_read(const struct node *node, struct setup *setup, struct err *err)
{
	if (node->kind == NODE_NULL)
		return 0;
	setup_free(setup);
	if (node_check_map(node, ARGV("run", "inputs", "allow"), err) < 0 ||
	    read_list(node_get(node, "run"), check_command, &setup->run, err) < 0 ||
	    read_list(node_get(node, "inputs"), check_input, &setup->inputs, err) < 0 ||
	    read_list(node_get(node, "allow"), normalise_rule, &setup->allow, err) < 0)
		return -1;
	return 0;
}

int setup_need_command(const struct node *node, const struct setup *setup, struct err *err)
{
	if (setup->run.len > 0 || setup_is_empty(setup))
		return 0;
	err_format(err, 0, "it has no command");
	err_add_line(err, "Add one, as in: run: [npm ci]");
	return node_blame(node, err);
}

void setup_add_environment(struct setup *setup, const char *title, const char *command,
			   const struct strv *inputs)
{
	char **place;
	char *added;

	strv_push(&setup->run, command);
	added = setup->run.items[setup->run.len - 1];
	place = &setup->run.items[setup->environments.len];
	memmove(place + 1, place, (setup->run.len - 1 - setup->environments.len) * sizeof(*place));
	*place = added;
	strv_push(&setup->environments, title);
	strv_extend(&setup->inputs, strv_array(inputs));
	setup->environment_inputs += inputs->len;
}

void setup_free(struct setup *setup)
{
	setup->environment_inputs = 0;
	strv_free(&setup->environments);
	strv_free(&setup->run);
	strv_free(&setup->inputs);
	strv_free(&setup->allow);
}
