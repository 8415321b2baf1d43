package main

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

func thousands(value float64) string {
	return message.NewPrinter(language.English).Sprintf("%.0f", value)
}

func decimals(places int, value float64) string { return strconv.FormatFloat(value, 'f', places, 64) }

func (w workload) heading() string {
	if w.clients == 1 {
		return w.title + ", 1 client"
	}
	return fmt.Sprintf("%s, %d clients", w.title, w.clients)
}

// table is Markdown. Its first columns hold words, and the rest figures.
type table struct {
	headings    []string
	wordColumns int
	rows        [][]string
}

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

// String is empty if there are no rows.
func (t *table) String() string {
	if len(t.rows) == 0 {
		return ""
	}
	rule := slices.Repeat([]string{"--:"}, len(t.headings))
	copy(rule, slices.Repeat([]string{"---"}, t.wordColumns))
	text := "\n"
	for _, cells := range slices.Concat([][]string{t.headings, rule}, t.rows) {
		text += "| " + strings.Join(cells, " | ") + " |\n"
	}
	return text
}

// report is the results as Markdown.
func report(r *rig, chosen []workload, all results) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%d cores, %s/%s, %s. MySQL %s with flush and binlog sync at each commit and a %s buffer pool; Redis %s.\n",
		runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version(), r.mysqlVersion, r.bufferPool, r.redisVersion)
	fmt.Fprintf(&out, "Medians of %d × %s, each after %s of warm-up. Rows equalled acknowledgements, and `orderd check` passed.\n",
		r.rounds, r.measure, r.warm)
	fmt.Fprint(&out, ratesTable(chosen, all))
	if ours, theirs := all[cell{"one-client", orderd}], all[cell{"one-client", textbook}]; ours != nil && theirs != nil {
		fmt.Fprintf(&out, "\nOne client's median latency is %.2f× the textbook design's.\n", ours.median(p50)/theirs.median(p50))
	}
	out.WriteString(libraryRatios(all))
	for _, draw := range []func([]workload, results) *table{costTable, webhooksTable, statementsTable, memoryTable} {
		fmt.Fprint(&out, draw(chosen, all))
	}
	fmt.Fprint(&out, bytesTable(r.orders, all))
	return out.String()
}

func ratesTable(chosen []workload, all results) *table {
	t := &table{
		headings:    []string{"Work", "Contender", "Pool", "A second", "Range", "p50 (ms)", "p99 (ms)", "orderd's rate to this"},
		wordColumns: 2,
	}
	for _, w := range chosen {
		if w.once {
			continue
		}
		heading := w.heading()
		for _, c := range all.compared(w) {
			these, ratio := all[c], ""
			if ours := all[cell{w.name, orderd}]; ours != nil && c.contender != orderd {
				ratio = fmt.Sprintf("%.2f×", ours.median(rate)/these.median(rate))
			}
			rates := these.each(rate)
			t.add(heading, titles[c.contender], strconv.Itoa(these[0].pool),
				thousands(median(rates)), thousands(slices.Min(rates))+"–"+thousands(slices.Max(rates)),
				fmt.Sprintf("%.1f", these.median(p50)), fmt.Sprintf("%.1f", these.median(p99)), ratio)
			heading = ""
		}
	}
	return t
}

// tableOf has a row for each cell for which figures returns any.
func tableOf(chosen []workload, all results, headings []string, figures func(runs) []string) *table {
	t := &table{headings: append([]string{"Work", "Contender"}, headings...), wordColumns: 2}
	for _, w := range chosen {
		for _, c := range w.contenders {
			if cells := figures(all[cell{w.name, c}]); cells != nil {
				t.add(append([]string{w.heading(), titles[c]}, cells...)...)
			}
		}
	}
	return t
}

func webhooksTable(chosen []workload, all results) *table {
	headings := []string{"A second", "Webhooks for each", "Commit to delivery, p50 (ms)", "p99 (ms)", "Backlog in the second quarter", "In the last"}
	return tableOf(chosen, all, headings, func(these runs) []string {
		if these[0].webhooks == nil {
			return nil
		}
		return []string{
			thousands(these.median(rate)),
			thousands(these.median(func(s sample) float64 { return s.webhooks.count / s.requests })),
			thousands(these.median(func(s sample) float64 { return s.webhooks.delay.p50 })),
			thousands(these.median(func(s sample) float64 { return s.webhooks.delay.p99 })),
			thousands(these.median(func(s sample) float64 { return medianOfQuarter(s.webhooks.backlog, 2) })),
			thousands(these.median(func(s sample) float64 { return medianOfQuarter(s.webhooks.backlog, 4) })),
		}
	})
}

func statementsTable(chosen []workload, all results) *table {
	return tableOf(chosen, all, []string{"Requests", "SQL statements", "When idle as long"}, func(these runs) []string {
		if these[0].statements == 0 {
			return nil
		}
		return []string{
			thousands(these.median(func(s sample) float64 { return s.requests })),
			thousands(these.median(func(s sample) float64 { return s.statements })),
			thousands(these.median(func(s sample) float64 { return s.idleStatements })),
		}
	})
}

func memoryTable(chosen []workload, all results) *table {
	headings := []string{"Peak resident memory (MiB)", "Median of the second quarter", "Of the last"}
	return tableOf(chosen, all, headings, func(these runs) []string {
		mib := these[0].residentMiB
		if mib == nil {
			return nil
		}
		return []string{thousands(slices.Max(mib)), thousands(medianOfQuarter(mib, 2)), thousands(medianOfQuarter(mib, 4))}
	})
}

// bytesTable has a column for each build, and a row for each index, each table and the whole.
func bytesTable(orders int, all results) *table {
	t := &table{headings: []string{"Table", "Index"}, wordColumns: 2}
	var builds [][]indexSize
	indexesOf := map[string][]string{}
	for _, at := range []cell{{"bytes", orderd}, {"bytes", baseline}, {"bytes-completed", orderd}, {"bytes-completed", baseline}} {
		for _, s := range all[at] {
			t.headings = append(t.headings, fmt.Sprintf("%s: %s, at %s", titles[at.contender], at.workload, thousands(float64(orders))))
			builds = append(builds, s.indexes)
			for _, size := range s.indexes {
				indexesOf[size.table] = append(indexesOf[size.table], size.index)
			}
		}
	}
	addSum := func(tableName, indexName string, counts func(indexSize) bool) {
		cells := []string{tableName, indexName}
		for _, sizes := range builds {
			var sum float64
			for _, size := range sizes {
				if counts(size) {
					sum += size.bytes
				}
			}
			cells = append(cells, thousands(sum/float64(orders)))
		}
		t.add(cells...)
	}
	for _, name := range slices.Sorted(maps.Keys(indexesOf)) {
		addSum("`"+name+"`", "all", func(size indexSize) bool { return size.table == name })
		for _, index := range slices.Compact(slices.Sorted(slices.Values(indexesOf[name]))) {
			addSum("", "`"+index+"`", func(size indexSize) bool { return size.table == name && size.index == index })
		}
	}
	if len(builds) > 0 {
		addSum("All", "", func(indexSize) bool { return true })
	}
	return t
}
