/*
 * How the shares worker, which sees nothing but the shares, learns the facts that lie outside them.
 * It sends a folder's path to `vmrun-ignores ORIGINS`, which answers with open files. That program
 * never hears from the guest, yet does not trust the worker: it answers only about a folder in or
 * above a share, and the only files that the worker can name are those of a made-up git folder in a
 * share. It keeps packs in the folder that it starts in, and exits 0 when the worker hangs up.
 */
#pragma once

#include "bridge/hide/made_up_git.h"
#include "bridge/hide/rule_files.h"
#include "common/base/strv.h"

#define IGNORES_PROGRAM "vmrun-ignores"

/* One end of a SOCK_SEQPACKET pair. */
#define IGNORES_LINK_FD 3

/* Waits for the answer. If there is none, the facts are incomplete. */
void link_ask(int link, const char *dir, struct facts *out);

/* The same for made_up_open(). If there is no answer, the error is EIO. */
struct made_up_file link_ask_made_up(int link, const struct made_up_question *question);

/* Answers one question, and returns 1; or 0 if no more will come, or -1. */
int link_answer(int link, const char *origins, struct err *err);

/* Appends the shares' folders on the host, which the symlinks in the folder origins name. */
void link_read_origins(int dir_fd, const char *origins, struct strv *dirs);
