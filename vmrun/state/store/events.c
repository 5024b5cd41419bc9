#include "vmrun/state/store/events.h"

#include <string.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/os/file.h"
#include "common/record/record.h"
#include "common/text/say.h"
#include "common/text/units.h"
#include "vmrun/state/store/task_record.h"

#define EVENT_LOG_MAX (4 * MIB)

int events_open(struct log *log, const char *dir, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/" VM_EVENT_LOG, dir);

	return log_open(log, path, EVENT_LOG_MAX, err);
}

json_t *events_time(uint64_t seconds)
{
	time_t when = (time_t)seconds;
	char text[sizeof("2000-01-01T00:00:00Z")];
	struct tm utc;

	if (seconds == 0 || !gmtime_r(&when, &utc) || !strftime(text, sizeof(text), "%FT%TZ", &utc))
		return json_null();
	return json_string(text);
}

void events_write(int fd, const char *name, json_t *details)
{
	json_auto_t *event = json_pack("{so ss}", "time", events_time(time(NULL)), "event", name);
	AUTO_FREE char *text = NULL;
	AUTO_FREE char *line = NULL;

	json_object_update_new(event, details);
	/* As ASCII, so that the log is safe to print whatever the guest put in it. */
	text = json_dumps(event, JSON_COMPACT | JSON_ENSURE_ASCII);
	line = xasprintf("%s\n", text ?: "{}");
	if (fd_write_all(fd, line, strlen(line)) < 0)
		say("cannot log this event (%s): %s", strerror(errno), text);
}

void events_log(struct log *log, const char *name, json_t *details)
{
	log_trim(log);
	events_write(log->fd, name, details);
}

/* Only the names, since a value may be a credential. */
static json_t *variable_names(const struct strv *env)
{
	AUTO(strv_free) struct strv names = { 0 };

	for (size_t i = 0; i < env->len; i++)
		strv_push_owned(&names, xstrndup(env->items[i], strcspn(env->items[i], "=")));
	return record_strings(&names);
}

void events_write_boot(int fd, const struct task *task)
{
	json_t *details =
		json_pack("{so ss? ss ss}", "repo", record_string(task->repo), "base", task->base,
			  "image", task->vm.image, "accel", vm_accel_name(&task->vm));

	json_object_set_new(details, "shares", task_record_shares(task));
	json_object_set_new(details, "hide", record_strings(&task->hide));
	json_object_set_new(details, "unhide", record_strings(&task->unhide));
	json_object_set_new(details, "rules", fields_rules_json(&task->rules));
	json_object_set_new(details, "host_ports", record_strings(&task->host_ports));
	json_object_set_new(details, "secrets", record_strings(&task->secrets));
	json_object_set_new(details, "limits", record_strings(&task->vm.limits));
	json_object_set_new(details, "env", variable_names(&task->env));
	json_object_set_new(details, "command", record_strings(&task->command));
	events_write(fd, "boot", details);
}

void events_write_end(int fd, const struct task *task)
{
	events_write(fd, "end",
		     json_pack("{ss so so}", "state", task_state_name(task->state), "exit_code",
			       task_record_exit_code(task), "error", record_string(task->error)));
}
