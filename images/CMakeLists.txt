vmrun_module(store LINKS common-os PkgConfig::jansson PkgConfig::nettle)
vmrun_module(build PROGRAM vmrun-image LINKS images-store PkgConfig::archive)
