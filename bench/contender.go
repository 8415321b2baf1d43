package main

import "fmt"

// contender is orderd, or a design that ./peer serves.
type contender string

const (
	orderd    contender = "orderd"
	unbatched contender = "unbatched" // orderd, patched to give each request a transaction of its own
	baseline  contender = "baseline"  // another build of orderd, given by -baseline
	insert    contender = "insert"
	fiber     contender = "fiber"
	textbook  contender = "textbook"
	library   contender = "once"   // package once around the insert, without Redis
	cached    contender = "cached" // the same, with Redis
)

var titles = map[contender]string{
	orderd:    "orderd",
	unbatched: "orderd without batching",
	baseline:  "baseline build",
	insert:    "unprotected insert",
	fiber:     "Fiber",
	textbook:  "textbook",
	library:   "once",
	cached:    "once with Redis",
}

func (c contender) isPeer() bool { return c != orderd && c != unbatched && c != baseline }

func (c contender) validate() error {
	if titles[c] == "" {
		return fmt.Errorf("there is no contender %q; choose from orderd, unbatched, baseline, insert, fiber, textbook, once and cached", c)
	}
	return nil
}
