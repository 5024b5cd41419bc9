/* Reads user-data, a #cloud-config or a #! script, on the host. Trusts no file. */
#pragma once

#include "common/wire/msg.h"

struct userdata {
	struct strv packages; /* as apt-get takes them, for a layer of the image */
	struct msg request;   /* a GUEST_USER_DATA that does the rest */
};

int userdata_read(const char *path, struct userdata *out, struct err *err);
/* name stands for the file in errors. */
int userdata_parse(const char *name, const void *data, size_t len, struct userdata *out,
		   struct err *err);

void userdata_free(struct userdata *userdata);
