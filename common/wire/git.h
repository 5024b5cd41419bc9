/* Git's object ids, as text. Only SHA-1 repositories are supported. */
#pragma once

#define OID_HEX_LEN 40
#define NULL_OID "0000000000000000000000000000000000000000"
#define EMPTY_TREE "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
