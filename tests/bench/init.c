/* The least that a guest can do: say that it booted, and power off. */
#include <stdio.h>
#include <sys/reboot.h>
#include <termios.h>
#include <unistd.h>

int main(void)
{
	/* Run by mistake on the host, as root, it would power that off. */
	if (getpid() != 1) {
		fputs("this program is only for a guest's first process\n", stderr);
		return 1;
	}
	/* A panic ends QEMU too, so the benchmark looks for this line. */
	dprintf(STDOUT_FILENO, "init reached\n");
	tcdrain(STDOUT_FILENO);
	return reboot(RB_POWER_OFF);
}
