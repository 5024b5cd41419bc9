#include "bridge/sandbox/sandbox.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "bridge/sandbox/namespace.h"
#include "bridge/sandbox/tree.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"

/* Each may be missing. Where /usr is merged, the aliases are links into it, and stay so inside. */
static const char *const usr_aliases[] = { "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32" };
static const char *const program_paths[] = {
	"/usr",      "/etc/ld.so.cache", "/etc/alternatives", "/dev/null",
	"/dev/zero", "/dev/random",      "/dev/urandom",
};
/* The C library has the "files" and "dns" services built in, and skips those it cannot load. */
static const char *const resolver_paths[] = {
	"/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/host.conf", "/etc/gai.conf",
};

/* One thing to put in the new root: a tree, or else a symlink. */
struct item {
	const char *target;
	int tree;
	char *link;
};

/*
 * Everything is gathered while the old root is whole, and placed once it has gone. So no source is
 * ever covered, and no symlink in a target leads outside.
 */
struct items {
	struct item *at;
	size_t count;
};

static void items_add(struct items *items, struct item item)
{
	items->at = xreallocarray(items->at, items->count + 1, sizeof(item));
	items->at[items->count++] = item;
}

static void items_free(struct items *items)
{
	for (size_t i = 0; i < items->count; i++) {
		close_fd(&items->at[i].tree);
		free(items->at[i].link);
	}
	free(items->at);
}

static int gather_bind(struct items *items, const struct sandbox_bind *bind, struct err *err)
{
	int tree = tree_copy(bind->source, bind->writable ? TREE_WRITABLE : 0, err);

	if (tree < 0)
		return -1;
	items_add(items, (struct item){ .target = bind->target ?: bind->source, .tree = tree });
	return 0;
}

static int gather_if_present(struct items *items, const char *path, struct err *err)
{
	struct sandbox_bind bind = { .source = path };

	return access(path, F_OK) == 0 ? gather_bind(items, &bind, err) : 0;
}

static int gather_alias(struct items *items, const char *path, struct err *err)
{
	char link[PATH_MAX];
	ssize_t len = readlink(path, link, sizeof(link));

	if (len < 0)
		return gather_if_present(items, path, err);
	items_add(items, (struct item){ .target = path, .tree = -1, .link = xstrndup(link, len) });
	return 0;
}

static int gather_for_programs(struct items *items, struct err *err)
{
	for (size_t i = 0; i < ARRAY_LEN(program_paths); i++)
		if (gather_if_present(items, program_paths[i], err) < 0)
			return -1;
	for (size_t i = 0; i < ARRAY_LEN(usr_aliases); i++)
		if (gather_alias(items, usr_aliases[i], err) < 0)
			return -1;
	return 0;
}

static int gather_for_resolver(struct items *items, struct err *err)
{
	for (size_t i = 0; i < ARRAY_LEN(resolver_paths); i++)
		if (gather_if_present(items, resolver_paths[i], err) < 0)
			return -1;
	return 0;
}

static int gather_scratch(struct items *items, const char *path, struct err *err)
{
	int tree = tree_new(err);

	if (tree < 0)
		return -1;
	items_add(items, (struct item){ .target = path, .tree = tree });
	return 0;
}

static int place(const struct item *item, struct err *err)
{
	if (!item->link)
		return tree_attach(item->tree, item->target, err);
	if (symlink(item->link, item->target) < 0)
		return err_sys(err, "cannot create %s", item->target);
	return 0;
}

static int switch_root(const char *folder, struct err *err)
{
	AUTO_FD int root = folder ? tree_copy(folder, TREE_LIVE, err) : tree_new(err);

	if (root < 0 || tree_attach(root, "/", err) < 0)
		return -1;
	/* Pivoting onto itself stacks the old root on the new one, so it needs no folder there. */
	if (fchdir(root) < 0 || syscall(SYS_pivot_root, ".", ".") < 0 ||
	    umount2(".", MNT_DETACH) < 0 || chdir("/") < 0)
		return err_sys(err, "cannot change the root");
	return 0;
}

static int build_root(const struct sandbox *sandbox, struct err *err)
{
	AUTO(items_free) struct items items = { 0 };
	struct mount_attr read_only = { .attr_set = MOUNT_ATTR_RDONLY };

	if (sandbox->runs_programs && gather_for_programs(&items, err) < 0)
		return -1;
	if (sandbox->network && gather_for_resolver(&items, err) < 0)
		return -1;
	if (sandbox->scratch && gather_scratch(&items, sandbox->scratch, err) < 0)
		return -1;
	for (size_t i = 0; i < sandbox->bind_count; i++)
		if (gather_bind(&items, &sandbox->binds[i], err) < 0)
			return -1;
	if (switch_root(sandbox->root, err) < 0)
		return -1;
	for (size_t i = 0; i < items.count; i++)
		if (place(&items.at[i], err) < 0)
			return -1;
	if (mount_setattr(AT_FDCWD, "/", 0, &read_only, sizeof(read_only)) < 0)
		return err_sys(err, "cannot make the root read-only");
	return 0;
}

/* A further one would come with a full set of capabilities. The limit is this namespace's own. */
static int forbid_user_namespaces(struct err *err)
{
	return file_write("/proc/sys/user/max_user_namespaces", "0", 1, 0, err);
}

static int drop_capabilities(struct err *err)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	for (unsigned long cap = 0; prctl(PR_CAPBSET_READ, cap) >= 0; cap++)
		if (prctl(PR_CAPBSET_DROP, cap) < 0)
			return err_sys(err, "cannot drop capability %lu", cap);
	if (syscall(SYS_capset, &header, none) < 0 ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) < 0)
		return err_sys(err, "cannot drop capabilities");
	return 0;
}

static bool entered;

/* LeakSanitizer asks this at exit. It cannot work without /proc, and would fail the process. */
int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
	return entered;
}

int sandbox_enter(const struct sandbox *sandbox, struct err *err)
{
	int kinds =
		CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWUTS | (sandbox->network ? 0 : CLONE_NEWNET);

	entered = true;
	if (namespace_enter(kinds, err) < 0 || forbid_user_namespaces(err) < 0 ||
	    build_root(sandbox, err) < 0 || drop_capabilities(err) < 0)
		return err_wrap(err, "cannot enter the sandbox");
	return 0;
}
