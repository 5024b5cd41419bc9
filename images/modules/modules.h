/* Which kernel modules to load, and in what order, going by depmod's files. */
#pragma once

#include "common/base/err.h"
#include "common/base/strv.h"

/* Two digits number them in the initramfs. */
#define MODULES_MAX 100

/*
 * Appends to paths the files of the wanted modules and of all that they need, each once and after
 * those that it needs. dep and builtin are the texts of modules.dep and modules.builtin.
 */
int modules_order(const char *dep, const char *builtin, const char *const *wanted,
		  struct strv *paths, struct err *err);

/* Appends the modules that have an alias, such as fs-overlay, in the text of modules.alias. */
void modules_find_aliases(const char *aliases, const char *alias, struct strv *names);
