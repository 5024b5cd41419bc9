/*
 * What libvirt has learnt about QEMU, carried from one VM to the next: asking again takes seconds.
 * Each VM works on a copy, since libvirt's own cache is not made for several processes. Failures
 * cost only time, so none is reported.
 */
#pragma once

#include <stdbool.h>

void capabilities_restore(const char *cache_dir, const char *qemu, bool kvm);

/* Call this before the guest runs: QEMU can write to the copy. */
void capabilities_keep(const char *cache_dir, const char *qemu, bool kvm);
