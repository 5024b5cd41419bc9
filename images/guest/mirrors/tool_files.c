#include "images/guest/mirrors/tool_files.h"

#include <limits.h>
#include <signal.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "common/text/say.h"
#include "common/wire/guest.h"
#include "images/guest/network/setting.h"

#define NPMRC "npmrc"
#define DOCKER_MERGER "/usr/local/libexec/docker-runtime/merge-settings"
#define MERGE_TIMEOUT_MS 20000

/* Where there is a choice, a place that images and users seldom have a file in. */
static const struct tool_file {
	const char *name;
	const char *link;     /* NULL if it needs none */
	const char *pid_file; /* of a daemon that reads the file again on SIGHUP */
	/* If the image has this program, it joins the file to the image's own, and there is no
	 * link. */
	const char *merger;
	/* Its lines are NAME=VALUE. Only commands that already run need the link. */
	bool holds_variables;
} tool_files[] = {
	{ "bundler.yaml", .link = GUEST_HOME "/.bundle/config" },
	{ "bundler.yaml", .link = "/root/.bundle/config" },
	{ "cargo.toml", .link = "/.cargo/config.toml" },
	{ "daemon.json", .link = "/etc/docker/daemon.json", .pid_file = "run/docker.pid",
	  .merger = DOCKER_MERGER },
	{ "gemrc", .link = "/etc/gemrc" },
	{ "github.env", .holds_variables = true },
	{ "go.env", .link = GUEST_HOME "/.config/go/env", .holds_variables = true },
	{ "nix.conf", .link = "/etc/xdg/nix/nix.conf" },
	/* npm finds it by a variable. Yarn 1 looks in each folder above a project, except the root.
	 */
	{ NPMRC, .link = "/home/.npmrc" },
	{ "pip.conf", .link = "/etc/xdg/pip/pip.conf" },
	{ "settings.xml", .link = GUEST_HOME "/.m2/settings.xml" },
	{ "settings.xml", .link = "/root/.m2/settings.xml" },
	{ "uv.toml", .link = "/etc/uv/uv.toml" },
};

static bool links_to(const char *path, const char *target)
{
	char found[PATH_MAX] = "";

	return readlink(path, found, sizeof(found) - 1) > 0 && str_eq(found, target);
}

static void give_to_user(const char *path)
{
	if (chown(path, GUEST_UID, GUEST_GID) < 0)
		say("warning: cannot give %s to " GUEST_USER ": %m", path);
}

/* A tool goes on to write in its folder, so in the user's home that must be the user's. */
static void make_parents(char *path, size_t root_len)
{
	for (char *slash = path + root_len; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (mkdir(path, 0755) == 0 && path_is_within(path + root_len, GUEST_HOME))
			give_to_user(path);
	}
}

/* A file that is there already stays, and a damaged disk should still boot. */
static void update_link(const struct tool_file *file, const char *dir, const char *root,
			bool is_wanted)
{
	AUTO_FREE char *path = xasprintf("%s%s", root, file->link);
	AUTO_FREE char *target = xasprintf("%s/%s", dir, file->name);

	/* `bundle config set` and `go env -w` write through the link. */
	if (is_wanted && path_is_within(file->link, GUEST_HOME))
		give_to_user(target);
	if (links_to(path, target) == is_wanted)
		return;
	if (is_wanted)
		make_parents(path, strlen(root));
	if ((is_wanted ? symlink(target, path) : unlink(path)) < 0)
		say("warning: cannot point %s at the host's mirrors: %m", path);
}

/* NULL if the image has none. The caller frees it. */
static char *find_merger(const struct tool_file *file, const char *root)
{
	AUTO_FREE char *path = file->merger ? xasprintf("%s%s", root, file->merger) : NULL;

	return path && file_exists(path) ? take_ptr(&path) : NULL;
}

static int ask_to_reload(const char *root, const char *merger, const char *pid_file,
			 struct err *err)
{
	AUTO(capture_free)
	struct capture output = { .timeout_ms = MERGE_TIMEOUT_MS };
	AUTO(buf_free) struct buf text = { 0 };
	long pid;

	if (merger && spawn_check(&(struct spawn){ .argv = ARGV(merger) }, &output, err) < 0)
		return -1;
	setting_load(root, pid_file, &text);
	pid = strtol(buf_str(&text), NULL, 10);
	if (pid > 1)
		kill((pid_t)pid, SIGHUP);
	return 0;
}

int tool_files_apply(const char *dir, const char *root, const struct msg *request, struct err *err)
{
	bool commands_run = msg_get(request, "commands_run");
	AUTO(strv_free) struct strv names = { 0 };
	AUTO(strv_free) struct strv texts = { 0 };

	msg_get_list(request, "tool_file", &names);
	msg_get_list(request, "tool_text", &texts);
	for (size_t i = 0; i < MIN(names.len, texts.len); i++) {
		const struct buf text = { .data = texts.items[i], .len = strlen(texts.items[i]) };

		if (setting_store(dir, names.items[i], &text, err) < 0)
			return -1;
	}
	for (size_t i = 0; i < ARRAY_LEN(tool_files); i++) {
		const struct tool_file *file = &tool_files[i];
		AUTO_FREE char *merger = find_merger(file, root);

		if (file->link)
			update_link(file, dir, root,
				    !merger && (commands_run || !file->holds_variables) &&
					    setting_has_content(dir, file->name));
		if (file->pid_file && commands_run && strv_contains(&names, file->name) &&
		    ask_to_reload(root, merger, file->pid_file, err) < 0)
			return -1;
	}
	return 0;
}

void tool_files_list_variables(const char *dir, struct strv *env)
{
	/* Even if it is empty, so that a later change reaches running commands. */
	strv_push_owned(env, xasprintf("npm_config_globalconfig=%s/" NPMRC, dir));
	for (size_t i = 0; i < ARRAY_LEN(tool_files); i++) {
		AUTO(buf_free) struct buf text = { 0 };

		if (tool_files[i].holds_variables)
			setting_load(dir, tool_files[i].name, &text);
		strv_split(env, buf_str(&text), text.len, '\n');
	}
}
