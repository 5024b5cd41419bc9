#include "vmrun/review/triggers/gitconfig.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "vmrun/review/triggers/treepath.h"
#include "vmrun/state/checkout/git.h"

#define HOOK_BYTES_MAX (1 << 20) /* a larger hook is not a script */
#define SETTINGS_BYTES_USUAL (1 << 20)

static const char *const include_keys[] = { "include.path", "includeif.*.path", NULL };

static const char *const command_keys[] = {
	"filter.*.clean",
	"filter.*.smudge",
	"filter.*.process",
	"diff.external",
	"diff.*.command",
	"diff.*.textconv",
	"merge.*.driver",
	"*tool.*.cmd",
	"core.fsmonitor",
	"core.attributesfile",
	"core.*command",
	"core.askpass",
	"*.editor",
	"core.pager",
	"pager.*",
	"interactive.difffilter",
	"credential.*helper",
	"gpg.*program",
	"gpg.*command",
	"gc.recentobjectshook",
	"hook.*.command",
	"trailer.*.cmd",
	"trailer.*.command",
	"alias.*",
	NULL,
};

static bool matches_any(const char *key, const char *const *globs)
{
	while (*globs && fnmatch(*globs, key, 0) != 0)
		globs++;
	return *globs;
}

static char *absolute(const char *folder, const char *path)
{
	const char *home = getenv("HOME");

	if (home && str_after(path, "~/"))
		return xasprintf("%s%s", home, path + 1);
	return *path == '/' ? xstrdup(path) : xasprintf("%s/%s", folder, path);
}

static char *read_host_link(void *context, const char *path)
{
	AUTO_FREE char *full = xasprintf("/%s", path);
	char target[PATH_MAX];
	ssize_t len = readlink(full, target, sizeof(target));

	(void)context;
	return len > 0 ? xstrndup(target, len) : NULL;
}

/* The part below the checkout's top of a path from the root, or NULL. */
static const char *within_tree(const struct checkout *checkout, const char *path)
{
	const char *rest = path ? str_after(path, checkout->top + 1) : NULL;

	if (!rest || (*rest && *rest != '/'))
		return NULL;
	return rest + (*rest == '/');
}

static void add_path(struct scan *scan, const char *from_root, bool is_folder, enum check check)
{
	const char *path = within_tree(scan->checkout, from_root);
	const struct rule *rule = scan->rules.by_check[check];

	if (path && *path)
		patterns_add_exact(&scan->rules.patterns, path, is_folder, rule);
	if (!path || *path || !is_folder)
		return;
	/* The top itself is the hooks folder, and not every file is a hook. */
	for (const char *const *hook = ARGV("/pre*-*", "/post-*", "/*-msg", "/push-to-checkout",
					    "/reference-transaction", "/sendemail-validate");
	     *hook; hook++)
		patterns_add(&scan->rules.patterns, *hook, rule);
}

/*
 * Adds rules for a path that the user's git reads. A draft may replace any symlink on the way, so
 * the path as written, its target and each symlink all get one.
 */
static void add_rules_for(struct scan *scan, const char *path, bool is_folder, enum check check)
{
	struct treepath_links links = { .read = read_host_link, .from_root = true };
	AUTO(strv_free) struct strv followed = { 0 };
	AUTO_FREE char *real = treepath_resolve(path, &links, &followed);
	AUTO_FREE char *written = treepath_resolve(path + strspn(path, "/"), NULL, NULL);

	add_path(scan, real, is_folder, check);
	add_path(scan, written, is_folder, check);
	for (size_t i = 0; i < followed.len; i++)
		add_path(scan, followed.items[i], false, check);
}

/* Git passes over an optional folder while it is absent, but a draft may add it. */
static void set_hooks_folder(struct scan *scan, const char *value, bool optional,
			     struct gitconfig *out)
{
	AUTO_FREE char *path = absolute(scan->checkout->top, value);

	if (optional && !file_exists(path))
		add_rules_for(scan, path, true, CHECK_GIT_HOOKS);
	else
		str_replace(&out->hooks, path);
}

static void read_setting(struct scan *scan, const char *origin, const char *entry,
			 struct gitconfig *out)
{
	const char *top = scan->checkout->top;
	const char *file = str_after(origin, "file:");
	AUTO_FREE char *key = xstrndup(entry, strcspn(entry, "\n"));
	const char *value = str_after(entry + strlen(key), "\n");
	const char *optional = value ? str_after(value, ":(optional)") : NULL;

	if (!value)
		return;
	value = optional ?: value;
	/* A hooks path of /dev/null from no file is vmrun's own, which turns hooks off. */
	if (str_eq(key, "core.hookspath") && (file || !str_eq(value, "/dev/null"))) {
		set_hooks_folder(scan, value, optional != NULL, out);
	} else if (matches_any(key, include_keys)) {
		AUTO_FREE char *includer = absolute(top, file ?: "");
		AUTO_FREE char *folder = treepath_folder(includer);
		AUTO_FREE char *path = absolute(folder, value);

		add_rules_for(scan, path, false, CHECK_GIT_SETTINGS);
	} else if (matches_any(key, command_keys)) {
		strv_push(&out->keys, key);
		strv_push(&out->commands, value + (*value == '!'));
	}
}

static void list_hooks(const struct gitconfig *config, struct strv *paths)
{
	AUTO(strv_free) struct strv names = { 0 };
	struct err unreadable;

	if (dir_list(config->hooks, &names, &unreadable) < 0)
		return;
	for (size_t i = 0; i < names.len; i++)
		if (!str_ends_with(names.items[i], ".sample"))
			strv_push_owned(paths, treepath_join(config->hooks, names.items[i]));
}

static void read_hook(const char *path, struct buf *text)
{
	struct err unreadable;
	struct stat st;

	if (stat(path, &st) == 0 && S_ISREG(st.st_mode) &&
	    file_read(path, HOOK_BYTES_MAX, text, &unreadable) < 0)
		buf_free(text);
}

int gitconfig_read(struct scan *scan, struct gitconfig *out, struct err *err)
{
	AUTO(git_free) struct git git = { 0 };
	AUTO(capture_free) struct capture io = { 0 };
	const char *origin, *entry, *last_origin = "";
	struct cursor in;

	/*
	 * Settings can hold tokens, and the sandbox inherits this memory. Reserve enough that the
	 * buffer never moves, which would leave a copy that buf_wipe() misses.
	 */
	buf_reserve(&io.out, SETTINGS_BYTES_USUAL);
	git_for_checkout(scan->checkout, &git);
	if (git_run(&git, ARGV("config", "--list", "--show-origin", "-z"), &io, err) < 0)
		return err_wrap(err, "cannot read your git settings");
	out->hooks = treepath_join(scan->checkout->common_dir, "hooks");
	in = cursor_over(io.out.data, io.out.len);
	while (cursor_string(&in, &origin) && cursor_string(&in, &entry)) {
		/* ~/.gitconfig itself may be a symlink into the tree. */
		if (!str_eq(origin, last_origin) && str_after(origin, "file:")) {
			AUTO_FREE char *path =
				absolute(scan->checkout->top, origin + strlen("file:"));

			add_rules_for(scan, path, false, CHECK_GIT_SETTINGS);
		}
		last_origin = origin;
		read_setting(scan, origin, entry, out);
	}
	buf_wipe(&io.out);
	add_rules_for(scan, out->hooks, true, CHECK_GIT_HOOKS);
	list_hooks(out, &out->hook_paths);
	out->hook_texts = xcalloc(out->hook_paths.len + 1, sizeof(*out->hook_texts));
	for (size_t i = 0; i < out->hook_paths.len; i++) {
		add_rules_for(scan, out->hook_paths.items[i], false, CHECK_GIT_HOOKS);
		read_hook(out->hook_paths.items[i], &out->hook_texts[i]);
	}
	return 0;
}

static void follow_hook(struct calls *calls, const char *path, const struct buf *text)
{
	const struct scan *scan = calls->referrers->scan;
	const char *inside = within_tree(scan->checkout, path + 1);
	AUTO_FREE char *folder = inside ? treepath_folder(inside) : xstrdup(".git/hooks");

	called_files_flag(calls, &(struct caller){ .name = inside ?: path,
						   .folder = folder,
						   .rule = scan->rules.by_check[CHECK_GIT_HOOKS],
						   .text = cursor_over(buf_str(text), text->len) });
}

void gitconfig_follow(const struct gitconfig *config, struct calls *calls)
{
	const struct rule *rule = calls->referrers->scan->rules.by_check[CHECK_GIT_SETTINGS];

	for (size_t i = 0; i < config->keys.len; i++) {
		AUTO_FREE char *name = xasprintf("your git setting %s", config->keys.items[i]);
		const char *command = config->commands.items[i];

		called_files_flag(
			calls, &(struct caller){ .name = name,
						 .folder = "",
						 .rule = rule,
						 .text = cursor_over(command, strlen(command)) });
	}
	for (size_t i = 0; i < config->hook_paths.len; i++)
		follow_hook(calls, config->hook_paths.items[i], &config->hook_texts[i]);
}

void gitconfig_free(struct gitconfig *config)
{
	strv_free(&config->keys);
	strv_free(&config->commands);
	free(config->hooks);
	for (size_t i = 0; i < config->hook_paths.len; i++)
		buf_free(&config->hook_texts[i]);
	free(config->hook_texts);
	strv_free(&config->hook_paths);
}
