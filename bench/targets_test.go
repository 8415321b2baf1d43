package main

import (
	"slices"
	"testing"
)

func TestTargetsAreJudgedOnMedians(t *testing.T) {
	all := results{
		{"create", orderd}:   {{rate: 90}, {rate: 110}, {rate: 9000}},
		{"create", insert}:   {{rate: 100}},
		{"create", textbook}: {{rate: 50}},
		{"replay", orderd}:   {{requests: 10_000, statements: 105, idleStatements: 100}},
		{"sold-out", orderd}: {{rate: 400, requests: 10_000, statements: 200, idleStatements: 100}},
		{"memory", orderd}:   {{residentMiB: []float64{20, 60, 80, 100}}},
	}
	var got []string
	for _, v := range judge(all, options{memoryFor: memoryTargetSpan}) {
		got = append(got, v.workload+map[bool]string{true: " met: ", false: " missed: "}[v.met]+v.measured)
	}
	want := []string{
		"create met: 1.10×",
		"create missed: 2.20×",
		"replay met: 105 statements during 10,000 requests; 100 when idle as long",
		"sold-out missed: 200 statements during 10,000 requests; 100 when idle as long",
		"sold-out met: 4.00×",
		"memory met: 100 MiB at most",
		"memory missed: 60 MiB, then 100 MiB",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}
