/*
 * The package mirrors that a guest downloads from through the broker, and which of its requests
 * may carry a mirror's login. Trusts the launcher's messages, and no request. No I/O.
 */
#pragma once

#include "bridge/broker/protocol.h"
#include "bridge/broker/registry.h"
#include "bridge/http/message.h"
#include "common/net/rule.h"

/* The fields of a BROKER_MIRRORS, and what the broker has since learnt from the mirror. */
struct mirror {
	const char *group; /* from net_group_find() */
	enum mirror_kind kind;
	char *origin; /* SCHEME://HOST[:PORT] */
	struct endpoint at;
	char *path;  /* starts and ends with a slash */
	char *local; /* the origin as the guest's tools know it */
	struct endpoint local_at;
	char *header;
	char *login;
	char *refresh_token;
	struct strv secrets;
	char *proxy;

	char *crate_path; /* where a Cargo index says that its crates are, or NULL */
	struct registry_tokens tokens;
};

struct mirrors {
	struct mirror **items;
	size_t len;
	struct net_rules rules; /* the task's */
};

/* Appends the mirrors of a BROKER_MIRRORS. No error quotes a login. */
int mirrors_read(struct mirrors *mirrors, const struct msg *msg, struct err *err);

void mirrors_forget(struct mirrors *mirrors, const char *group);
void mirrors_free(struct mirrors *mirrors);

/* As for any host, the last rule that names the mirror or its group decides. */
bool mirrors_allow(const struct mirrors *mirrors, const struct mirror *mirror);

/*
 * The mirror for a request that request_feed() has passed, or NULL if it is refused. Only a GET or
 * a HEAD passes, and only below a mirror's path.
 */
struct mirror *mirrors_choose(const struct mirrors *mirrors, const struct http_message *request,
			      struct err *err);

/* Takes note of "dl" in a Cargo index's config.json, if it is on the index's own server. */
void mirror_learn_crate_path(struct mirror *mirror, const struct buf *config);
