/*
 * vmrun-report, by which any program in the guest says what the agent is doing. Each report is a
 * datagram to the session of the task's command, which passes it on as a SESSION_REPORT.
 */
#pragma once

#include "common/wire/msg.h"

/* Words are cut here. The host keeps fewer, and marks the cut. */
#define REPORT_WORDS_MAX 8192
#define REPORT_BYTES_MAX (2 * REPORT_WORDS_MAX)

/* Adds a field to report for each KEY=VALUE. */
int reports_parse(const char *const *arguments, struct msg *report, struct err *err);

/* It is no failure if no session listens, as in a layer's build. */
int reports_send(const char *path, const struct msg *report, struct err *err);

/* Returns a socket that does not block, and that every user can send to. */
int reports_listen(const char *path, struct err *err);

/* Appends a whole SESSION_REPORT to out. Returns false if none was waiting. */
bool reports_receive(int sock, struct buf *out);
