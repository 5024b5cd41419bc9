#include "images/build/subid.h"

#include <inttypes.h>
#include <pwd.h>

#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/base/strv.h"
#include "common/os/file.h"
#include "common/text/units.h"

#define TABLE_MAX (16 * MIB)
#define FIRST_SUBID 100000 /* where useradd starts */

bool subid_granted(const char *table, const char *user, uid_t uid, uint64_t *first_free)
{
	AUTO(strv_free) struct strv lines = { 0 };
	bool granted = false;

	strv_split(&lines, table, strlen(table), '\n');
	for (size_t i = 0; i < lines.len; i++) {
		char *rest = lines.items[i];
		const char *owner = strsep(&rest, ":");
		const char *start = strsep(&rest, ":");
		uint64_t first, count, number;

		if (!rest || !units_parse_u64(start, &first) || !units_parse_u64(rest, &count))
			continue;
		if (first + count > *first_free)
			*first_free = first + count;
		if (str_eq(owner, user) || (units_parse_u64(owner, &number) && number == uid))
			granted |= count >= SUBID_COUNT;
	}
	return granted;
}

static int read_table(const char *path, struct buf *out, struct err *err)
{
	return file_exists(path) ? file_read(path, TABLE_MAX, out, err) : 0;
}

int subid_check(struct err *err)
{
	AUTO(buf_free) struct buf uids = { 0 };
	AUTO(buf_free) struct buf gids = { 0 };
	const struct passwd *user = getpwuid(geteuid());
	uint64_t first = FIRST_SUBID;
	bool has_uids, has_gids;

	if (read_table("/etc/subuid", &uids, err) < 0 || read_table("/etc/subgid", &gids, err) < 0)
		return -1;
	if (!user)
		return err_set(err, "user %u has no account, and so no subordinate ids", geteuid());
	has_uids = subid_granted(buf_str(&uids), user->pw_name, user->pw_uid, &first);
	has_gids = subid_granted(buf_str(&gids), user->pw_name, user->pw_uid, &first);
	if (has_uids && has_gids)
		return 0;
	err_format(err, 0, "%s has no range of %d ids in %s", user->pw_name, SUBID_COUNT,
		   has_uids ? "/etc/subgid" : "/etc/subuid");
	return err_hint(err,
			"Add one with: sudo usermod --add-subuids %1$" PRIu64 "-%2$" PRIu64
			" --add-subgids %1$" PRIu64 "-%2$" PRIu64 " %3$s",
			first, first + SUBID_COUNT - 1, user->pw_name);
}
