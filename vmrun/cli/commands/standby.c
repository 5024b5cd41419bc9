#include <inttypes.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/output/output.h"
#include "common/record/record.h"
#include "common/text/say.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/cli/commands/launching.h"
#include "vmrun/state/store/events.h"
#include "vmrun/task/standby/pool.h"

#define COLUMNS "STATE", "IMAGE", "ACCEL", "CPUS", "MEMORY", "DISK", "AGE"

/* A pipe from each VM that this command has started, on which it reports its boot. */
struct boots {
	int progress[POOL_MAX];
	size_t len;
};

static void boots_close(struct boots *boots)
{
	while (boots->len > 0)
		close(boots->progress[--boots->len]);
}

static const char *state_of(const struct vm *vm)
{
	return vm->ready ? "ready" : "booting";
}

static json_t *to_json(const struct vm *vm)
{
	return json_pack(
		"{ss ss ss sI sI sI so so so so s{sI sI}}", "state", state_of(vm), "image",
		vm->spec.image, "accel", vm_accel_name(&vm->spec), "cpus",
		(json_int_t)vm->spec.cpus, "memory_bytes", (json_int_t)vm->spec.memory_bytes,
		"disk_bytes", (json_int_t)vm->spec.disk_bytes, "hide", record_strings(&vm->hide),
		"unhide", record_strings(&vm->unhide), "limits", record_strings(&vm->spec.limits),
		"created", events_time(vm->created_s), "pids", "supervisor",
		(json_int_t)vm->supervisor_pid, "qemu", (json_int_t)vm->qemu_pid);
}

static void add_row(struct strv *cells, const struct vm *vm)
{
	uint64_t now_s = MAX((uint64_t)time(NULL), vm->created_s);

	strv_extend(cells, ARGV(state_of(vm), vm->spec.image, vm_accel_name(&vm->spec)));
	strv_push_owned(cells, xasprintf("%" PRIu64, vm->spec.cpus));
	strv_extend(cells, ARGV(units_size(vm->spec.memory_bytes).text,
				units_size(vm->spec.disk_bytes).text,
				units_duration((now_s - vm->created_s) * 1000).text));
}

static int show(const struct invocation *call, struct err *err)
{
	AUTO(pool_close) struct pool pool = { 0 };
	AUTO(strv_free) struct strv cells = { 0 };
	json_auto_t *array = json_array();

	if (pool_open_if_used(&call->places, &pool, err) < 0)
		return -1;
	strv_extend(&cells, ARGV(COLUMNS));
	for (size_t i = 0; i < pool.len; i++) {
		if (!pool_holds(&pool.vms[i], NULL))
			continue;
		json_array_append_new(array, to_json(&pool.vms[i]));
		add_row(&cells, &pool.vms[i]);
	}
	/* Unlock before printing, so that a slow reader of the output cannot hold launches up. */
	pool_close(&pool);
	if (option_given(call, "json"))
		output_json(take_ptr(&array));
	else if (json_array_size(array) == 0)
		say("no VM stands by. Start one with: vmrun standby 1");
	else
		output_table(&cells, ARRAY_LEN(((const char *[]){ COLUMNS })));
	return 0;
}

static int end_all(const struct places *places, struct err *err)
{
	AUTO(pool_close) struct pool pool = { 0 };

	return pool_open_if_used(places, &pool, err) < 0 ? -1 : pool_empty(&pool, err);
}

/* Starts or ends VMs until wanted of them suit task. Sets kind, which needs the pool to exist. */
static int resize(const struct places *places, const struct task *task, size_t wanted,
		  struct kind *kind, struct boots *boots, struct err *err)
{
	AUTO(pool_close) struct pool pool = { 0 };

	if (pool_open(places, &pool, err) < 0 || kind_of(places, task, kind, err) < 0)
		return -1;
	for (size_t i = 0; i < pool.len; i++) {
		struct vm *vm = &pool.vms[i];
		bool is_spare = pool_holds(vm, kind) && pool_count(&pool, kind) > wanted;

		if ((is_spare || !pool_holds(vm, NULL)) && pool_end(vm, err) < 0)
			return -1;
	}
	while (pool_count(&pool, kind) < wanted) {
		int progress = pool_add(&pool, task, kind, err);

		if (progress < 0)
			return -1;
		boots->progress[boots->len++] = progress;
	}
	return 0;
}

/* Outside a checkout, the pool's own folder stands in as a project that has no settings. */
static int find_project(const struct invocation *call, struct checkout *checkout,
			struct config *config, struct err *err)
{
	struct task *task = &config->task;
	const char *dir = option_value(call, "repo");

	if (checkout_open(dir ?: ".", checkout, err) == 0) {
		config->checkout = checkout;
		task->repo = xstrdup(checkout->top);
		project_for_checkout(call->places.state, checkout, &task->project);
		return checkout_resolve(checkout, NULL, &task->base, err);
	}
	task->repo = places_standby(&call->places);
	return dir ? -1 : dir_make(task->repo, 0700, err);
}

static int fill(const struct invocation *call, size_t wanted, struct err *err)
{
	AUTO(checkout_free) struct checkout checkout = { 0 };
	AUTO(config_free) struct config config = { .places = &call->places };
	AUTO(boots_close) struct boots boots = { 0 };
	struct kind kind;

	if (find_project(call, &checkout, &config, err) < 0 ||
	    launching_configure(call, &config, err) < 0)
		return -1;
	if (!config.checkout && config.task.hide.len > 0) {
		err_set(err, "a VM with globs to hide can stand by for one checkout only");
		return err_hint(err, "Run this in that checkout, or name it with --repo.");
	}
	if (configure_host(&config, err) < 0 ||
	    resize(&call->places, &config.task, wanted, &kind, &boots, err) < 0)
		return -1;
	for (size_t i = 0; i < boots.len; i++)
		if (pool_await(boots.progress[i], err) < 0)
			return -1;
	return pool_await_kind(&call->places, &kind, err) < 0 ? -1 : show(call, err);
}

static int run(const struct invocation *call, struct err *err)
{
	const char *word = call->operands.len > 0 ? call->operands.items[0] : NULL;
	uint64_t wanted = 0;

	if (word && (!units_parse_u64(word, &wanted) || wanted > POOL_MAX)) {
		err_set(err, "expected a number of VMs from 0 to %d, not '%s'", POOL_MAX, word);
		return COMMAND_MISUSED;
	}
	if (wanted > 0)
		return fill(call, wanted, err);
	if (word && end_all(&call->places, err) < 0)
		return -1;
	return word && !option_given(call, "json") ? 0 : show(call, err);
}

static const struct option options[] = {
	{ "repo", "DIR", "Go by the settings of the checkout around DIR", 0 },
	OPTION_JSON,
	{ 0 },
};

const struct command standby_command = {
	.name = "standby",
	.operands = "[N]",
	.summary = "Keep VMs booted, so that tasks start at once",
	.details = "N VMs wait for tasks that have the same image, size, hiding and limits as\n"
		   "'vmrun run' would have here with these options. Each serves one task, and is\n"
		   "then replaced. One that has waited for 30 minutes ends.\n"
		   "0 ends them all, of every kind. With no N, lists them.\n",
	.options = options,
	.settings = SETTING_IN_STANDBY,
	.max_operands = 1,
	.run = run,
};
