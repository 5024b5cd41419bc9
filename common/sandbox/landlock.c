#include "common/sandbox/landlock.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "common/base/cleanup.h"

/* The parts of the kernel's interface that are newer than Debian 12's headers. */
#define FS_TRUNCATE (1ULL << 14)
#define FS_IOCTL_DEV (1ULL << 15)
#define NET_BIND_TCP (1ULL << 0)
#define NET_CONNECT_TCP (1ULL << 1)
#define SCOPE_ABSTRACT_UNIX_SOCKET (1ULL << 0)
#define SCOPE_SIGNAL (1ULL << 1)
#define RULE_NET_PORT 2

/*
 * landlock_ruleset_attr: the rights that are denied unless a rule allows them. An older kernel
 * accepts the later fields if they are 0.
 */
struct handled {
	uint64_t files;
	uint64_t network;
	uint64_t scopes;
};

struct port_rule {
	uint64_t rights;
	uint64_t port;
};

#define FS(name) LANDLOCK_ACCESS_FS_##name
#define FS_AT_ABI_MIN ((FS(REFER) << 1) - 1)
#define FS_READ (FS(READ_FILE) | FS(READ_DIR))
/* No devices, FIFOs or symlinks can be made, and nothing written can be run. */
#define FS_WRITE                                                                                   \
	(FS_READ | FS(WRITE_FILE) | FS_TRUNCATE | FS_IOCTL_DEV | FS(MAKE_REG) | FS(MAKE_DIR) |     \
	 FS(REMOVE_FILE) | FS(REMOVE_DIR) | FS(REFER))
/* A rule for anything but a folder may have only these. */
#define FS_OF_FILES (FS(READ_FILE) | FS(WRITE_FILE) | FS(EXECUTE) | FS_TRUNCATE | FS_IOCTL_DEV)

static const uint64_t rights_of[] = {
	[ENTRY_READABLE] = FS_READ,
	[ENTRY_RUNNABLE] = FS_READ | FS(EXECUTE),
	[ENTRY_DEVICE] = FS_READ | FS(WRITE_FILE) | FS_TRUNCATE,
	[ENTRY_WRITABLE] = FS_WRITE | FS(MAKE_SOCK),
	[ENTRY_SCRATCH] = FS_WRITE,
};

int landlock_abi(struct err *err)
{
	int abi =
		(int)syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);

	if (abi >= LANDLOCK_ABI_MIN)
		return abi;
	if (abi >= 0) {
		err_set(err, "this kernel's Landlock is version %d, and the sandboxes need %d", abi,
			LANDLOCK_ABI_MIN);
		return err_hint(err, "Boot Linux 5.19 or later.");
	}
	err_sys(err, "the sandboxes need Landlock");
	if (err->code == EOPNOTSUPP)
		return err_hint(err, "It is turned off: boot with 'landlock' added to the kernel's "
				     "lsm= option. /sys/kernel/security/lsm has the present list.");
	return err_hint(err, "Boot Linux 5.19 or later, built with CONFIG_SECURITY_LANDLOCK. In a "
			     "container, allow the landlock_* system calls.");
}

static int ruleset_new(const struct handled *handled, struct err *err)
{
	int ruleset = (int)syscall(SYS_landlock_create_ruleset, handled, sizeof(*handled), 0);

	return ruleset < 0 ? err_sys(err, "cannot create Landlock's rules") : ruleset;
}

static int ruleset_enforce(int ruleset, struct err *err)
{
	if (syscall(SYS_landlock_restrict_self, ruleset, 0) < 0)
		return err_sys(err, "cannot enforce Landlock's rules");
	return 0;
}

static int allow_path(int ruleset, const char *path, uint64_t rights, struct err *err)
{
	AUTO_FD int fd = open(path, O_PATH | O_CLOEXEC);
	struct landlock_path_beneath_attr rule = { .allowed_access = rights, .parent_fd = fd };
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0)
		return err_sys(err, "cannot open %s for Landlock", path);
	if (!S_ISDIR(st.st_mode))
		rule.allowed_access &= FS_OF_FILES;
	if (syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) < 0)
		return err_sys(err, "cannot add Landlock's rule for %s", path);
	return 0;
}

static struct handled handled_at(int abi, bool network)
{
	struct handled handled = { .files = FS_AT_ABI_MIN };

	if (abi >= LANDLOCK_ABI_TRUNCATE)
		handled.files |= FS_TRUNCATE;
	if (abi >= LANDLOCK_ABI_TCP)
		handled.network = NET_BIND_TCP | (network ? 0 : NET_CONNECT_TCP);
	if (abi >= LANDLOCK_ABI_IOCTL)
		handled.files |= FS_IOCTL_DEV;
	if (abi >= LANDLOCK_ABI_SCOPES)
		handled.scopes = SCOPE_ABSTRACT_UNIX_SOCKET | SCOPE_SIGNAL;
	return handled;
}

int landlock_apply(const struct contents *contents, bool own_root, bool network, struct err *err)
{
	int abi = landlock_abi(err);
	struct handled handled = handled_at(abi, network);
	AUTO_FD int ruleset = abi < 0 ? -1 : ruleset_new(&handled, err);

	if (ruleset < 0)
		return -1;
	if (contents->root &&
	    allow_path(ruleset, own_root ? "/" : contents->root, FS_READ, err) < 0)
		return -1;
	for (size_t i = 0; i < contents->count; i++) {
		const struct entry *entry = &contents->entries[i];
		const char *path = own_root ? entry->target : entry->source;

		if (path && entry->kind != ENTRY_SYMLINK && entry->kind != ENTRY_FOLDER &&
		    allow_path(ruleset, path, rights_of[entry->kind] & handled.files, err) < 0)
			return -1;
	}
	return ruleset_enforce(ruleset, err);
}

int landlock_limit_ports(const uint16_t *ports, size_t count, struct err *err)
{
	int abi = landlock_abi(err);
	AUTO_FD int ruleset = -1;

	if (abi < LANDLOCK_ABI_TCP)
		return abi < 0 ? -1 : 0;
	ruleset = ruleset_new(&(struct handled){ .network = NET_CONNECT_TCP }, err);
	if (ruleset < 0)
		return -1;
	for (size_t i = 0; i < count; i++) {
		struct port_rule rule = { .rights = NET_CONNECT_TCP, .port = ports[i] };

		if (syscall(SYS_landlock_add_rule, ruleset, RULE_NET_PORT, &rule, 0) < 0)
			return err_sys(err, "cannot add Landlock's rule for port %u", ports[i]);
	}
	return ruleset_enforce(ruleset, err);
}
