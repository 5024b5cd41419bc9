/* Our side of cloud-init's modules. Each reads its keys from a #cloud-config and adds its steps. */
#pragma once

#include "cloud-init/config/plan.h"

typedef int cc_module(struct cc_plan *plan, const struct node *config, struct err *err);

cc_module cc_bootcmd;
cc_module cc_write_files;
cc_module cc_hostname;
cc_module cc_ca_certs;
cc_module cc_groups;
cc_module cc_users;
cc_module cc_timezone;
cc_module cc_packages;
cc_module cc_write_files_deferred;
cc_module cc_runcmd;

/* Appends word to a shell command, in single quotes. */
void cc_append_quoted(struct buf *script, const char *word);
