/* A setting is a small file, called name, in the folder dir. */
#pragma once

#include <stdbool.h>

#include "common/base/buf.h"
#include "common/base/err.h"

bool setting_has_content(const char *dir, const char *name);

/* Appends to content. A file that cannot be read counts as empty. */
void setting_load(const char *dir, const char *name, struct buf *content);

/* By rename, since commands may be running. */
int setting_store(const char *dir, const char *name, const struct buf *content, struct err *err);

/* Makes link_name, in etc_dir. An image may lack the tool, and a damaged disk should still boot. */
void setting_link(const char *etc_dir, const char *link_name, const char *dir, const char *name);
