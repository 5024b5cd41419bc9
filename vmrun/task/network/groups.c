/* The table of groups. Each stands for what its tool is set to use, or for its public hosts. */
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "vmrun/task/network/group.h"
#include "vmrun/task/network/host.h"

#define PUBLIC_HOSTS_MAX 9
#define LEND_TIMEOUT_MS 60000

/* clang-format off */
static const struct {
	const char *name;
	int (*read)(struct group *group, struct err *err);
	const char *public_hosts[PUBLIC_HOSTS_MAX + 1]; /* all are https */
} groups[] = {
	{ "@apt", apt_read, { NULL } },
	{ "@cargo", cargo_read, { "index.crates.io", "static.crates.io", "crates.io" } },
	{ "@docker", docker_read, {
		"registry-1.docker.io", "auth.docker.io", "index.docker.io",
		"production.cloudflare.docker.com", "production.cloudfront.docker.com",
		"docker-images-prod.6aa30f8b08e16409b46e0173d6de2f56.r2.cloudflarestorage.com" } },
	{ "@gems", gems_read, { "rubygems.org", "index.rubygems.org" } },
	{ "@github", github_read, {
		"github.com", "api.github.com", "codeload.github.com", "raw.githubusercontent.com",
		"objects.githubusercontent.com", "release-assets.githubusercontent.com",
		"media.githubusercontent.com", "github-cloud.githubusercontent.com" } },
	/* The proxy redirects to the last for large modules. */
	{ "@go", go_read, { "proxy.golang.org", "storage.googleapis.com" } },
	{ "@maven", maven_read, { "repo.maven.apache.org", "repo1.maven.org" } },
	{ "@nix", nix_read, {
		"cache.nixos.org", "channels.nixos.org", "releases.nixos.org", "tarballs.nixos.org" } },
	/* Corepack gets Yarn itself from the last. */
	{ "@npm", npm_read, { "registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com" } },
	{ "@pypi", pypi_read, { "pypi.org", "files.pythonhosted.org" } },
};
/* clang-format on */

int host_add_group(const char *name, struct msg *policy, struct msg *guest, struct msg *mirrors,
		   struct err *err)
{
	struct group group = { .name = net_group_find(name), .guest = guest, .mirrors = mirrors };
	size_t i = 0;
	int status;

	while (i < ARRAY_LEN(groups) && !str_eq(groups[i].name, group.name ?: ""))
		i++;
	if (i == ARRAY_LEN(groups))
		return err_set(err, "there is no group '%s', only " NET_GROUP_NAMES, name);
	group.public_hosts = groups[i].public_hosts;
	status = groups[i].read(&group, err);
	if (status == 0)
		members_write(&group.members, policy);
	members_free(&group.members);
	buf_free(&group.proxied);
	return status < 0 ? err_wrap(err, "cannot tell what %s stands for", name) : 0;
}

int host_lend_mirrors(struct control *control, struct msg *mirrors, struct msg *guest,
		      struct err *err)
{
	AUTO(msg_free) struct msg answer = { 0 };
	AUTO_FD int broker = -1;

	if (mirrors->body.len == 0)
		return 0;
	mirrors->type = BROKER_MIRRORS;
	if (host_add_certificates(mirrors, err) < 0)
		return -1;
	broker = control_open(control, CONTROL_MIRRORS, err);
	if (broker < 0)
		return -1;
	if (channel_call(broker, mirrors, &answer, LEND_TIMEOUT_MS, err) < 0)
		return err_wrap(err, "cannot hand the mirrors to " BROKER_PROGRAM);
	if (!msg_get(&answer, "certificate"))
		return 0;
	if (!msg_get(guest, "ca"))
		msg_add(guest, "ca", msg_get(mirrors, "ca"));
	msg_add(guest, "ca", msg_get(&answer, "certificate"));
	return 0;
}
