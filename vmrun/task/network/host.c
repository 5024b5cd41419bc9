#include "vmrun/task/network/host.h"

#include <stdlib.h>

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
