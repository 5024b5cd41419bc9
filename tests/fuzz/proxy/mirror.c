/* What gets a mirror's login must be a download below its path, and must not widen a token's scope.
 */
#include "bridge/broker/mirror.h"
#include "bridge/broker/request.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/proxy/parts.h"

static void lend(struct mirrors *mirrors, const char *group, enum mirror_kind kind, const char *url)
{
	AUTO(msg_free) struct msg msg = { 0 };
	struct err err;

	msg_add(&msg, "group", group);
	msg_add_u64(&msg, "kind", kind);
	msg_add(&msg, "url", url);
	msg_add(&msg, "local", "http://127.0.0.1:1");
	msg_add(&msg, "header", "Authorization");
	require(mirrors_read(mirrors, &msg, &err) == 0);
	require(net_rules_add(&mirrors->rules, group, true, &err) == 0);
}

void fuzz_mirror(struct cursor input)
{
	AUTO(mirrors_free) struct mirrors mirrors = { 0 };
	AUTO(request_free) struct request request;
	AUTO(buf_free) struct buf in = { 0 };
	AUTO_FREE char *repository = NULL;
	const struct mirror *mirror;
	const char *below;
	struct err err;

	lend(&mirrors, "@npm", MIRROR_PAGES, "https://a.test/npm/");
	lend(&mirrors, "@docker", MIRROR_REGISTRY, "https://a.test/v2/");
	request_init(&request);
	request.takes_url = true;
	buf_append(&in, input.at, input.left);
	if (request_feed(&request, &in, &err) < 0 || !request.http.has_head)
		return;
	mirror = mirrors_choose(&mirrors, &request.http, &err);
	if (!mirror)
		return;
	below = str_after(request.http.target.data, mirror->path);
	require(below && !str_after(below, "../") && request.body.len == 0);
	require(str_eq(request.http.method, "GET") || str_eq(request.http.method, "HEAD"));
	if (mirror->kind != MIRROR_REGISTRY)
		return;
	repository = registry_repository(below);
	require(repository && !strpbrk(repository, ":, %&"));
}
