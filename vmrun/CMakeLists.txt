# What is kept on disk
vmrun_module(checkout LINKS common-digest common-wire)
vmrun_module(project LINKS vmrun-checkout bridge-hide common-digest common-record common-wire
	PkgConfig::git2)
vmrun_module(store LINKS vmrun-project common-limits)
vmrun_module(work LINKS vmrun-store)

# What the command and the supervisor share
vmrun_module(host LINKS bridge-sandbox common-wire)
vmrun_module(control LINKS vmrun-store bridge-egress)
vmrun_module(terminal LINKS bridge-terminal)
vmrun_module(network LINKS vmrun-control bridge-egress images-build)

# The processes of a running VM
vmrun_module(supervisor PROGRAM vmrun-supervisor
	LINKS vmrun-control vmrun-host vmrun-terminal images-store bridge-sandbox PkgConfig::event)
vmrun_module(domain PROGRAM vmrun-domain
	LINKS vmrun-host images-cpio PkgConfig::virt PkgConfig::xml2)
vmrun_module(emulator PROGRAM vmrun-qemu LINKS vmrun-host)
vmrun_module(inbox PROGRAM vmrun-inbox LINKS vmrun-store bridge-git)

# The command
vmrun_module(cli LINKS vmrun-store)
vmrun_module(standby LINKS vmrun-control)
vmrun_module(bake LINKS vmrun-network vmrun-host images-recipe images-store)
vmrun_module(settings
	LINKS vmrun-store bridge-egress bridge-screen images-recipe images-store cloud-init-config)
vmrun_data(FILES libexec/vmrun settings/vendors.yaml)
vmrun_module(agent LINKS vmrun-settings)
vmrun_data(FILES libexec/vmrun/agents agent/presets/*)
vmrun_module(launch LINKS vmrun-work vmrun-agent vmrun-standby vmrun-network vmrun-cli vmrun-control vmrun-host vmrun-terminal images-store)
vmrun_module(draft LINKS vmrun-launch)
vmrun_module(report LINKS vmrun-work vmrun-control vmrun-terminal)
vmrun_module(doctor LINKS vmrun-host vmrun-settings images-build bridge-sandbox)
vmrun_module(gc LINKS vmrun-work vmrun-report vmrun-standby images-store)
vmrun_module(triggers LINKS vmrun-draft common-yaml PkgConfig::toml PkgConfig::xml2)
vmrun_module(reader LINKS vmrun-triggers)
vmrun_module(pick LINKS vmrun-reader)
vmrun_data(FILES libexec/vmrun triggers/triggers.yaml)
vmrun_data(FILES libexec/vmrun/ecosystems triggers/ecosystems/*)
vmrun_module(picker LINKS vmrun-pick vmrun-review vmrun-cli vmrun-terminal common-yaml)
vmrun_module(review LINKS vmrun-reader vmrun-cli)
vmrun_module(complete LINKS vmrun-bake vmrun-launch)
vmrun_module(commands LINKS vmrun-bake vmrun-picker vmrun-review vmrun-launch vmrun-gc vmrun-report vmrun-doctor)

add_executable(vmrun main.c)
vmrun_host_target(vmrun vmrun-commands vmrun-complete)
set_target_properties(vmrun PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS vmrun DESTINATION bin)

set(commit_dir ${CMAKE_CURRENT_BINARY_DIR}/commit)
add_custom_target(vmrun-commit BYPRODUCTS ${commit_dir}/commit.h
	COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DHEADER=${commit_dir}/commit.h
		-P ${PROJECT_SOURCE_DIR}/cmake/Commit.cmake VERBATIM)
add_dependencies(vmrun vmrun-commit)
target_include_directories(vmrun PRIVATE ${commit_dir})
target_compile_definitions(vmrun PRIVATE VMRUN_VERSION="${PROJECT_VERSION}")

vmrun_data(FILES share/bash-completion/completions complete/shells/vmrun.bash)
# Debian's zsh looks in the first under /usr, and in the second under /usr/local.
vmrun_data(FILES share/zsh/vendor-completions complete/shells/_vmrun)
vmrun_data(FILES share/zsh/site-functions complete/shells/_vmrun)
vmrun_data(FILES share/fish/vendor_completions.d complete/shells/vmrun.fish)

# vmrun(1) gets its commands from their table, by a program that is not installed.
add_executable(vmrun-manual manual/main.c)
vmrun_host_target(vmrun-manual vmrun-commands)
add_custom_command(OUTPUT vmrun.1.scd
	COMMAND vmrun-manual <${CMAKE_CURRENT_SOURCE_DIR}/manual/vmrun.1.scd >vmrun.1.scd
	DEPENDS vmrun-manual manual/vmrun.1.scd)
vmrun_man_page(vmrun 1 ${CMAKE_CURRENT_BINARY_DIR}/vmrun.1.scd)
vmrun_man_page(vmrun-settings 5 ${CMAKE_CURRENT_SOURCE_DIR}/manual/vmrun-settings.5.scd)
