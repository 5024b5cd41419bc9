/*
 * Requests to the proxy and to the key broker: only the functions that decide, so there is no
 * socket and no name is resolved. The input is a letter for the reader, a byte that says how the
 * rest is cut up, and the rest.
 */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/proxy/parts.h"

void fuzz_one(struct cursor input)
{
	uint8_t reader = fuzz_u8(&input);
	size_t piece_len = fuzz_u8(&input) ?: SIZE_MAX;

	if (reader == 'B')
		fuzz_broker(input, piece_len);
	else if (reader == 'M')
		fuzz_mirror(input);
	else if (reader == 'H')
		fuzz_hello(input, piece_len);
	else
		fuzz_egress(input, piece_len);
}

#define CHUNKS "Transfer-Encoding: chunked\r\n\r\n2;x=y\r\nhi\r\n0\r\nTrailer: t\r\n\r\n"

void fuzz_make_seeds(void)
{
	FUZZ_SEED(
		"E\0GET http://a.test/p?q#f HTTP/1.1\r\nHost: a.test\r\nConnection: x, upgrade\r\n"
		"X: 1\r\nUpgrade: websocket\r\nproxy-AUTHORIZATION: z\r\n\r\n");
	FUZZ_SEED("E\7POST http://x.b.test:8080 HTTP/1.1\r\nHost: X.b.test.\r\n" CHUNKS);
	FUZZ_SEED("E\0PUT /p HTTP/1.0\r\nContent-Length: 2\r\n\r\nhiGET / HTTP/1.0\r\n\r\n");
	FUZZ_SEED("E\0CONNECT [64:ff9b::c000:201]:443 HTTP/1.1\r\n\r\n");
	FUZZ_SEED("E\0CONNECT 192.0.2.1:22 HTTP/1.1\r\n\r\n");
	/* Two records: the handshake's header, then a body whose one extension names a.test. */
	FUZZ_SEED("H\11\x16\3\1\0\4\1\0\0\x3a"
		  "\x16\3\1\0\x3a\3\3"
		  "0123456789abcdef0123456789abcdef"
		  "\0\0\2\x13\1\1\0\0\x0f\0\0\0\x0b\0\x09\0\0\6a.test");
	FUZZ_SEED("B\0GET /v1/%252e.a/%c3%a9;b?c=/.. HTTP/1.1\r\nHost: h\r\nX_Api_Key: k\r\n"
		  "Connection: close, x\r\nX: 1\r\nUpgrade: h2c\r\n\r\n");
	FUZZ_SEED("M\0GET http://a/npm/@a%2fb;c/-/d HTTP/1.1\r\nHost: localhost:1\r\n\r\n");
	FUZZ_SEED("M\0HEAD /v2/a/b/manifests/1?c HTTP/1.1\r\nHost: 127.0.0.1:1\r\n\r\n");
	FUZZ_SEED("B\5POST /a HTTP/1.1\r\nExpect: 100-continue\r\n" CHUNKS);
	FUZZ_SEED("B\0HEAD / HTTP/1.1\r\nContent-Length: 0\r\n\r\nTRACE / HTTP/1.1\r\n\r\n");
}
