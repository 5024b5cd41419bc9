/* QEMU's sandboxes, which have no network. protections is as for sandbox_apply(). */
#pragma once

#include "common/sandbox/sandbox.h"

/*
 * For a task's VM: its files, of which only the disks can be written. libvirt also runs QEMU with
 * no guest, to ask what it can do, and then has it make a socket in a folder of libvirt's.
 */
int confine_vm(const struct installed *qemu, bool has_guest, unsigned protections, struct err *err);

/* For libguestfs's appliance: the workspace, whose views of the disks stay read-only. */
int confine_appliance(const struct installed *qemu, unsigned protections, struct err *err);
