# One running VM: its processes, and the protocol that controls it.
vmrun_module(host LINKS common-sandbox common-wire)
vmrun_module(control LINKS state-store bridge-egress)
vmrun_module(terminal LINKS bridge-terminal)
vmrun_module(supervisor PROGRAM vmrun-supervisor
	LINKS vm-control vm-host vm-terminal images-store common-sandbox PkgConfig::event)
vmrun_module(domain PROGRAM vmrun-domain LINKS vm-host images-archive PkgConfig::virt PkgConfig::xml2)
vmrun_module(emulator PROGRAM vmrun-qemu LINKS vm-host)
vmrun_module(inbox PROGRAM vmrun-inbox LINKS state-store bridge-git)
