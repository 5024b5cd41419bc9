#include "vmrun/state/link/full_disk.h"

#include <errno.h>
#include <string.h>
#include <sys/statvfs.h>

#include "common/base/strv.h"
#include "common/text/say.h"

#define FULL_FIELD "machine_disk_full"
#define NEXT_STEP "Free some space there: discard tasks, and then run 'vmrun gc --on %s'."

static bool is_full(const char *dir)
{
	struct statvfs fs;

	/* Some file systems have no size. */
	return dir && statvfs(dir, &fs) == 0 && fs.f_blocks > 0 &&
	       (uint64_t)fs.f_bavail * fs.f_frsize < FULL_DISK_BYTES;
}

static bool any_is_full(const struct places *places)
{
	return is_full(places->state) || is_full(places->data);
}

void full_disk_explain(const struct places *places, struct err *err)
{
	/* Another process's error comes as text, and may be about a guest's own disk. */
	if (err->code != ENOSPC && err->code != EDQUOT && !strstr(err->text, strerror(EDQUOT)) &&
	    !(strstr(err->text, strerror(ENOSPC)) && any_is_full(places)))
		return;
	err_prepend(err, "the other machine's disk is full");
	err_add_line(err, NEXT_STEP, "MACHINE");
}

void full_disk_describe(const struct places *places, struct msg *answer)
{
	if (any_is_full(places))
		msg_add_u64(answer, FULL_FIELD, 1);
}

void full_disk_warn(const char *machine, const struct msg *answer)
{
	static struct strv warned_of;

	if (!msg_get(answer, FULL_FIELD) || strv_contains(&warned_of, machine))
		return;
	strv_push(&warned_of, machine);
	say("warning: the disk of %s is full\n" NEXT_STEP, machine, machine);
}
