package demo

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const rowFormat = "  %-44s %5s  %-14s %s\n"

// row is the result of one storm.
type row struct {
	what    string
	sent    int
	effects int // counted in the database
	wanted  int
	noun    string
	stopped map[string]int // by layer, counted from the answers
	errors  int            // answers that were neither a success nor a refusal
}

type table struct {
	out          io.Writer
	sent, failed int
}

func (t *table) header() {
	fmt.Fprintf(t.out, "\n"+rowFormat, "", "SENT", "IN DATABASE", "STOPPED BY")
}

func (t *table) section(title string) { fmt.Fprintln(t.out, title) }

func (t *table) add(r row) {
	var stops []string
	for _, layer := range slices.SortedFunc(maps.Keys(r.stopped), func(a, b string) int {
		return cmp.Or(r.stopped[b]-r.stopped[a], strings.Compare(a, b))
	}) {
		stops = append(stops, fmt.Sprintf("%s %d", layer, r.stopped[layer]))
	}
	if r.effects != r.wanted || r.errors > 0 {
		t.failed++
		stops = append(stops, fmt.Sprintf("FAILED: wanted %d, with %d errors", r.wanted, r.errors))
	}
	t.sent += r.sent
	fmt.Fprintf(t.out, rowFormat, r.what, strconv.Itoa(r.sent), fmt.Sprintf("%d %s", r.effects, r.noun), cmp.Or(strings.Join(stops, ", "), "-"))
}
