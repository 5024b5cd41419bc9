/*
 * From the initramfs to a usable system. Runs no other program, since each costs a tenth of a
 * second under emulation. A disk that was booted before needs no free space to boot again.
 */
#pragma once

#include "common/base/err.h"

/* Loads the modules, moves into the root disk, and sets up its mounts, devices and limits. */
int boot_system(struct err *err);

/* Mounts what the host shares. */
int boot_mount_shares(struct err *err);

/* Loads a module that needs no other, such as "drivers/net/tun", with no need of modprobe. */
int boot_load_module(const char *name, struct err *err);

/* Loads the driver that returns free memory to the host. No boot waits for it. Can be repeated. */
int boot_load_balloon(struct err *err);
