vmrun_module(sandbox LINKS common-os PkgConfig::seccomp)
vmrun_module(hide PROGRAM vmrun-ignores LINKS bridge-sandbox common-os)
vmrun_module(terminal PROGRAM vmrun-terminal LINKS bridge-sandbox common-wire)
vmrun_module(vhost LINKS common-os PkgConfig::event)
vmrun_module(vsock PROGRAM vmrun-vsock LINKS common-limits bridge-vhost bridge-sandbox common-wire)
vmrun_module(shares PROGRAM vmrun-shares LINKS common-limits bridge-hide bridge-vhost bridge-sandbox)
vmrun_module(git PROGRAM vmrun-git
	LINKS bridge-sandbox common-limits common-wire PkgConfig::git2 PkgConfig::zlib)
vmrun_module(egress PROGRAM vmrun-egress
	LINKS bridge-sandbox common-wire PkgConfig::event PkgConfig::nettle ${http_parser} pthread)
vmrun_module(screen LINKS common-wire PkgConfig::jansson)
vmrun_module(broker PROGRAM vmrun-broker
	LINKS bridge-sandbox bridge-screen PkgConfig::curl PkgConfig::event ${http_parser})
