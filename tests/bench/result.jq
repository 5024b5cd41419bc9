# One result, from the samples $ours and $floor. With no floor, $target bounds the median itself.
include "figures";

def summary: sort | if length == 0 then null else {
	median: ((.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2),
	least: first,
	most: last,
	samples: .
} end;

{ $row, $measure, $unit, vmrun: ($ours | summary), floor: ($floor | summary) }
| .ratio = (if .floor and .floor.median > 0 then .vmrun.median / .floor.median else null end)
| .target = $target
| .met = (if $target and value then value <= $target else null end)
