/* The way to end the VM cleanly when vsock has failed. */
#pragma once

/* Starts a process that waits for GUEST_CONSOLE_POWEROFF, then closes the disk and ends the VM. */
void console_watch(void);
