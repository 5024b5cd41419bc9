/* What the inits of bare guests share. */
#pragma once

/* Loads the modules of the image's initramfs. */
void bare_load_modules(void);

/* Lets the console drain first. Returns only on failure. */
int bare_power_off(void);
