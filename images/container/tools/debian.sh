#!/bin/sh
# debian.sh PROGRAM [ARG...]: runs a program of the Debian that built this root, which may lack it.
system=/opt/vmrun/system
libraries=$system/usr/lib/x86_64-linux-gnu
program=$system/usr/bin/$1
[ -e "$program" ] || program=$system/usr/sbin/$1
shift
exec $libraries/ld-linux-x86-64.so.2 --library-path $libraries "$program" "$@"
