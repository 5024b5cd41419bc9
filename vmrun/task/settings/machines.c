#include "vmrun/task/settings/machines.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "vmrun/state/link/ssh.h"

static int read_destinations(const struct node *entry, struct strv *out, struct err *err)
{
	const struct node *node = node_get(entry, "ssh");

	if (node_texts(node, out, err) < 0)
		return -1;
	if (out->len == 0 || out->len > MACHINES_MAX) {
		err_format(err, 0, "it needs from 1 to %d ssh destinations", MACHINES_MAX);
		err_add_line(err, "Write it as: %s: {ssh: [build1, build2]}", entry->key);
		return node_blame(entry, err);
	}
	for (size_t i = 0; i < out->len; i++)
		if (ssh_check_destination(out->items[i], err) < 0)
			return node_blame(node, err);
	return 0;
}

int machines_read(const struct node *node, struct machines *machines, struct err *err)
{
	if (node->kind == NODE_NULL)
		return 0;
	if (node->kind != NODE_MAP || node->len > MACHINES_MAX) {
		err_format(err, 0, "expected a map of up to %d names", MACHINES_MAX);
		err_add_line(err, "Write it as: machines: {big: {ssh: [build1, build2]}}");
		return node_blame(node, err);
	}
	machines_free(machines);
	machines->items = xcalloc(node->len, sizeof(*machines->items));
	for (const struct node *entry = node->items; entry < node->items + node->len; entry++) {
		struct machine *machine = &machines->items[machines->len++];

		machine->name = xstrdup(entry->key);
		if (node_check_map(entry, ARGV("ssh"), err) < 0 ||
		    read_destinations(entry, &machine->ssh, err) < 0)
			return -1;
	}
	return 0;
}

const struct machine *machines_find(const struct machines *machines, const char *name)
{
	for (size_t i = 0; i < machines->len; i++)
		if (str_eq(machines->items[i].name, name))
			return &machines->items[i];
	return NULL;
}

void machines_free(struct machines *machines)
{
	for (size_t i = 0; i < machines->len; i++) {
		free(machines->items[i].name);
		strv_free(&machines->items[i].ssh);
	}
	free(machines->items);
	*machines = (struct machines){ 0 };
}
