# The benchmark's JSON, for people.
include "figures";

def spread($unit):
	if . then "\(.median | short) \($unit) (\(.least | short)-\(.most | short))" else "-" end;
def target:
	if .target then "\(.target)\(suffix)" else "-" end
	+ { "true": ", met", "false": ", MISSED", "null": "" }[.met | tostring];
def align:
	(transpose | map(map(length) | max)) as $widths
	| .[]
	| [to_entries[] | .value + " " * ($widths[.key] - (.value | length) + 2)]
	| add
	| sub(" +$"; "");

"",
"host:  \(.host.cpu), \(.host.cores) cores, load \(.host.load) at the start",
"       \(.host.qemu), \(.host.git)",
"guest: accelerator \(.guest.accel), \(.guest.cpus) CPUs, \(.guest.memory_mib) MiB",
"runs:  \(.runs), at \(.scale_percent)% of the full sizes; median (least-most)",
"",
([["row", "measure", "vmrun", "floor", "ratio", "at most"]] + (.results | map(.unit as $unit | [
	.row,
	.measure,
	(.vmrun | spread($unit)),
	(.floor | spread($unit)),
	(if .ratio then "\(.ratio | short)x" else "-" end),
	target
])) | align)
