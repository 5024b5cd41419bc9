#include "cloud-init/steps/apply.h"

#include "cloud-init/steps/steps.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

#define EVERY_BOOT_STEPS_PATH "/var/lib/vmrun-every-boot"

static const struct step_kind {
	const char *name;
	step_fn *apply;
	bool may_change_certificates;
} kinds[] = {
	{ "file", step_file, false },         { "script", step_script, true },
	{ "hostname", step_hostname, false }, { "timezone", step_timezone, false },
	{ "ca_certs", step_ca_certs, true },  { "group", step_group, false },
	{ "user", step_user, false },         { "delegate", step_delegate, false },
};

static int dispatch(const struct target *target, const struct msg *step, struct err *err)
{
	const char *name = msg_get(step, "step") ?: "";

	for (const struct step_kind *kind = kinds; kind < kinds + ARRAY_LEN(kinds); kind++) {
		if (!str_eq(kind->name, name))
			continue;
		if (kind->apply(target, step, err) < 0)
			return -1;
		return kind->may_change_certificates ? target->reload_certificates(target, err) : 0;
	}
	return err_set(err, "the guest knows no step '%s'", name);
}

static int apply_step(const struct target *target, const struct msg *step, struct err *err)
{
	if (dispatch(target, step, err) < 0)
		return err_wrap(err, "%s", msg_get(step, "title") ?: "user-data");
	return 0;
}

int steps_apply(const struct target *target, const struct msg *plan, struct err *err)
{
	const struct target_file file = { .path = EVERY_BOOT_STEPS_PATH, .mode = 0600 };
	struct cursor rest = cursor_over(plan->body.data, plan->body.len);
	AUTO(msg_free) struct msg step = { 0 };
	AUTO(buf_free) struct buf every_boot = { 0 };

	while (plan_next_step(&rest, &step)) {
		if (apply_step(target, &step, err) < 0)
			return -1;
		if (step_flag(&step, "every_boot"))
			buf_append(&every_boot, step.body.data, step.body.len);
	}
	return every_boot.len > 0 ? target_write(target, &file, &every_boot, err) : 0;
}

int steps_repeat(const struct target *target, struct err *err)
{
	AUTO(msg_free) struct msg step = { 0 };
	AUTO(buf_free) struct buf every_boot = { 0 };
	struct cursor rest;
	struct err ignored;
	int result = 0;

	if (target_read(target, EVERY_BOOT_STEPS_PATH, &every_boot, err) < 0)
		return -1;
	rest = cursor_over(every_boot.data, every_boot.len);
	while (plan_next_step(&rest, &step))
		if (apply_step(target, &step, result < 0 ? &ignored : err) < 0)
			result = -1;
	return result;
}
