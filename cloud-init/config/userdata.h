/* Reads user-data, a #cloud-config or a #! script, on the host. Trusts no file. */
#pragma once

#include "common/wire/msg.h"
#include "common/yaml/doc.h"

#define USERDATA_FILES_BYTES_MAX (2 << 20) /* all of write_files, decoded */
#define USERDATA_PLAN_BYTES_MAX (3 << 20)
#define USERDATA_ACCOUNTS_MAX 1000 /* users, and as many groups */

struct userdata {
	struct strv packages; /* as apt-get takes them, for a layer of the image */
	struct msg request;   /* a GUEST_USER_DATA that does the rest */
	struct doc config;    /* a #cloud-config as it was parsed; any other kind has no root */
};

/* name stands for the file in errors. On failure *out is zeroed. */
int userdata_parse(const char *name, const void *data, size_t len, struct userdata *out,
		   struct err *err);

void userdata_free(struct userdata *userdata);
