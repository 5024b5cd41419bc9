#include "cloud-init/steps/passwd.h"

#include <grp.h>
#include <pwd.h>
#include <stdio.h>

#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/units.h"

DEFINE_AUTO(FILE, fclose)

static FILE *open_table(const struct site *site, const char *name)
{
	AUTO_FREE char *path = site_path(site, name);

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

bool lookup_login(const struct site *site, const char *name, struct login *out)
{
	AUTO(fclose_ptr) FILE *table = open_table(site, "/etc/passwd");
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

bool lookup_uid(const struct site *site, const char *name, uid_t *out)
{
	struct login login;

	if (!lookup_login(site, name, &login))
		return parse_id(name, out);
	*out = login.uid;
	return true;
}

bool lookup_gid(const struct site *site, const char *name, gid_t *out)
{
	AUTO(fclose_ptr) FILE *table = open_table(site, "/etc/group");
	const struct group *entry;

	while (table && (entry = fgetgrent(table))) {
		if (str_eq(entry->gr_name, name)) {
			*out = entry->gr_gid;
			return true;
		}
	}
	return parse_id(name, out);
}
