/*
 * A task's backing files: earlier states of its disk, which it shares with its forks.
 *
 *   the image <- backing/0.qcow2 <- backing/1.qcow2 <- ... <- disk.qcow2
 *
 * The record says how many there are. Each task has its own hard links to them, so no task depends
 * on another, and the space is freed with the last link.
 */
#pragma once

#include "vmrun/state/store/task.h"

/* What an overlay's header calls the file below it. QEMU wants a name, but never follows it. */
#define BACKING_HEADER_NAME "below"

/* Appends the paths of the first count backing files in a task's folder, the lowest first. */
void backing_list(const char *dir, uint64_t count, struct strv *paths);

/* Where the task's owner may create an overlay for backing_push(). The caller frees it. */
char *backing_stage(const struct task *task, struct err *err);

/*
 * Makes the disk the topmost backing file, and puts the empty overlay at staged in its place. The
 * chain reads the same at every step, even while QEMU goes on writing to the file that it has open.
 */
int backing_push(struct task *task, const char *staged, struct err *err);

/* Links the task's backing files from those in another task's folder, durably. */
int backing_link(const struct task *task, const char *from_dir, struct err *err);

/* Before a boot: undoes a backing_push() that was cut short on a file system such as NFS. */
int backing_mend(struct task *task, struct err *err);
