# How the table and the chart write a result.
def short: (if . >= 100 then 1 elif . >= 1 then 100 else 1000 end) as $by | . * $by | round / $by;

# What the target bounds, and its unit: the ratio, or with no floor the median itself.
def value: if .floor then .ratio else .vmrun.median end;
def suffix: if .floor then "x" else " " + .unit end;
