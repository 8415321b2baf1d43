package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	defaultWorkloads = "create,create-256,one-client,webhooks,callbacks,life,life-256,duplicates,replay,one-sku,sold-out,backlog,memory,bytes,bytes-completed"
	otherWorkloads   = "callbacks-256,backlog-256,stored,once-create,once-replay"
)

type workload struct {
	name, title string
	clients     int
	contenders  []contender
	// poolOf names the workload on which the fastest pool is searched. It is empty where the size cannot matter.
	poolOf string
	// length, if set, stands in for -seconds.
	length time.Duration
	// prepare returns the requests to send.
	prepare func(context.Context, *trial) (traffic, error)
	// driver sends them. If it is nil, they are sent for the run's length.
	driver func(*trial, context.Context, traffic) (sample, error)

	filled       int  // orders stored beforehand
	hasReceiver  bool // orderd sends webhooks to the stand-in
	hasGateway   bool // orderd takes the custom gateway's callbacks, and calls the stand-in
	besideInsert bool // its rate is compared with the unprotected insert's creates
	once         bool // it has one run, whose figure is not a rate
}

func allWorkloads(o options) []workload {
	alone := []contender{orderd}
	stored := func(name string, orders int) workload {
		title := fmt.Sprintf("Creates with %s orders stored", thousands(float64(orders)))
		return workload{name: name, title: title, clients: 64, contenders: alone, poolOf: "create", prepare: creates, filled: orders}
	}
	paid := workload{
		name: "callbacks", title: "Distinct paid callbacks", clients: 64, poolOf: "create",
		contenders: alone, prepare: callbacks, hasGateway: true, besideInsert: true,
	}
	life := workload{
		name: "life", title: "Whole lives", clients: 64, poolOf: "life",
		contenders: []contender{orderd, textbook}, prepare: lives, driver: (*trial).driveLives, hasReceiver: true, hasGateway: true,
	}
	backlog := workload{
		name: "backlog", title: "Creates with webhooks for " + o.backlogFor.String(), clients: 64, poolOf: "create", length: o.backlogFor,
		contenders: alone, prepare: creates, driver: (*trial).driveUntilDelivered, hasReceiver: true, once: true,
	}
	return append([]workload{
		{
			name: "create", title: "Keyed creates", clients: 64, poolOf: "create",
			contenders: []contender{orderd, unbatched, insert, fiber, textbook}, prepare: creates,
		},
		{
			name: "webhooks", title: "Keyed creates, each with its webhook delivered", clients: 64, poolOf: "create",
			contenders: alone, prepare: creates, driver: (*trial).driveUntilDelivered, hasReceiver: true, besideInsert: true,
		},
		paid,
		crowded(paid),
		{
			name: "create-256", title: "Keyed creates", clients: 256, poolOf: "create-256",
			contenders: []contender{orderd, insert}, prepare: creates,
		},
		{
			name: "one-client", title: "Keyed creates", clients: 1,
			contenders: []contender{orderd, textbook}, prepare: creates,
		},
		life,
		crowded(life),
		{
			name: "duplicates", title: "Creates with 10% duplicates", clients: 64, poolOf: "create",
			contenders: []contender{orderd, fiber, textbook}, prepare: duplicates,
		},
		{
			name: "replay", title: "Replays", clients: 64,
			contenders: []contender{orderd, fiber}, prepare: replays, driver: (*trial).driveCountingSQL,
		},
		{
			name: "one-sku", title: "Creates that reserve one sku", clients: 64, poolOf: "create",
			contenders: alone, prepare: oneSKU, besideInsert: true,
		},
		{
			name: "sold-out", title: "Refusals of a sold-out sale", clients: 64,
			contenders: alone, prepare: soldOut, driver: (*trial).driveCountingSQL, besideInsert: true,
		},
		stored("stored-tenth", o.stored/10),
		stored("stored", o.stored),
		backlog,
		crowded(backlog),
		{
			name: "memory", title: "Creates for " + o.memoryFor.String(), clients: 256, poolOf: "create-256", length: o.memoryFor,
			contenders: alone, prepare: creates, driver: (*trial).driveWatchingMemory, once: true,
		},
		{
			name: "bytes", title: "Bytes for a created order", clients: 64,
			contenders: alone, prepare: creates, driver: (*trial).driveAndWeigh, once: true,
		},
		{
			name: "bytes-completed", title: "Bytes for a completed order", clients: 256,
			contenders: alone, prepare: completedLives, driver: (*trial).driveAndWeigh, hasGateway: true, once: true,
		},
	}, libraryWorkloads...)
}

// crowded is the same work from 256 clients.
func crowded(w workload) workload {
	w.name += "-256"
	w.poolOf += "-256"
	w.clients = 256
	w.besideInsert = false // That has 64 clients.
	return w
}

func findWorkload(o options, name string) (workload, error) {
	for _, w := range allWorkloads(o) {
		if w.name == name {
			return w, nil
		}
	}
	return workload{}, fmt.Errorf("there is no workload %q; choose from %s,%s", name, defaultWorkloads, otherWorkloads)
}

// chooseWorkloads returns the named workloads and what they are compared with, each with the wanted contenders.
func chooseWorkloads(o options) ([]workload, error) {
	wanted, err := wantedContenders(o)
	if err != nil {
		return nil, err
	}
	names := strings.Split(o.workloads, ",")
	if slices.Contains(names, "stored") {
		names = append(names, "stored-tenth")
	}
	needsInsert := false
	for _, name := range names {
		w, err := findWorkload(o, name)
		if err != nil {
			return nil, err
		}
		needsInsert = needsInsert || w.besideInsert
	}

	var chosen []workload
	for _, w := range allWorkloads(o) {
		switch {
		case slices.Contains(names, w.name):
			w.contenders = slices.Concat(w.contenders, []contender{baseline})
		case w.name == "create" && needsInsert:
			w.contenders = []contender{insert}
		default:
			continue
		}
		w.contenders = slices.DeleteFunc(w.contenders, func(c contender) bool { return !slices.Contains(wanted, c) })
		if len(w.contenders) > 0 {
			chosen = append(chosen, w)
		}
	}
	if len(chosen) == 0 {
		return nil, errors.New("none of these contenders runs any of these workloads")
	}
	return chosen, nil
}

func wantedContenders(o options) (wanted []contender, err error) {
	if o.contenders == "" && o.baseline != "" {
		return []contender{orderd, baseline}, nil
	}
	if o.contenders == "" {
		return []contender{orderd, unbatched, insert, fiber, textbook, library, cached}, nil
	}
	for name := range strings.SplitSeq(o.contenders, ",") {
		c := contender(name)
		if err := c.validate(); err != nil {
			return nil, err
		}
		if c == baseline && o.baseline == "" {
			return nil, errors.New("the contender baseline needs -baseline")
		}
		wanted = append(wanted, c)
	}
	return wanted, nil
}
