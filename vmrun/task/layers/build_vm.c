#include "vmrun/task/layers/build_vm.h"

#include <string.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/net/rule.h"
#include "common/text/units.h"
#include "common/wire/guest.h"
#include "vmrun/task/client/control.h"
#include "vmrun/task/layers/service_start.h"
#include "vmrun/task/layers/step.h"
#include "vmrun/task/network/host.h"
#include "vmrun/vm/host/qemu.h"

/* As in the default image, so that a layer says nothing of where it was built. */
#define HOST_NAME "vmrun"
#define KVM_CPUS_MAX 4
#define CALL_TIMEOUT_MS (5 * 60 * 1000)
#define ANSWER_TIMEOUT_MS 5000
#define STOP_TIMEOUT_MS (60 * 1000)
#define REFUSALS_SHOWN_MAX 5

static int describe_vm(const struct build_options *options, const struct build_job *job,
		       struct vm *vm, struct err *err)
{
	const struct strv *allow = job->allow;

	/* The supervisor of a build that was killed may still be clearing its own folder away. */
	vm->name = xasprintf("build-%d", getpid());
	vm->spec.image = xstrdup(job->parent->id);
	vm->spec.kvm = options->kvm;
	vm->spec.cpus = options->kvm ? MIN(sysconf(_SC_NPROCESSORS_ONLN), KVM_CPUS_MAX) : 1;
	vm->spec.memory_bytes = MIN(job->memory_bytes, vm_memory_max());
	vm->spec.disk_bytes = job->disk_bytes;
	for (size_t i = 0; i < allow->len; i++) {
		AUTO_FREE char *rule = rule_normalise(allow->items[i], err);

		if (!rule || net_rules_add(&vm->rules, rule, true, err) < 0)
			return -1;
	}
	return 0;
}

/* Proxy logins stay with the egress worker. The guest keeps the rest in memory, not on disk. */
static int set_up_guest(struct control *control, const struct net_rules *rules, struct err *err)
{
	AUTO(msg_free) struct msg policy = { .type = CONTROL_NETWORK };
	AUTO(msg_free) struct msg setup = { .type = GUEST_SETUP };
	AUTO(msg_free) struct msg network = { .type = GUEST_NETWORK };
	AUTO(msg_free) struct msg mirrors = { 0 };

	msg_add(&setup, "hostname", HOST_NAME);
	host_add_proxies(&policy);
	if (rules->len > 0 && host_add_certificates(&network, err) < 0)
		return -1;
	for (size_t i = 0; i < rules->len; i++) {
		const char *group = rules->items[i].group;

		if (group && host_add_group(group, &policy, &network, &mirrors, err) < 0)
			return -1;
	}
	if (host_lend_mirrors(control, &mirrors, &network, err) < 0 ||
	    control_call(control, &policy, NULL, err) < 0 ||
	    control_call_guest(control, &setup, NULL, CALL_TIMEOUT_MS, err) < 0)
		return -1;
	return control_call_guest(control, &network, NULL, CALL_TIMEOUT_MS, err);
}

/* For a job that has failed. Returns -1. */
static int mention_memory(struct control *control, const struct vm *vm, struct err *err)
{
	AUTO(msg_free) struct msg answer = { 0 };
	struct err ignored;

	if (control_call_guest(control, &(struct msg){ .type = GUEST_SHORTAGES }, &answer,
			       ANSWER_TIMEOUT_MS, &ignored) == 0 &&
	    msg_get_u64(&answer, "out_of_memory", 0))
		err_add_line(err, "It ran out of memory: a build has %s. Run fewer jobs at once.",
			     units_size(vm->spec.memory_bytes).text);
	return -1;
}

static int run_in_guest(struct control *control, const struct vm *vm, const struct build_job *job,
			struct err *err)
{
	AUTO(msg_free) struct msg variables = { .type = GUEST_IMAGE_ENV };

	/* Replace the parent image's variables, so that the job sees what a task will. */
	msg_add_list(&variables, "env", strv_array(job->env));
	if (set_up_guest(control, &vm->rules, err) < 0 ||
	    control_call_guest(control, &variables, NULL, CALL_TIMEOUT_MS, err) < 0)
		return -1;
	if (job->work(control, job->context, err) < 0)
		return mention_memory(control, vm, err);
	return control_call_guest(control, &(struct msg){ .type = GUEST_SEAL }, NULL,
				  CALL_TIMEOUT_MS, err);
}

/* Unlike hanging up, this leaves the VM's folder. */
static int stop(struct control *control, struct err *err)
{
	int result = control_call(control, &(struct msg){ .type = CONTROL_STOP }, NULL, err);

	return control_await_end(control, STOP_TIMEOUT_MS, err) < 0 ? -1 : result;
}

static void mention_refusals(const char *dir, const struct build_job *job, struct err *err)
{
	AUTO(vm_free) struct vm vm = { 0 };
	AUTO(buf_free) struct buf rules = { 0 };
	struct err ignored;

	vm_read(dir, &vm, &ignored);
	for (size_t i = 0; i < MIN(vm.blocked.len, REFUSALS_SHOWN_MAX); i++) {
		const struct refusal *refusal = &vm.blocked.items[i];
		AUTO_FREE char *destination = refusal_destination(refusal);

		if (job->optional_host && str_eq(refusal->rule ?: "", job->optional_host))
			continue;
		err_add_line(err, "It was refused %s: %s", destination, refusal->reason);
		if (refusal->rule)
			buf_printf(&rules, "%s\"%s\"", rules.len > 0 ? ", " : "", refusal->rule);
	}
	if (rules.len > 0)
		err_add_line(err, "%s: allow: [%s]", job->allow_advice, rules.data);
}

char *build_vm_run(const struct build_options *options, const struct build_job *job,
		   const char *dir, struct err *err)
{
	AUTO(vm_free) struct vm vm = { 0 };
	AUTO(control_close) struct control control = CONTROL_INIT;
	AUTO_FD int lock = -1;
	struct err ignored;

	if (qemu_check(err) < 0 || describe_vm(options, job, &vm, err) < 0)
		return NULL;
	lock = vm_create(dir, &vm, err);
	if (lock < 0 ||
	    control_launch(options->places, ROLE_BUILD, vm.dir, lock, &control, err) < 0)
		return NULL;
	if (run_in_guest(&control, &vm, job, err) == 0)
		return stop(&control, err) < 0 ? NULL : vm_path(&vm, VM_DISK);
	stop(&control, &ignored);
	mention_refusals(vm.dir, job, err);
	return NULL;
}

struct step_job {
	const struct step *step;
	const struct image *parent;
	struct step_run *run;
};

static int run_step(struct control *control, void *context, struct err *err)
{
	const struct step_job *job = context;
	AUTO_FD int stream = -1;

	if (job->step->uses_services && service_start_all(control, &job->parent->services, err) < 0)
		return -1;
	stream = control_open_guest(control, err);
	if (stream < 0)
		return -1;
	return step_run(job->run, stream, job->step, err) < 0 ? control_explain(control, err) : 0;
}

char *build_vm_run_step(const struct build_options *options, const struct layer *layer,
			const struct image *parent, const char *dir, struct err *err)
{
	AUTO_FREE char *label =
		xasprintf("building %s, step %zu of %zu: %s", layer->name, layer->step_number,
			  layer->step_count, layer->step->title);
	AUTO(step_end) struct step_run run = { 0 };
	const struct build_job job = {
		.parent = parent,
		.env = &layer->env,
		.allow = &layer->step->allow,
		.allow_advice = "For a 'run' step to get through, add to the recipe",
		.disk_bytes = layer->disk_bytes,
		.memory_bytes = BUILD_VM_STEP_MEMORY_BYTES,
		.work = run_step,
		.context = &(struct step_job){ layer->step, parent, &run },
	};
	char *disk =
		step_begin(&run, label, err) < 0 ? NULL : build_vm_run(options, &job, dir, err);

	if (disk)
		return disk;
	step_show_output(&run);
	if (strstr(buf_str(&run.tail), strerror(ENOSPC)))
		err_add_line(err, "The build's disk has %s. A recipe's 'disk:' can ask for more.",
			     units_size(layer->disk_bytes).text);
	err_prepend(err, "step %zu of %zu (%s)", layer->step_number, layer->step_count,
		    layer->step->title);
	return NULL;
}
