/* @github: github.com, or the server that GH_HOST names. No login is lent. */
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "vmrun/task/network/group.h"

/* Where an enterprise's server keeps what github.com has on other hosts. */
static const char *const subdomains[] = { "", "api.", "codeload.", "media.", "objects.", "raw." };

int github_read(struct group *group, struct err *err)
{
	AUTO_FREE char *variables = NULL;
	struct url server;

	if (url_parse(tool_variable("GH_HOST") ?: "github.com", &server, err) < 0)
		return err_wrap(err, "GH_HOST");
	if (str_eq(server.at.host, "github.com")) {
		group_add_public(group, NULL);
		group_set_file(group, "github.env", "");
		return 0;
	}
	for (size_t i = 0; i < (endpoint_is_address(&server.at) ? 1 : ARRAY_LEN(subdomains)); i++) {
		AUTO_FREE char *host = xasprintf("%s%s", subdomains[i], server.at.host);
		struct endpoint at = endpoint_of(host, server.at.port ?: PORT_HTTPS);

		group_add_host(group, &at, NULL);
	}
	variables = xasprintf("GH_HOST=%s\n", endpoint_text(&server.at).text);
	group_set_file(group, "github.env", variables);
	return 0;
}
