/* Reads the task's disk with libguestfs: only the kernel of a throwaway VM parses it. */
#pragma once

#include <stdbool.h>

#include "common/base/err.h"

/*
 * Writes the guest's home folder to out as a tar archive, unchecked, with names under "./". Runs in
 * the workspace. It has no time limit of its own.
 */
int home_reader_send(bool kvm, int out, struct err *err);
