/*
 * How a container registry trades a login for a token, which is good for one repository. Trusts the
 * registry to name its token server, as Docker does, but not to choose the token's scope. No I/O.
 */
#pragma once

#include "common/base/buf.h"
#include "common/base/strv.h"

#define REGISTRY_TOKENS_MAX 32
#define REGISTRY_ANSWER_MAX (64 << 10)

/* The latest values of Authorization, by repository. One that has expired draws a new challenge. */
struct registry_tokens {
	struct {
		char *repository;
		char *authorization;
	} items[REGISTRY_TOKENS_MAX];
	size_t next;
};

struct token_request {
	char *origin;
	struct buf text; /* a whole HTTP request, less the login's header */
};

/*
 * The repository that a target pulls from, given what follows its "/v2/": empty for that bare path,
 * and NULL for what is no pull. The caller frees it.
 */
char *registry_repository(const char *below);

/* The value of a parameter in a WWW-Authenticate header, or NULL. The caller frees it. */
char *registry_challenge_value(const char *challenge, const char *name);

/*
 * Answers a Bearer challenge from the registry at origin by asking for a token that can only pull
 * from repository. refresh_token may be empty.
 */
int registry_ask_for_token(const char *origin, const char *challenge, const char *repository,
			   const char *refresh_token, struct token_request *out, struct err *err);
void token_request_free(struct token_request *request);

/* The value of Authorization for the token in a token server's answer. The caller frees it. */
char *registry_read_token(const struct buf *answer, struct err *err);

/* Empty if there is none. */
const char *registry_tokens_get(const struct registry_tokens *tokens, const char *repository);
void registry_tokens_set(struct registry_tokens *tokens, const char *repository,
			 const char *authorization);
void registry_tokens_free(struct registry_tokens *tokens);
