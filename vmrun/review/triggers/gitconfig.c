#include "vmrun/review/triggers/gitconfig.h"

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
	AUTO_FREE char *quoted = patterns_quote(path ?: "");
	AUTO_FREE char *pattern = xasprintf("/%s%s", quoted, is_folder ? "/" : "");

	if (path && *path)
		patterns_add(&scan->rules.patterns, pattern, rule);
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
	} else if (patterns_match_word(key, include_keys)) {
		AUTO_FREE char *includer = absolute(top, file ?: "");
		AUTO_FREE char *folder = treepath_folder(includer);
		AUTO_FREE char *path = absolute(folder, value);

		add_rules_for(scan, path, false, CHECK_GIT_SETTINGS);
	} else if (patterns_match_word(key, command_keys)) {
		value += *value == '!';
		ARRAY_PUSH(out->callers, out->len,
			   (struct caller){ xasprintf("your git setting %s", key), xstrdup(""),
					    scan->rules.by_check[CHECK_GIT_SETTINGS],
					    cursor_over(xstrdup(value), strlen(value)) });
	}
}

static void read_hook(struct scan *scan, const char *name, struct gitconfig *out)
{
	AUTO_FREE char *path = treepath_join(out->hooks, name);
	const char *inside = within_tree(scan->checkout, path + 1);
	struct buf text = { 0 };
	struct err unreadable;
	struct stat st;

	add_rules_for(scan, path, false, CHECK_GIT_HOOKS);
	if (stat(path, &st) == 0 && S_ISREG(st.st_mode) &&
	    file_read(path, HOOK_BYTES_MAX, &text, &unreadable) < 0)
		buf_free(&text);
	ARRAY_PUSH(out->callers, out->len,
		   (struct caller){ xstrdup(inside ?: path),
				    inside ? treepath_folder(inside) : xstrdup(".git/hooks"),
				    scan->rules.by_check[CHECK_GIT_HOOKS],
				    cursor_over(text.data, text.len) });
}

int gitconfig_read(struct scan *scan, struct gitconfig *out, struct err *err)
{
	AUTO(git_free) struct git git = { 0 };
	AUTO(capture_free) struct capture io = { 0 };
	const char *origin, *entry, *last_origin = "";
	AUTO(strv_free) struct strv hooks = { 0 };
	struct err unreadable;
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
	dir_list(out->hooks, &hooks, &unreadable);
	for (size_t i = 0; i < hooks.len; i++)
		if (!str_ends_with(hooks.items[i], ".sample"))
			read_hook(scan, hooks.items[i], out);
	return 0;
}

void gitconfig_free(struct gitconfig *config)
{
	for (size_t i = 0; i < config->len; i++) {
		free((char *)config->callers[i].name);
		free((char *)config->callers[i].folder);
		free((char *)config->callers[i].text.at);
	}
	free(config->callers);
	free(config->hooks);
}
