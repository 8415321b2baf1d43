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

const (
	layerFormat = "%-13s %-42s %-17s %-15s %s\n"
	sceneFormat = "%-56s %-17s %-15s %s\n"
)

// row is the result of one storm.
type row struct {
	what    string
	sent    int
	effects int // They are counted in the database.
	wanted  int
	noun    string         // It names one effect.
	stopped map[string]int // These are counted from the answers, by layer or by error code.
	errors  int            // These answers were neither a success nor a refusal.
}

func (r row) inDatabase() string {
	if r.effects == 1 {
		return "1 " + r.noun
	}
	return fmt.Sprintf("%d %ss", r.effects, r.noun)
}

// stoppedBy lists what stopped the copies, the busiest first.
func (r row) stoppedBy() string {
	layers := slices.SortedFunc(maps.Keys(r.stopped), func(a, b string) int {
		return cmp.Or(r.stopped[b]-r.stopped[a], strings.Compare(a, b))
	})
	var stops []string
	for _, layer := range layers {
		stops = append(stops, fmt.Sprintf("%s %d", layer, r.stopped[layer]))
	}
	return cmp.Or(strings.Join(stops, ", "), "-")
}

type table struct {
	out          io.Writer
	sent, failed int
}

func (t *table) layersHeader() {
	fmt.Fprintf(t.out, layerFormat, "LAYER", fmt.Sprintf("%d COPIES AT ONCE", copies), "WITHOUT IT", "WITH IT", "STOPPED BY")
}

func (t *table) addComparison(c comparison) {
	fmt.Fprintf(t.out, layerFormat, c.layer, c.with.what, c.without.inDatabase(), c.with.inDatabase(), c.with.stoppedBy())
	note := "without: " + c.removedBy
	if len(c.without.stopped) > 0 {
		note += " (stopped by " + c.without.stoppedBy() + ")"
	}
	fmt.Fprintf(t.out, "%15s %s\n", "", note)
	t.sent += c.with.sent
	t.check(c.without)
	t.check(c.with)
}

func (t *table) scenesHeader() {
	fmt.Fprintf(t.out, "\n"+sceneFormat, "ALL LAYERS TOGETHER, OVER HTTP", "SENT", "IN DATABASE", "STOPPED BY")
}

func (t *table) section(title string) { fmt.Fprintln(t.out, title) }

func (t *table) add(r row) {
	fmt.Fprintf(t.out, sceneFormat, "  "+r.what, strconv.Itoa(r.sent), r.inDatabase(), r.stoppedBy())
	t.sent += r.sent
	t.check(r)
}

func (t *table) check(r row) {
	if r.effects != r.wanted || r.errors > 0 {
		t.failed++
		fmt.Fprintf(t.out, "  FAILED: %s where %d was expected, with %d errors\n", r.inDatabase(), r.wanted, r.errors)
	}
}
