/*
 * Which requests may have a secret's key, by their routes and their JSON bodies. The settings make
 * a filter, and the broker applies it to a guest's requests. No I/O.
 */
#pragma once

#include "common/wire/msg.h"

/* A zeroed filter lets every request through. */
struct request_filter {
	struct strv routes; /* see route.h; with none, every route passes */
	struct strv rules;  /* see json_rule.h; with none, bodies are not read */
	struct strv limits; /* for each rule, its limit: the name by which a user lifts it */
	struct strv data;   /* fields that hold the user's own data, where no rule applies */
};

/* Appends all of from to filter. */
void request_filter_extend(struct request_filter *filter, const struct request_filter *from);
/* Takes out the rules of one limit. */
void request_filter_lift(struct request_filter *filter, const char *limit);
void request_filter_free(struct request_filter *filter);

/* A message can hold several filters, each with an index of its own. */
void request_filter_write(const struct request_filter *filter, size_t index, struct msg *msg);
int request_filter_read(const struct msg *msg, size_t index, struct request_filter *out,
			struct err *err);

/*
 * The errors of the functions below say what to add to the definition of the secret. None quotes a
 * query or a body.
 */

/* Returns 1 if the body must be checked too, 0 if the request passes as it is, or -1. */
int request_filter_check_head(const struct request_filter *filter, const char *method,
			      const char *target, struct err *err);
/* May change body, as json_body_parse() says. Send the changed bytes. */
int request_filter_check_body(const struct request_filter *filter, const char *method,
			      const char *target, struct buf *body, struct err *err);
/* Adds to an error about a body that cannot be checked how to let it pass unread. Returns -1. */
int request_filter_offer_unread(const char *method, const char *target, struct err *err);
