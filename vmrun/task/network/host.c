#include "vmrun/task/network/host.h"

#include <stdlib.h>

#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "vmrun/task/network/groups.h"

/* Takes the first of the variables that has a value. */
static void add_first(struct msg *msg, const char *key, const char *const *variables)
{
	for (; *variables; variables++) {
		const char *value = getenv(*variables);

		if (value && *value) {
			msg_add(msg, key, value);
			return;
		}
	}
}

void host_add_proxies(struct msg *msg)
{
	add_first(msg, "http_proxy", ARGV("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"));
	add_first(msg, "https_proxy", ARGV("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"));
	add_first(msg, "no_proxy", ARGV("no_proxy", "NO_PROXY"));
}

int host_add_group(const char *group, struct msg *policy, struct msg *guest, struct err *err)
{
	AUTO(members_free) struct members members = { 0 };
	int result;

	if (str_eq(group, "@apt"))
		result = groups_add_apt(&members, guest, err);
	else if (str_eq(group, "@npm"))
		result = groups_add_npm(&members, guest, err);
	else
		return err_set(err, "there is no group '%s', only @apt and @npm", group);
	members_write(&members, policy);
	return result < 0 ? err_wrap(err, "cannot tell what %s stands for", group) : 0;
}
