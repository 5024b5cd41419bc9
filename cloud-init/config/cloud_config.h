/* Makes the plan for a #cloud-config. Trusts no file. */
#pragma once

#include "cloud-init/config/plan.h"

#define CC_HEADER "#cloud-config"

/* data is the file as it was saved. Sets plan->delegated_key if the real cloud-init is needed. */
int cc_read_cloud_config(struct cc_plan *plan, const char *name, const struct buf *data,
			 struct err *err);

/*
 * Copies the text of a file, whose top node is config, for the real cloud-init. That ignores a file
 * whose header is not first, or which has a stray --- at either end, so the copy has neither.
 */
void cc_copy_document(const char *line, const struct node *config, struct buf *out);
