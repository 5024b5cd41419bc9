vmrun_module(base)
vmrun_module(text LINKS common-base)
vmrun_module(os LINKS common-text)
vmrun_module(wire LINKS common-os)
