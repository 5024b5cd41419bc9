/* How a TLS client is told that it is refused, by someone who holds no certificate. */
#pragma once

/* The bytes of a record with the fatal alert access_denied. */
#define TLS_ALERT_ACCESS_DENIED                                                                    \
	{                                                                                          \
		21, 3, 3, 0, 2, 2, 49                                                              \
	}
