#!/bin/sh
# Turns the table of bench/detection.c on stdin into an SVG plot on stdout.
exec awk -F '\t' '
function x(strength) { return 70 + 230 * (2 + log(strength) / log(10)) }
function y(share) { return 270 - 240 * share }
function label(left, top, anchor, text) {
	printf "<text x=\"%d\" y=\"%d\" text-anchor=\"%s\">%s</text>\n", left, top, anchor, text
}
function line(points, style) { printf "<polyline points=\"%s\" fill=\"none\" %s/>\n", points, style }
NR == 1 {
	columns = split($0, names)
	print "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"760\" height=\"330\"" \
		" font-family=\"sans-serif\" font-size=\"13\">"
	print "<title>Detection against leak strength, on the simulator</title>"
	print "<rect width=\"760\" height=\"330\" fill=\"white\"/>"
	for (share = 0; share <= 1; share += 0.25) {
		line(x(0.01) "," y(share) " " x(1) "," y(share), "stroke=\"#ddd\"")
		label(60, y(share) + 4, "end", 100 * share "%")
	}
}
NR > 1 && $1 > 0 {
	label(x($1), 290, "middle", 100 * $1 "%")
	for (i = 2; i <= columns; i++)
		curve[i] = curve[i] sprintf("%d,%d ", x($1), y($i))
}
END {
	split("none #000 #d55e00 #0072b2 #009e73", colours, " ")
	split("none none 2,3 7,4 12,3,2,3", dashes, " ")
	for (i = 2; i <= columns; i++) {
		style = "stroke=\"" colours[i] "\" stroke-width=\"2\" stroke-dasharray=\"" dashes[i] "\""
		line(curve[i], style)
		line("550," 24 * i " 590," 24 * i, style)
		label(598, 24 * i + 4, "start", (i > 2 ? "end to end, " : "") names[i])
	}
	label(300, 315, "middle", "share of runs in which the leak shows (simulated)")
	label(70, 18, "start", "detected")
	print "</svg>"
}'
