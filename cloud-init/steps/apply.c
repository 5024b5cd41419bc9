#include "cloud-init/steps/apply.h"

#include "cloud-init/steps/steps.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/clock.h"
#include "images/guest/layout.h"
#include "images/guest/network/network.h"

static const struct step_kind {
	const char *name;
	step_fn *apply;
	bool may_change_trust;
} kinds[] = {
	{ "file", step_file, false },         { "script", step_script, true },
	{ "hostname", step_hostname, false }, { "timezone", step_timezone, false },
	{ "ca_certs", step_ca_certs, true },  { "group", step_group, false },
	{ "user", step_user, false },         { "delegate", step_delegate, false },
};

static int refresh_trust(const struct site *site, struct err *err)
{
	AUTO_FREE char *network_dir = site_path(site, NETWORK_DIR);
	AUTO_FREE char *etc_dir = site_path(site, "/etc");

	return network_refresh_bundle(network_dir, etc_dir, err);
}

static int dispatch(const struct site *site, const struct msg *step, struct err *err)
{
	const char *name = msg_get(step, "step") ?: "";

	for (const struct step_kind *kind = kinds; kind < kinds + ARRAY_LEN(kinds); kind++) {
		if (!str_eq(kind->name, name))
			continue;
		if (kind->apply(site, step, err) < 0)
			return -1;
		return kind->may_change_trust ? refresh_trust(site, err) : 0;
	}
	return err_set(err, "the guest knows no step '%s'", name);
}

static int take_step(const struct site *site, const struct msg *step, struct err *err)
{
	if (dispatch(site, step, err) < 0)
		return err_wrap(err, "%s", msg_get(step, "title") ?: "user-data");
	return 0;
}

int userdata_apply(const char *root, const struct msg *plan, int timeout_ms, struct err *err)
{
	const struct site site = { root, timeout_ms, clock_deadline(timeout_ms) };
	const struct site_file file = { .path = USERDATA_KEPT_PATH, .mode = 0600 };
	struct cursor rest = cursor_over(plan->body.data, plan->body.len);
	AUTO(msg_free) struct msg step = { 0 };
	AUTO(buf_free) struct buf kept = { 0 };

	while (plan_next_step(&rest, &step)) {
		if (take_step(&site, &step, err) < 0)
			return -1;
		if (step_flag(&step, "every_boot"))
			buf_append(&kept, step.body.data, step.body.len);
	}
	return kept.len > 0 ? site_write(&site, &file, &kept, err) : 0;
}

int userdata_repeat(const char *root, int timeout_ms, struct err *err)
{
	const struct site site = { root, timeout_ms, clock_deadline(timeout_ms) };
	AUTO(msg_free) struct msg step = { 0 };
	AUTO(buf_free) struct buf kept = { 0 };
	struct cursor rest;
	struct err later;
	int result = 0;

	if (site_read(&site, USERDATA_KEPT_PATH, &kept, err) < 0)
		return -1;
	rest = cursor_over(kept.data, kept.len);
	while (plan_next_step(&rest, &step))
		if (take_step(&site, &step, result < 0 ? &later : err) < 0)
			result = -1;
	return result;
}
