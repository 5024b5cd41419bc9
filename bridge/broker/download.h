/*
 * One download from a mirror, with its login. A redirect is not followed: the guest gets it, and
 * goes on with no login, under the task's rules. A registry's challenge is answered here.
 */
#pragma once

#include "bridge/broker/call.h"
#include "bridge/broker/page.h"

#define DOWNLOAD_CARGO_CONFIG_MAX (64 << 10)

struct download {
	/* The caller sets these, and page.out. All must outlive the download. */
	struct pool *pool;
	struct mirror *mirror;
	const struct http_message *request; /* the one that mirrors_choose() passed */
	struct event *wake;                 /* as for transfer_start() */
	struct page page;

	enum {
		DOWNLOAD_FIRST_TRY,
		DOWNLOAD_GETTING_CHALLENGE,
		DOWNLOAD_GETTING_TOKEN,
		DOWNLOAD_SECOND_TRY,
	} step;
	struct call *call;
	char *repository; /* if the mirror is a registry */
	struct buf cargo_config;
};

/* Returns 1 once the guest's answer is whole, 0 until then, or -1. The error quotes no login. */
int download_advance(struct download *download, struct err *err);

/* Leaves it zeroed. */
void download_free(struct download *download);
