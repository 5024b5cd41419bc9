/*
 * How the supervisor talks to vmrun-domain, the process that holds libvirt. libvirt starts threads,
 * blocks, and waits for children of its own, none of which suits the init of a PID namespace.
 */
#pragma once

#include "common/wire/msg.h"

#define DOMAIN_PROGRAM "vmrun-domain"
#define DOMAIN_LINK_FD 3

/* With this argument vmrun-domain needs no supervisor, and only checks that libvirt loads. */
#define DOMAIN_PROBE_OPTION "--probe"

enum {
	/*
	 * Sent once, when the files of layout.h are in place.
	 *   kvm, cpus, memory_bytes, has_rescued_disk
	 *   disk_bytes if present, the boot disk is grown to this size
	 *   layers     how many the image has
	 *   backing_files  how many the task has
	 *   modules    the image's initramfs
	 *   cache_dir  where to keep what libvirt learns about QEMU
	 */
	DOMAIN_BOOT = MSG_FIRST_FREE,

	/* The answer: pid, of QEMU. MSG_FAILED may come in its place, or at any time after it. */
	DOMAIN_STARTED,

	/* overlay: an empty qcow2 file. The guest is to write there, on top of its present disk. */
	DOMAIN_SWITCH,

	/* The answer. It has an error if the guest's disk is as it was. */
	DOMAIN_SWITCHED,
};
