#include "vmrun/task/standby/kind.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>

#include "bridge/hide/policy.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/digest/digest.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "common/text/units.h"
#include "vmrun/state/store/hiding.h"
#include "vmrun/vm/control/protocol.h"

#define MOUNTS_MAX (16 * MIB)

static void add(struct buf *facts, const char *label, const char *text)
{
	buf_printf(facts, "%s=%s%c", label, text, '\0');
}

static void add_machine(struct buf *facts, const struct task *task)
{
	add(facts, vm_accel_name(&task->vm), task->vm.image);
	buf_printf(facts, "%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", task->vm.cpus,
		   task->vm.memory_bytes, task->vm.disk_bytes);
	for (size_t i = 0; i < task->vm.limits.len; i++)
		add(facts, "limit", task->vm.limits.items[i]);
}

static int add_hiding(struct buf *facts, const struct places *places, const struct task *task,
		      struct err *err)
{
	AUTO(hide_policy_free) struct hide_policy policy = { 0 };
	AUTO(strv_free) struct strv args = { 0 };

	if (hiding_policy(places, task, &policy, err) < 0)
		return -1;
	/* Share paths matter only to --hide globs. With no glob, a standby VM suits any project. */
	if (policy.hide.len == 0)
		strv_free(&policy.glob_roots);
	hide_policy_to_args(&policy, &args);
	for (size_t i = 0; i < args.len; i++)
		add(facts, "hiding", args.items[i]);
	/* The shares worker looks a private place up once, and would not know a replacement. */
	for (size_t i = 0; i < policy.private_count; i++)
		buf_printf(facts, "%ju %ju\n", (uintmax_t)policy.privates[i].device,
			   (uintmax_t)policy.privates[i].inode);
	return 0;
}

static int add_build(struct buf *facts, struct err *err)
{
	AUTO_FREE char *dir = program_libexec(".", err);
	AUTO(strv_free) struct strv names = { 0 };

	if (!dir || dir_list(dir, &names, err) < 0)
		return -1;
	for (size_t i = 0; i < names.len; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", dir, names.items[i]);
		struct stat st;

		if (stat(path, &st) < 0)
			return err_sys(err, "cannot examine %s", path);
		buf_printf(facts, "%ju %jd.%ld %s%c", (uintmax_t)st.st_ino,
			   (intmax_t)st.st_ctim.tv_sec, st.st_ctim.tv_nsec, path, '\0');
	}
	return 0;
}

static void add_groups(struct buf *facts)
{
	AUTO_FREE gid_t *groups = xcalloc(NGROUPS_MAX, sizeof(*groups));
	int count = getgroups(NGROUPS_MAX, groups);

	buf_printf(facts, "%u %u", geteuid(), getegid());
	for (int i = 0; i < count; i++)
		buf_printf(facts, " %u", groups[i]);
}

/* What a supervisor inherits. It sees the mounts as they were when it started. */
static int add_surroundings(struct buf *facts, struct err *err)
{
	for (const char *const *name = ARGV("PATH", SUPERVISOR_GIT_VARIABLES); *name; name++)
		if (getenv(*name))
			add(facts, *name, getenv(*name));
	add_groups(facts);
	for (const char *const *name = ARGV("user", "pid", "net"); *name; name++) {
		AUTO_FREE char *path = xasprintf("/proc/self/ns/%s", *name);
		struct stat st;

		if (stat(path, &st) == 0)
			buf_printf(facts, " %s:%ju", *name, (uintmax_t)st.st_ino);
	}
	return file_read("/proc/self/mountinfo", MOUNTS_MAX, facts, err);
}

int kind_of(const struct places *places, const struct task *task, struct kind *out, struct err *err)
{
	AUTO(buf_free) struct buf facts = { 0 };

	add_machine(&facts, task);
	if (add_hiding(&facts, places, task, err) < 0 || add_build(&facts, err) < 0 ||
	    add_surroundings(&facts, err) < 0)
		return -1;
	digest_hex(facts.data, facts.len, out->text, KIND_LEN);
	return 0;
}

void kind_copy_fields(const struct task *task, struct task *blank)
{
	blank->vm.image = xstrdup(task->vm.image);
	blank->vm.kvm = task->vm.kvm;
	blank->vm.cpus = task->vm.cpus;
	blank->vm.memory_bytes = task->vm.memory_bytes;
	blank->vm.disk_bytes = task->vm.disk_bytes;
	strv_extend(&blank->vm.limits, strv_array(&task->vm.limits));
	strv_extend(&blank->hide, strv_array(&task->hide));
	strv_extend(&blank->unhide, strv_array(&task->unhide));
	blank->repo = xstrdup(task->hide.len > 0 ? task->repo : "/");
	if (task->hide.len > 0)
		shares_copy(&blank->shares, &task->shares, NULL);
}
