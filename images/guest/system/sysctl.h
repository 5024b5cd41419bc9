/* The kernel's settings, as systemd-sysctl would leave them. */
#pragma once

/*
 * Applies our defaults, then the image's sysctl.d. A setting that fails is a warning on the
 * console. root goes before every path, and is empty except in tests.
 */
void sysctl_apply(const char *root);
