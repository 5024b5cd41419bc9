# What the benchmarks share.

# measure FILE COMMAND...: adds to FILE how many microseconds COMMAND takes.
measure() {
	local began=${EPOCHREALTIME/./}

	"${@:2}"
	echo $((${EPOCHREALTIME/./} - began)) >>"$1"
}

# Prints the median, the least and the most of a file of measurements, in seconds.
summarise() {
	sort -n "$1" | awk '{ s[NR] = $1 / 1e6 }
		END { print (s[int((NR + 1) / 2)] + s[int(NR / 2) + 1]) / 2, s[1], s[NR] }'
}
