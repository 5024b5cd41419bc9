# A draft, its flags, and the user's commits from it.
vmrun_module(draft LINKS task-client)
vmrun_module(triggers LINKS review-draft common-toml common-yaml PkgConfig::xml2)
vmrun_module(reader LINKS review-triggers)
vmrun_module(display LINKS review-reader common-output)
vmrun_module(pick LINKS review-reader)
vmrun_module(picker LINKS review-pick review-display task-terminal common-yaml)

vmrun_data(FILES libexec/vmrun triggers/triggers.yaml)
vmrun_data(FILES libexec/vmrun/ecosystems triggers/ecosystems/*)
