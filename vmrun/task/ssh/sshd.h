/*
 * The sshd that vmrun lends a guest, so that no image needs one. It is Debian's, which a build VM
 * packs once. The host only stores the archive and passes it on.
 */
#pragma once

#include "vmrun/task/client/control.h"

#define SSHD_DIR "/run/vmrun/sshd"
#define SSHD_SERVE SSHD_DIR "/serve" /* serves one connection, on its standard streams */
#define SSHD_ARCHIVE_MAX (64 << 20)

/* Puts it in the guest's memory, unless it is there. Progress goes to standard error. */
int sshd_lend(const struct places *places, struct control *control, struct err *err);
