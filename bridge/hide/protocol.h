/*
 * How the shares worker, which sees nothing but the shares, gets git's files from outside them. It
 * sends a folder's path to `vmrun-ignores ORIGINS`, which answers with open descriptors.
 *
 * vmrun-ignores never hears from the guest, but does not trust the worker either. It answers only
 * about a folder in or above a share, and the worker can name only the files of a made-up git
 * folder. It keeps packs in its working folder, and exits 0 when the worker hangs up.
 */
#pragma once

#include "bridge/hide/made_up_git.h"
#include "bridge/hide/rule_files.h"
#include "common/base/strv.h"

#define IGNORES_PROGRAM "vmrun-ignores"

/* One end of a SOCK_SEQPACKET pair. */
#define IGNORES_LINK_FD 3

/* Has vmrun-ignores call rule_files_open(). If no answer comes, out->incomplete is set. */
void ignores_ask_rule_files(int link, const char *dir, struct rule_files *out);

/* The same for made_up_git_open(). If there is no answer, the error is EIO. */
struct made_up_file ignores_ask_made_up(int link, const struct made_up_request *request);

/* Answers one request and returns 1. Returns 0 if the worker has hung up, or -1. */
int ignores_answer(int link, const char *origins, struct err *err);

/* Appends each share's path on the host. origins is a folder with a symlink to each. */
void ignores_list_shares(int dir_fd, const char *origins, struct strv *dirs);
