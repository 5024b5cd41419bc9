#include "common/sandbox/sandbox.h"

#include <linux/capability.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/os/rlimit.h"
#include "common/sandbox/contents.h"
#include "common/sandbox/landlock.h"
#include "common/sandbox/namespace.h"
#include "common/sandbox/root.h"
#include "common/sandbox/syscall_filter.h"

static bool entered;

/* LeakSanitizer asks this at exit. It cannot work without /proc, and would fail the process. */
int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
	return entered;
}

/* Only AddressSanitizer defines this. Its terabytes of shadow memory count as data. */
void __asan_init(void) __attribute__((weak));

/* A nested user namespace would have all capabilities again. The limit affects only ours. */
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
	return syscall(SYS_capset, &header, none) < 0 ? err_sys(err, "cannot drop capabilities")
						      : 0;
}

static int enter_namespaces(const struct role *role, const struct contents *contents,
			    struct err *err)
{
	int kinds = CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWUTS | (role->network ? 0 : CLONE_NEWNET);

	if (namespace_enter(kinds, err) < 0 || forbid_user_namespaces(err) < 0 ||
	    root_build(contents, err) < 0)
		return -1;
	return drop_capabilities(err);
}

/* After the user namespace is made, so that only the processes in it are counted. */
static int limit_resources(const struct role *role, struct err *err)
{
	if (rlimit_lower(RLIMIT_CORE, NO_CORE_BYTES, "core dumps", err) < 0 ||
	    rlimit_lower(RLIMIT_NPROC, role->threads_max, "threads", err) < 0)
		return -1;
	if (role->data_max_bytes == 0 || __asan_init)
		return 0;
	return rlimit_lower(RLIMIT_DATA, role->data_max_bytes, "memory", err);
}

int sandbox_apply(const struct sandbox *sandbox, unsigned protections, struct err *err)
{
	const struct role *role = sandbox->role;
	AUTO(contents_free) struct contents contents = { 0 };
	bool own_root = protections & PROTECT_NAMESPACES;

	entered = true;
	contents_list(sandbox, &contents);
	if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) < 0)
		return err_sys(err, "cannot give up new privileges");
	if (own_root &&
	    (enter_namespaces(role, &contents, err) < 0 || limit_resources(role, err) < 0))
		return -1;
	if (protections & PROTECT_LANDLOCK &&
	    landlock_apply(&contents, own_root, role->network, err) < 0)
		return -1;
	return protections & PROTECT_SECCOMP ? syscall_filter_apply(role->filter, err) : 0;
}

int sandbox_enter(const struct sandbox *sandbox, struct err *err)
{
	if (sandbox_apply(sandbox, PROTECT_ALL, err) < 0)
		return err_wrap(err, "cannot enter the sandbox");
	return 0;
}

int sandbox_check_kernel(struct err *err)
{
	return landlock_abi(err) < 0 ? -1 : syscall_filter_check(err);
}
