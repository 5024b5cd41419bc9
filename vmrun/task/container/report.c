#include "vmrun/task/container/report.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"

static int read_variables(const struct msg *report, struct strv *env, struct err *err)
{
	size_t bytes = 0;

	msg_get_list(report, "env", env);
	for (size_t i = 0; i < env->len; i++) {
		if (env->items[i][0] == '=' || !strchr(env->items[i], '='))
			return err_set(err, "one of its variables has no name");
		bytes += strlen(env->items[i]) + 1;
	}
	if (bytes > CONTAINER_ENV_BYTES_MAX)
		return err_set(err, "its variables take more than %s",
			       units_size(CONTAINER_ENV_BYTES_MAX).text);
	return 0;
}

static void read_ignored(const struct msg *report, struct strv *out)
{
	AUTO(strv_free) struct strv keys = { 0 };

	msg_get_list(report, "ignored", &keys);
	for (size_t i = 0; i < keys.len && i < CONTAINER_IGNORED_MAX; i++)
		strv_push_owned(out, xasprintf("%.*s", CONTAINER_IGNORED_BYTES_MAX, keys.items[i]));
}

/* In the order of the specification. */
static void read_hooks(const struct msg *report, struct strv *out)
{
	AUTO(strv_free) struct strv hooks = { 0 };

	msg_get_list(report, "hook", &hooks);
	for (const char *const *name =
		     ARGV("onCreateCommand", "updateContentCommand", "postCreateCommand");
	     *name; name++)
		if (strv_contains(&hooks, *name))
			strv_push(out, *name);
}

int container_report_read(const struct msg *report, struct manifest *manifest, struct err *err)
{
	struct container_record *record = &manifest->container;
	const struct service start = {
		.name = (char[]){ "devcontainer" },
		.run = (char[]){ "exec " CONTAINER_TOOLS "/start.sh" },
		.ready = (char[]){ "test -e /run/vmrun/container-started" },
		.timeout_ms = CONTAINER_START_TIMEOUT_MS,
	};

	record->is_root = true;
	msg_get_list(report, "input", &record->inputs);
	msg_get_list(report, "listed", &record->listed);
	if (record->inputs.len + record->listed.len > CONTAINER_INPUTS_MAX)
		return err_set(err, "it has more than %d inputs", CONTAINER_INPUTS_MAX);
	read_ignored(report, &record->ignored);
	read_hooks(report, &record->hooks);
	if (msg_get_u64(report, "service", 0))
		services_set(&manifest->services, &start);
	return read_variables(report, &manifest->env, err);
}
