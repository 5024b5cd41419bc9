vmrun_module(store LINKS common-record PkgConfig::nettle)
vmrun_module(build PROGRAM vmrun-image LINKS images-store PkgConfig::archive)
vmrun_module(disk PROGRAM vmrun-disk LINKS images-store PkgConfig::archive PkgConfig::guestfs)

foreach(script debian-root.sh debian-customize.sh)
	configure_file(recipes/${script} ${PROJECT_BINARY_DIR}/libexec/vmrun/${script} COPYONLY)
	install(PROGRAMS recipes/${script} DESTINATION libexec/vmrun)
endforeach()
