#include "cloud-init/steps/passwd.h"

#include <grp.h>
#include <pwd.h>
#include <stdio.h>

#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/units.h"

DEFINE_AUTO(FILE, fclose)

static FILE *open_table(const struct target *target, const char *name)
{
	AUTO_FREE char *path = target_path(target, name);

	return fopen(path, "re");
}

static bool parse_id(const char *text, id_t *out)
{
	uint64_t number;

	if (!units_parse_u64(text, &number) || number >= (id_t)-1)
		return false;
	*out = number;
	return true;
}

bool passwd_find_user(const struct target *target, const char *name, struct account *out)
{
	AUTO(fclose_ptr) FILE *table = open_table(target, "/etc/passwd");
	const struct passwd *entry;

	while (table && (entry = fgetpwent(table))) {
		if (!str_eq(entry->pw_name, name))
			continue;
		out->uid = entry->pw_uid;
		out->gid = entry->pw_gid;
		snprintf(out->home, sizeof(out->home), "%s", entry->pw_dir ?: "");
		return true;
	}
	return false;
}

bool passwd_find_uid(const struct target *target, const char *name, uid_t *out)
{
	struct account account;

	if (!passwd_find_user(target, name, &account))
		return parse_id(name, out);
	*out = account.uid;
	return true;
}

bool passwd_find_gid(const struct target *target, const char *name, gid_t *out)
{
	AUTO(fclose_ptr) FILE *table = open_table(target, "/etc/group");
	const struct group *entry;

	while (table && (entry = fgetgrent(table))) {
		if (str_eq(entry->gr_name, name)) {
			*out = entry->gr_gid;
			return true;
		}
	}
	return parse_id(name, out);
}
