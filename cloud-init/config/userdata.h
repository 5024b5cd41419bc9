/* Reads user-data, a #cloud-config or a #! script, on the host. Trusts no file. */
#pragma once

#include "common/wire/msg.h"
#include "common/yaml/doc.h"

#define USERDATA_FILES_BYTES_MAX (2 << 20) /* all of write_files, decoded */
#define USERDATA_PLAN_BYTES_MAX (3 << 20)
#define USERDATA_ACCOUNTS_MAX 1000 /* users, and as many groups */

struct userdata {
	struct strv upgrade;  /* shell commands that need apt's hosts, for a layer of the image */
	struct strv packages; /* as apt-get takes them, for the next layer */
	struct msg request;   /* a GUEST_USER_DATA that does the rest */
	struct doc config;    /* a #cloud-config as it was parsed; any other kind has no root */
};

/* name stands for the file in errors. On failure *out is zeroed. */
int userdata_parse(const char *name, const void *data, size_t len, struct userdata *out,
		   struct err *err);

/* Fails, saying what to add, if the file needs the real cloud-init and does not install it. */
int userdata_check_self_sufficient(const struct userdata *userdata, struct err *err);

void userdata_free(struct userdata *userdata);
