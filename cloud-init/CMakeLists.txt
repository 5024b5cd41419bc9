# User-data: the reader, on the host, and the steps, in the guest.
vmrun_module(config LINKS common-wire common-yaml PkgConfig::nettle PkgConfig::zlib)
vmrun_module(steps LINKS common-wire)
