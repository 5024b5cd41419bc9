/*
 * A state folder's random id, under which other machines keep its tasks. So their names cannot
 * clash with those of that machine's own tasks, or of another laptop's.
 */
#pragma once

#include "vmrun/state/store/places.h"

#define CLIENT_ID_LEN 16
#define CLIENTS_DIR "clients" /* in the other machine's state folder */

/* Makes the id if there is none yet. The caller frees the result, which is NULL on failure. */
char *client_id_get(const struct places *places, struct err *err);

/* On the other machine: turns places->state into that client's own state folder. */
int client_id_enter(struct places *places, const char *id, struct err *err);
