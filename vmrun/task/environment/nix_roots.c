#include "vmrun/task/environment/nix_roots.h"

#include <limits.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/wire/guest.h"
#include "vmrun/state/checkout/git.h"

#define LINKS_MAX 8 /* from a name in the settings to the store */

struct finder {
	const struct checkout *checkout;
	const char *nix_dir;
	struct strv registered; /* the symlinks outside nix_dir that Nix takes for roots */
	struct strv *paths;
};

static void finder_free(struct finder *finder)
{
	strv_free(&finder->registered);
}

/* The link's target as an absolute path, or NULL. The caller frees it. */
static char *read_link(const char *link)
{
	char target[PATH_MAX] = "";

	if (readlink(link, target, sizeof(target) - 1) <= 0)
		return NULL;
	if (*target == '/')
		return xstrdup(target);
	return xasprintf("%.*s/%s", (int)(strrchr(link, '/') - link), link, target);
}

static void read_registered(struct finder *finder)
{
	AUTO_FREE char *dir = xasprintf("%s/gcroots/auto", finder->nix_dir);
	AUTO(strv_free) struct strv names = { 0 };
	struct err ignored;

	dir_list(dir, &names, &ignored);
	for (size_t i = 0; i < names.len; i++) {
		AUTO_FREE char *entry = xasprintf("%s/%s", dir, names.items[i]);
		char *link = read_link(entry);

		if (link)
			strv_push_owned(&finder->registered, link);
	}
}

/* The path, with symlinks resolved in all but its last name, or NULL. The caller frees it. */
static char *resolve_folder(const char *path)
{
	const char *name = strrchr(path, '/');
	AUTO_FREE char *dir = xstrndup(path, MAX(name - path, 1));
	AUTO_FREE char *real = realpath(dir, NULL);

	return real ? xasprintf("%s%s", real, name) : NULL;
}

/* Nix keeps the path that it was given, which may lead through a link to the checkout. */
static bool is_registered(const struct finder *finder, const char *real)
{
	for (size_t i = 0; i < finder->registered.len; i++) {
		const char *link = finder->registered.items[i];
		AUTO_FREE char *found =
			str_eq(basename(link), basename(real)) ? resolve_folder(link) : NULL;

		if (found && str_eq(found, real))
			return true;
	}
	return false;
}

/* Whether git has a file at or under path, so that a commit may have put it there. */
static bool is_tracked(const struct checkout *checkout, const char *path)
{
	AUTO_FREE char *pathspec = xasprintf(":(literal)%s", path);
	AUTO(capture_free) struct capture io = { 0 };
	AUTO(git_free) struct git git = { 0 };
	struct err ignored;

	git_for_checkout(checkout, &git);
	return git_run(&git, ARGV("ls-files", "--recurse-submodules", "--", pathspec), &io,
		       &ignored) < 0 ||
	       io.out.len > 0;
}

/* Nix would build a derivation that it is asked to pin. */
static bool is_usable_store_path(const char *path)
{
	const char *name = str_after(path, NIX_STORE_DIR "/");

	return name && *name && *name != '.' && !strpbrk(name, "/!^") &&
	       !str_ends_with(name, ".drv");
}

static void add_path(struct finder *finder, const char *path)
{
	if (!strv_contains(finder->paths, path))
		strv_push(finder->paths, path);
}

/* .direnv has the shell's profile and, from nix-direnv, the flake's inputs. */
static void add_direnv_roots(struct finder *finder)
{
	AUTO_FREE char *dir = xasprintf("%s/.direnv", finder->checkout->top);
	AUTO(strv_free) struct strv found = { 0 };

	for (size_t i = 0; i < finder->registered.len; i++) {
		const char *link = finder->registered.items[i];
		AUTO_FREE char *real = strstr(link, "/.direnv/") ? resolve_folder(link) : NULL;
		AUTO_FREE char *target = real && path_is_within(real, dir) ? read_link(real) : NULL;

		if (target && is_usable_store_path(target))
			strv_push(&found, target);
	}
	if (found.len == 0 || is_tracked(finder->checkout, dir))
		return;
	for (size_t i = 0; i < found.len; i++)
		add_path(finder, found.items[i]);
}

static int add_named_root(struct finder *finder, const char *link, int links_left, struct err *err)
{
	AUTO_FREE char *real = resolve_folder(link);
	AUTO_FREE char *target = real ? read_link(real) : NULL;
	const char *top = finder->checkout->top;
	AUTO_FREE char *above = xasprintf("%s/..", top);

	if (!target || links_left == 0) {
		err_format(err, 0, "%s is not a symlink that leads to " NIX_STORE_DIR, link);
		return err_hint(err, "Make one with: nix develop --profile PATH");
	}
	if ((path_is_within(link, top) && !path_is_within(link, above) && !str_eq(real, link)) ||
	    (path_is_within(real, top) && is_tracked(finder->checkout, real)))
		return err_set(err,
			       "%s is committed, or in a linked folder, so anyone may have made it",
			       link);
	if (!path_is_within(target, NIX_STORE_DIR))
		return add_named_root(finder, target, links_left - 1, err);
	if (!is_usable_store_path(target) ||
	    (!path_is_within(real, finder->nix_dir) && !is_registered(finder, real))) {
		err_format(err, 0, "%s is not a garbage-collector root of something built", link);
		return err_hint(err, "Make one with: nix develop --profile PATH");
	}
	add_path(finder, target);
	return 0;
}

int nix_roots_find(const struct checkout *checkout, const struct settings *settings,
		   const char *nix_dir, struct strv *paths, struct err *err)
{
	AUTO(finder_free) struct finder finder = { checkout, nix_dir, .paths = paths };

	read_registered(&finder);
	add_direnv_roots(&finder);
	for (const struct setting *item = settings->items; item < settings->items + settings->len;
	     item++)
		if (item->key == SETTING_NIX_ROOT &&
		    add_named_root(&finder, item->text, LINKS_MAX, err) < 0)
			return err_wrap(err, "%s", item->origin);
	if (paths->len > NIX_ROOTS_MAX)
		return err_set(err, "the project has more than %d Nix roots", NIX_ROOTS_MAX);
	strv_sort(paths);
	return 0;
}
