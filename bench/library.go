package main

import "fmt"

// libraryWorkloads set package once beside one rival each.
var libraryWorkloads = []workload{
	{
		name: "once-create", title: "Keyed inserts", clients: 64, poolOf: "once-create",
		contenders: []contender{library, textbook}, prepare: creates,
	},
	{
		name: "once-replay", title: "Replays of keyed inserts", clients: 64,
		contenders: []contender{cached, fiber}, prepare: replays,
	},
}

// libraryRatios has a line for each of those workloads in which both contenders ran.
func libraryRatios(all results) (lines string) {
	for _, w := range libraryWorkloads {
		ours, rival := w.contenders[0], w.contenders[1]
		if a, b := all[cell{w.name, ours}], all[cell{w.name, rival}]; a != nil && b != nil {
			lines += fmt.Sprintf("\n%s: the rate of %s is %.2f× that of %s.\n", w.title, titles[ours], a.median(rate)/b.median(rate), titles[rival])
		}
	}
	return lines
}
