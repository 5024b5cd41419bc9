/*
 * The files that go into the guest at each boot of a task with an agent: the scripts that follow
 * the shipped agents, and a preset's 'boot-files'. Being no part of the image, they reach old tasks
 * too. Both functions append the boot_file and boot_text fields of a GUEST_SETUP.
 */
#pragma once

#include "common/wire/msg.h"
#include "common/yaml/doc.h"

#define BOOT_FILES_MAX 64
#define BOOT_FILES_BYTES_MAX (1 << 20)

/* map has a text for each path. */
int boot_files_parse(const struct node *map, struct msg *out, struct err *err);

int boot_files_add_scripts(struct msg *out, struct err *err);
