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

/* The shares worker looks each private place up once, and would not know a replacement. */
static int add_private_places(struct buf *facts, const struct places *places, const struct vm *vm,
			      struct err *err)
{
	AUTO(hide_policy_free) struct hide_policy policy = { 0 };

	if (hiding_vm_policy(places, vm, &policy, err) < 0)
		return -1;
	for (size_t i = 0; i < policy.private_count; i++) {
		const struct private_place *place = &policy.privates[i];

		buf_printf(facts, "%ju %ju %s%c", (uintmax_t)place->device, (uintmax_t)place->inode,
			   place->path, '\0');
	}
	return 0;
}

/* An upgrade replaces these files. */
static int add_programs(struct buf *facts, struct err *err)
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

void kind_describe_vm(const struct task *task, struct vm *out)
{
	task_describe_vm(task, out);
	free(take_ptr(&out->name));
	free(take_ptr(&out->dir));
	/* Share paths matter only to --hide globs. With no glob, a standby VM suits any project. */
	if (out->hide.len == 0)
		strv_free(&out->glob_roots);
}

int kind_of(const struct places *places, const struct task *task, struct kind *out, struct err *err)
{
	AUTO(buf_free) struct buf facts = { 0 };
	AUTO(vm_free) struct vm vm = { 0 };
	json_auto_t *json = NULL;
	AUTO_FREE char *description = NULL;

	kind_describe_vm(task, &vm);
	json = vm_to_json(&vm);
	description = json_dumps(json, JSON_SORT_KEYS);
	add(&facts, "vm", description);
	if (add_private_places(&facts, places, &vm, err) < 0 || add_programs(&facts, err) < 0 ||
	    add_surroundings(&facts, err) < 0)
		return -1;
	digest_hex(facts.data, facts.len, out->text, KIND_LEN);
	return 0;
}
