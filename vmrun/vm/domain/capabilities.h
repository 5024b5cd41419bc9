/*
 * Keeps libvirt's cache of QEMU's capabilities between VMs, since probing QEMU takes seconds. Each
 * VM works on a copy, because libvirt's cache is not made for several processes. Failures cost only
 * time, so none is reported.
 */
#pragma once

#include <stdbool.h>

void capabilities_restore(const char *cache_dir, const char *qemu, bool kvm);

/* Call this before the guest runs: QEMU can write to the copy. */
void capabilities_keep(const char *cache_dir, const char *qemu, bool kvm);
