/* The steps that carry content: a file to write, or a script to run. */
#include <string.h>

#include "cloud-init/steps/passwd.h"
#include "cloud-init/steps/steps.h"
#include "cloud-init/steps/tool.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"

static int unknown_owner(const char *kind, const char *name, struct err *err)
{
	err_format(err, 0, "there is no %s '%s'", kind, name);
	return err_hint(err, "Files are written before users and groups are made, unless they have "
			     "`defer: true`.");
}

/* The file itself, and each folder above it that is yet to be made. */
static void list_new_paths(const struct target *target, const char *file, struct strv *out)
{
	AUTO_FREE char *path = target_path(target, file);
	char *slash;

	strv_push(out, path);
	while ((slash = strrchr(path, '/')) && slash != path) {
		*slash = '\0';
		if (access(path, F_OK) == 0)
			return;
		strv_push(out, path);
	}
}

int step_file(const struct target *target, const struct msg *step, struct err *err)
{
	const char *user = msg_get(step, "user");
	const char *group = msg_get(step, "group");
	struct target_file file = { .set_mode = true, .append = step_flag(step, "append") };
	const char *mode;
	AUTO(buf_free) struct buf content = { 0 };
	AUTO(strv_free) struct strv new_paths = { 0 };
	uid_t uid = -1;
	gid_t gid = -1;

	if (user && !passwd_find_uid(target, user, &uid))
		return unknown_owner("user", user, err);
	if (group && !passwd_find_gid(target, group, &gid))
		return unknown_owner("group", group, err);
	if (step_text(step, "path", &file.path, err) < 0 ||
	    step_text(step, "mode", &mode, err) < 0 || step_content(step, &content, err) < 0)
		return -1;
	file.mode = strtoul(mode, NULL, 8);
	list_new_paths(target, file.path, &new_paths);
	if (target_write(target, &file, &content, err) < 0)
		return -1;
	/* Last, as in cloud-init, though the kernel then drops a set-user-ID bit. */
	for (size_t i = 0; (user || group) && i < new_paths.len; i++)
		if (chown(new_paths.items[i], uid, gid) < 0)
			return err_sys(err, "cannot set the owner of %s", file.path);
	return 0;
}

int step_script(const struct target *target, const struct msg *step, struct err *err)
{
	AUTO_FREE char *name = xasprintf("%s/user-data", target->run_dir);
	const struct target_file file = { .path = name, .mode = 0700 };
	AUTO_FREE char *path = target_path(target, file.path);
	const struct tool script = { .argv = ARGV(path),
				     .name = "the script",
				     .variable = "INSTANCE_ID=" STEPS_INSTANCE_ID };
	AUTO(buf_free) struct buf content = { 0 };
	int result;

	if (step_content(step, &content, err) < 0 || target_write(target, &file, &content, err) < 0)
		return -1;
	result = tool_run(target, &script, err);
	/* A background job may still be reading this script, so the next must be a new file. */
	unlink(path);
	if (result < 0 && err->code == ENOENT) {
		const char *text = buf_str(&content);

		err_format(err, 0, "the image lacks the program in '%.*s'",
			   (int)strcspn(text, "\n"), text);
		return err_hint(err, "Name another, or use an image that has it.");
	}
	return result;
}
