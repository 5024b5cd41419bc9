/*
 * Which requests may have a secret's key, by their routes and their JSON bodies. The settings make
 * a filter, and the broker applies it to a guest's requests. No I/O.
 */
#pragma once

#include "common/wire/msg.h"

/* A zeroed struct lets all through. */
struct request_filter {
	struct strv routes; /* see route.h; with none, any will do */
	struct strv rules;  /* see field.h; with none, bodies are not read */
	struct strv limits; /* for each rule, the name by which the user can lift it */
	struct strv data;   /* the places where no rule applies */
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
 * The errors of these say what to add to the definition of the secret. None quotes a query or a
 * body.
 */

/* Returns 1 if the body must be judged too, 0 if the request passes as it is, or -1. */
int request_filter_check_head(const struct request_filter *filter, const char *method,
			      const char *target, struct err *err);
/* What passes is body as it is afterwards: see json_body_parse(). */
int request_filter_check_body(const struct request_filter *filter, const char *method,
			      const char *target, struct buf *body, struct err *err);
/* Completes an error about a body that cannot be judged. Returns -1. */
int request_filter_offer_unread(const char *method, const char *target, struct err *err);
