/* What systemd would do early in a boot, by the image's own settings. It cannot fail. */
#pragma once

void sysinit_run(void);
