# All that parses a guest's bytes on the host.
vmrun_module(hide PROGRAM vmrun-ignores LINKS common-sandbox common-wire)
vmrun_module(terminal PROGRAM vmrun-terminal LINKS common-sandbox common-wire)
vmrun_module(loop LINKS common-wire PkgConfig::event)
vmrun_module(vhost LINKS common-os PkgConfig::event)
vmrun_module(vsock PROGRAM vmrun-vsock LINKS common-limits bridge-loop bridge-vhost common-sandbox)
vmrun_module(shares PROGRAM vmrun-shares LINKS common-limits bridge-hide bridge-vhost common-sandbox)
vmrun_module(git PROGRAM vmrun-git
	LINKS common-sandbox common-limits common-wire PkgConfig::git2 PkgConfig::zlib)
vmrun_module(http LINKS common-base llhttp)
vmrun_module(egress PROGRAM vmrun-egress
	LINKS bridge-http bridge-loop common-net common-sandbox PkgConfig::nettle pthread)
vmrun_module(request_filter LINKS common-wire PkgConfig::jansson)
vmrun_module(broker PROGRAM vmrun-broker
	LINKS bridge-http bridge-loop bridge-request_filter common-net common-sandbox PkgConfig::curl
	PkgConfig::gnutls)
