#include "vmrun/task/settings/machines.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/units.h"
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

#define SBATCH_OPTIONS "partition", "account", "qos", "constraint", "reservation"

static int read_option(const struct node *node, struct strv *options, struct err *err)
{
	const char *text = NULL;

	if (node_text(node, &text, err) < 0)
		return -1;
	if (!text)
		return 0;
	if (!text[0] || strlen(text) > MACHINES_OPTION_MAX || strpbrk(text, "\r\n")) {
		err_format(err, 0, "expected one line of up to %d bytes", MACHINES_OPTION_MAX);
		return node_blame(node, err);
	}
	strv_push_owned(options, xasprintf("--%s=%s", node->key, text));
	return 0;
}

static int read_time(const struct node *node, uint64_t *ms, struct err *err)
{
	const char *text = NULL;

	if (node_text(node, &text, err) < 0)
		return -1;
	if (!text)
		return 0;
	if (units_parse_duration(text, ms, err) < 0)
		return node_blame(node, err);
	if (*ms >= MACHINES_TIME_MIN_MS)
		return 0;
	err_format(err, 0, "a job needs at least %dm", MACHINES_TIME_MIN_MS / 60000);
	err_add_line(err, "Give it a unit, as in: time: 8h");
	return node_blame(node, err);
}

static int read_cluster(const struct node *entry, struct machine *machine, struct err *err)
{
	const struct node *slurm = node_get(entry, "slurm");
	const char *via = SSH_THIS_MACHINE;

	if (node_get(entry, "ssh")) {
		err_format(err, 0, "it has both ssh and slurm");
		err_add_line(err, "Write it as: %s: {slurm: {via: login1}}", entry->key);
		return node_blame(entry, err);
	}
	if (node_check_map(slurm, ARGV("via", "time", SBATCH_OPTIONS), err) < 0 ||
	    node_text(node_get(slurm, "via"), &via, err) < 0)
		return -1;
	if (ssh_check_destination(via, err) < 0)
		return node_blame(node_get(slurm, "via"), err);
	machine->is_slurm = true;
	strv_push(&machine->ssh, via);
	for (const char *const *name = ARGV(SBATCH_OPTIONS); *name; name++)
		if (read_option(node_get(slurm, *name), &machine->job_options, err) < 0)
			return -1;
	return read_time(node_get(slurm, "time"), &machine->job_time_ms, err);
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
		if (node_check_map(entry, ARGV("ssh", "slurm"), err) < 0 ||
		    (node_get(entry, "slurm") ? read_cluster(entry, machine, err)
					      : read_destinations(entry, &machine->ssh, err)) < 0)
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
		strv_free(&machines->items[i].job_options);
	}
	free(machines->items);
	*machines = (struct machines){ 0 };
}
