/*
 * Which requests may have a secret's key, by their routes and their JSON bodies. The settings make
 * a screen, and the broker applies it to a guest's requests. No I/O.
 */
#pragma once

#include "common/wire/msg.h"

/* A zeroed struct lets all through. */
struct screen {
	struct strv routes; /* see route.h; with none, any will do */
	struct strv rules;  /* see field.h; with none, bodies are not read */
	struct strv limits; /* for each rule, the name by which the user can lift it */
	struct strv data;   /* the places where no rule applies */
};

/* Appends all of from to screen. */
void screen_extend(struct screen *screen, const struct screen *from);
/* Takes out the rules of one limit. */
void screen_lift(struct screen *screen, const char *limit);
void screen_free(struct screen *screen);

/* A message can hold several screens, each with an index of its own. */
void screen_write(const struct screen *screen, size_t index, struct msg *msg);
int screen_read(const struct msg *msg, size_t index, struct screen *out, struct err *err);

/*
 * The errors of these say what to add to the definition of the secret. None quotes a query or a
 * body.
 */

/* Returns 1 if the body must be judged too, 0 if the request passes as it is, or -1. */
int screen_judge_head(const struct screen *screen, const char *method, const char *target,
		      struct err *err);
/* What passes is body as it is afterwards: see body_parse(). */
int screen_judge_body(const struct screen *screen, const char *method, const char *target,
		      struct buf *body, struct err *err);
/* Completes an error about a body that cannot be judged. Returns -1. */
int screen_offer_unread(const char *method, const char *target, struct err *err);
