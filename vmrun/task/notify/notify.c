#include "vmrun/task/notify/notify.h"

#include <string.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "common/os/spawn.h"
#include "common/text/say.h"
#include "vmrun/state/store/watcher.h"
#include "vmrun/task/settings/settings.h"

/* The watcher has nobody to report to, so a mistake is found now. */
static char *find_program(const char *word, struct err *err)
{
	AUTO_FREE char *path =
		strchr(word, '/') ? setting_expand_home(word) : program_find(word, word, err);

	if (path && path[0] == '/' && access(path, X_OK) == 0)
		return take_ptr(&path);
	err_format(err, 0, "cannot run '%s'", word);
	err_add_line(err, "Give a list of words, of which the first is a program in PATH or a full "
			  "path: [notify-send, vmrun]");
	return NULL;
}

static int read_command(const struct places *places, struct strv *command, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/" PLACES_SETTINGS_FILE, places->config);
	AUTO(settings_free) struct settings settings = { 0 };

	if (file_exists(path) && settings_add_user_file(&settings, places, err) < 0)
		return -1;
	for (size_t i = 0; i < settings.len; i++) {
		const struct setting *item = &settings.items[i];
		char *word;

		if (item->key != SETTING_NOTIFY)
			continue;
		word = command->len == 0 ? find_program(item->text, err) : xstrdup(item->text);
		if (!word)
			return err_wrap(err, "%s", item->origin);
		strv_push_owned(command, word);
	}
	return 0;
}

/* Neither Ctrl-C nor a closed window is to reach the watcher. */
static int leave_session(void *unused, struct err *err)
{
	(void)unused;
	return setsid() < 0 ? err_sys(err, "cannot leave the terminal's session") : 0;
}

static int start_watcher(const struct task *task, const struct strv *command, struct err *err)
{
	AUTO_FREE char *program = program_libexec("vmrun-notify", err);
	AUTO_FD int post = program ? watcher_make_post(task, err) : -1;
	AUTO(strv_free) struct strv argv = { 0 };

	if (post < 0)
		return -1;
	strv_extend(&argv, ARGV(program, task->name));
	strv_extend(&argv, strv_array(command));
	return spawn_start(&(struct spawn){ .argv = strv_array(&argv),
					    .dir = "/",
					    .fds = { SPAWN_NULL, SPAWN_NULL,
						     SPAWN_NULL, [NOTIFY_POST_FD] = post },
					    .fd_count = NOTIFY_POST_FD + 1,
					    .outlives_us = true,
					    .prepare = leave_session },
			   err);
}

void notify_start(const struct places *places, const struct task *task)
{
	AUTO(strv_free) struct strv command = { 0 };
	struct err err;

	if (read_command(places, &command, &err) < 0 ||
	    (command.len > 0 && start_watcher(task, &command, &err) < 0))
		say("warning: you will not be notified of task %s: %s", task->name, err.text);
}
