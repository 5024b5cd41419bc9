# A task's life, as its user sees it.
vmrun_module(client LINKS vm-control state-link state-work)
vmrun_module(copy LINKS task-project_layer state-link)
vmrun_module(terminal LINKS vm-terminal)
vmrun_module(network LINKS task-client bridge-egress images-build common-toml common-yaml
	PkgConfig::xml2)
vmrun_module(standby LINKS task-client images-store)
vmrun_module(layers LINKS task-network vm-host images-recipe images-store)
vmrun_module(settings
	LINKS state-link bridge-http bridge-request_filter images-recipe images-store cloud-init-config)
vmrun_module(pool LINKS task-settings)
vmrun_module(agent LINKS task-settings)
vmrun_module(tell LINKS task-agent task-client)
vmrun_module(notify PROGRAM vmrun-notify LINKS task-client task-settings)
vmrun_module(fork LINKS task-client vm-host images-store)
vmrun_module(project_layer LINKS task-gc task-layers task-settings)
vmrun_module(environment LINKS task-project_layer)
vmrun_module(container LINKS task-project_layer)
vmrun_module(launch LINKS task-agent task-container task-copy task-environment task-fork task-standby task-terminal vm-host state-work
	images-archive images-store common-output)
vmrun_module(home LINKS state-store images-recipe common-toml PkgConfig::jansson)
vmrun_module(ssh LINKS task-launch)
vmrun_module(gc LINKS task-standby state-work images-store)

vmrun_data(FILES libexec/vmrun settings/vendors.yaml)
vmrun_data(FILES libexec/vmrun ssh/pack-sshd.sh)
vmrun_data(FILES libexec/vmrun/environment environment/shell.sh)
vmrun_data(FILES libexec/vmrun/agents agent/presets/*)
vmrun_data(FILES libexec/vmrun/agent-scripts agent/scripts/*)
