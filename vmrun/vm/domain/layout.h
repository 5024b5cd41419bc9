/*
 * The files of one VM, which exist only in its supervisor's mount namespace. Their paths are short
 * and fixed, so no socket path overflows, no text of the user's reaches QEMU's command line, and
 * nothing is left behind however the VM ends.
 */
#pragma once

#include "vmrun/state/store/places.h"

#define LAYOUT_TOP PLACES_VM_FILES

/* All that the shares worker sees. */
#define LAYOUT_FS LAYOUT_TOP "/fs"

/* A file that names the real QEMU and its files, for vmrun-qemu, which libvirt runs instead. */
#define LAYOUT_QEMU LAYOUT_TOP "/qemu"

/* With its own programs and libraries, all that QEMU sees. */
#define LAYOUT_VM LAYOUT_TOP "/vm"
#define LAYOUT_VM_KERNEL LAYOUT_VM "/kernel"
#define LAYOUT_VM_INITRAMFS LAYOUT_VM "/initramfs"
#define LAYOUT_IMAGE LAYOUT_VM "/image.raw"
/* From 0, which lies on the image: its layers, and then the task's backing files. */
#define LAYOUT_IMAGE_LAYER LAYOUT_VM "/layer-%zu.qcow2"
#define LAYOUT_DISK LAYOUT_VM "/disk.qcow2"
/*
 * A folder, for the disks that snapshots add while QEMU runs. It is a read-only view of the second,
 * so that QEMU can write only the files that are mounted in it.
 */
#define LAYOUT_OVERLAYS LAYOUT_VM "/overlays"
#define LAYOUT_OVERLAYS_SOURCE LAYOUT_TOP "/overlays"
#define LAYOUT_RESCUED_OVERLAY LAYOUT_VM "/rescued-overlay.qcow2"
#define LAYOUT_RESCUED_DISK LAYOUT_VM "/rescued-disk.qcow2"
#define LAYOUT_CONSOLE_SOCKET LAYOUT_VM "/console.sock"
#define LAYOUT_FS_SOCKET LAYOUT_VM "/fs.sock"
#define LAYOUT_VSOCK_SOCKET LAYOUT_VM "/vsock.sock"
#define LAYOUT_LIBVIRT LAYOUT_VM "/libvirt"
#define LAYOUT_LIBVIRT_PROBES LAYOUT_LIBVIRT "/lib/qemu"

#define LAYOUT_DOMAIN_NAME "vmrun"
#define LAYOUT_QEMU_LOG LAYOUT_LIBVIRT "/log/qemu/" LAYOUT_DOMAIN_NAME ".log"
