/* The user's git settings for writing a commit message. */
#pragma once

#include "vmrun/review/draft/draft.h"

#define MESSAGE_TEMPLATE_MAX (1 << 20)

struct message_style {
	char *comment;       /* core.commentChar */
	struct buf template; /* the text of commit.template; empty if there is none */
};

/*
 * A template that the draft changes is read from the draft's base, in case the working tree has
 * the guest's version. The caller frees out even on failure.
 */
int message_style_read(const struct checkout *checkout, const struct draft *draft,
		       struct message_style *out, struct err *err);
void message_style_free(struct message_style *style);
