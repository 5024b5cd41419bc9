# For suites that keep VMs on standby.
# shellcheck disable=SC2154 # the helpers set variables

# The same small VM as that of run_vm.
standby() {
	vmrun standby --accel "${VMRUN_TEST_ACCEL:-tcg}" --cpus 1 --memory 512M --disk 2G "$@"
}

pool() {
	vmrun standby --json | jq -r "$1"
}

pool_is() {
	[[ $(pool '"(\(map(.state) | join(" ")))"') == "($1)" ]]
}

was_claimed() {
	jq -se 'any(.event == "standby")' "$state_dir/tasks/$1/events.jsonl" >/dev/null
}
