package main

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

func thousands(value float64) string {
	return message.NewPrinter(language.English).Sprintf("%.0f", value)
}

func (w workload) heading() string {
	if w.clients == 1 {
		return w.title + ", 1 client"
	}
	return fmt.Sprintf("%s, %d clients", w.title, w.clients)
}

// report is the results as Markdown.
func report(r *rig, chosen []workload, all results) string {
	var out strings.Builder
	row := func(cells ...string) { fmt.Fprintf(&out, "| %s |\n", strings.Join(cells, " | ")) }
	fmt.Fprintf(&out, "%d cores, %s/%s, %s. MySQL %s with flush and binlog sync at each commit and a %s buffer pool; Redis %s.\n",
		runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version(), r.mysqlVersion, r.bufferPool, r.redisVersion)
	fmt.Fprintf(&out, "Pool size %d. Medians of %d × %s, each after %s of warm-up. Rows equalled acknowledgements, and `orderd check` passed.\n\n",
		r.pool, r.rounds, r.measure, r.warm)

	row("Work", "Contender", "Requests a second", "Range", "p50 (ms)", "p99 (ms)", "orderd's rate to this")
	row("---", "---", "--:", "--:", "--:", "--:", "--:")
	headings := map[string]string{}
	for _, w := range chosen {
		heading := w.heading()
		headings[w.name] = heading
		for _, c := range w.contenders {
			these, ratio := all[cell{w.name, c}], ""
			if ours := all[cell{w.name, orderd}]; ours != nil && c != orderd {
				ratio = fmt.Sprintf("%.2f×", ours.median(rate)/these.median(rate))
			}
			rates := these.each(rate)
			row(heading, titles[c], thousands(median(rates)), thousands(slices.Min(rates))+"–"+thousands(slices.Max(rates)),
				fmt.Sprintf("%.1f", these.median(p50)), fmt.Sprintf("%.1f", these.median(p99)), ratio)
			heading = ""
		}
	}

	out.WriteString("\n")
	row("Work", "Target", "Measured", "Verdict")
	row("---", "---", "---", "---")
	for _, v := range judge(all, r.options) {
		word := verdictWord(v.met)
		if v.partial != "" {
			word += ", " + v.partial
		}
		row(headings[v.workload], v.target, v.measured, word)
	}
	return out.String()
}
