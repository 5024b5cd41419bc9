/* PID 1: boots, then forks a handler for each connection from the host. */
#pragma once

/* Call guest_only_claim() first. On failure it says why, and ends the VM. */
_Noreturn void init_run(void);
