package main

import (
	"fmt"
	"html"
	"slices"
	"strings"
)

const (
	chartWidth = 720
	barsLeft   = 150.0
	barsWidth  = 500.0
	rowHeight  = 20
)

// drawChart is an SVG of bars. Each workload has its own scale, since replays would dwarf the rest.
func drawChart(chosen []workload, all results) string {
	var body strings.Builder
	text := func(x float64, y int, attributes, words string) {
		fmt.Fprintf(&body, `<text x="%.0f" y="%d" %s>%s</text>`+"\n", x, y, attributes, html.EscapeString(words))
	}
	y := 26
	text(16, y, `fill="#59636e"`, "Requests a second. A bar is the median and its line the range; each group has its own scale.")
	for _, w := range chosen {
		if w.once {
			continue
		}
		y += rowHeight + 12
		text(16, y, `font-weight="600"`, w.heading())
		cells := all.compared(w)
		var most float64
		for _, c := range cells {
			most = max(most, slices.Max(all[c].each(rate)))
		}
		x := func(value float64) float64 { return barsLeft + barsWidth*value/most }
		for _, c := range cells {
			y += rowHeight
			rates, fill := all[c].each(rate), "#afb8c1"
			if c.contender == orderd {
				fill = "#2f81f7"
			}
			text(barsLeft-8, y, `text-anchor="end"`, titles[c.contender])
			fmt.Fprintf(&body, `<rect x="%.0f" y="%d" width="%.0f" height="15" rx="2" fill="%s"/>`+"\n", barsLeft, y-12, x(median(rates))-barsLeft, fill)
			fmt.Fprintf(&body, `<path d="M%.0f %d.5H%.0f" stroke="#1f2328"/>`+"\n", x(slices.Min(rates)), y-5, x(slices.Max(rates)))
			text(x(slices.Max(rates))+6, y, `font-size="12"`, thousands(median(rates)))
		}
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" font-family="system-ui, sans-serif" font-size="13" fill="#1f2328">
<title>Requests a second of orderd and its peers</title>
<rect width="100%%" height="100%%" rx="6" fill="#fff"/>
%[3]s</svg>
`, chartWidth, y+rowHeight, &body)
}
