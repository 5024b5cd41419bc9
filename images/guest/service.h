/* Starts one of the image's services, as root, and waits until it is ready. */
#pragma once

#include "common/wire/msg.h"

/* A log that would pass this size becomes NAME.log.1. */
#define SERVICE_LOG_BYTES_MAX (1 << 20)

/* The end of the log that an error quotes. */
#define SERVICE_TAIL_LINES 20
#define SERVICE_TAIL_BYTES 1400

/*
 * Serves a GUEST_SERVICE. The service gets the variables env and no others, and its output goes to
 * log_dir/NAME.log. If it fails, or is not ready in time, its process group is killed.
 */
int service_start(const struct msg *request, const struct strv *env, const char *log_dir,
		  struct err *err);
