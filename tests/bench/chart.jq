# The benchmark's JSON as SVG: a bar for each result, as a share of its target.
include "figures";

def line_height: 24;
def bars_at: 330;
def target_width: 220;
def longest: 1.5; # of a bar, in targets

def text($x; $y; $anchor):
	"<text x='\($x)' y='\($y)' text-anchor='\($anchor)'>\(@html)</text>";

def bar($y):
	([value / .target, longest] | min * target_width | round) as $width
	| (.measure | text(bars_at - 8; $y + 13; "end")),
	"<rect x='\(bars_at)' y='\($y)' width='\($width)' height='17'"
		+ " fill='\(if .met then "#4477aa" else "#ee6677" end)'/>",
	("\(value | short)\(suffix) of \(.target)\(suffix)\(if .met then "" else ", missed" end)"
		| text(bars_at + ([$width, target_width] | max) + 8; $y + 13; "start"));

(.results | map(select(.met != null and .target > 0))) as $results
| ((($results | length) + 1.5) * line_height) as $height
| (bars_at + target_width) as $target_at
| "<svg xmlns='http://www.w3.org/2000/svg' width='820' height='\($height)'"
	+ " font-family='sans-serif' font-size='13'>",
"<rect width='100%' height='100%' fill='white'/>",
("Medians of \(.runs), accelerator \(.guest.accel). Shorter is better." | text(8; 17; "start")),
("target" | text($target_at; 17; "middle")),
($results | to_entries[] | ((.key + 1) * line_height + 4) as $y | .value | bar($y)),
"<path d='M\($target_at) 22V\($height - 6)' stroke='black' stroke-dasharray='4 3'/>",
"</svg>"
