vmrun_module(checkout LINKS common-os)
vmrun_module(project LINKS vmrun-checkout common-wire
	PkgConfig::git2 PkgConfig::jansson PkgConfig::nettle)
vmrun_module(inbox PROGRAM vmrun-inbox LINKS vmrun-project bridge-git)
