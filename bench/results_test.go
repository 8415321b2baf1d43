package main

import (
	"slices"
	"testing"
	"time"
)

func TestTheBacklogGrowsOnlyWhenDeliveryFallsBehind(t *testing.T) {
	began := time.Now()
	quartersAt := func(deliveryEvery time.Duration) (second, last float64) {
		var arrivals []arrival
		for i := range time.Duration(1000) {
			arrivals = append(arrivals, arrival{
				createdAt: began.Add(i * time.Millisecond),
				at:        began.Add(10500*time.Microsecond + i*deliveryEvery),
			})
		}
		backlog := deliveriesOf(arrivals, began, time.Second).backlog
		return medianOfQuarter(backlog, 2), medianOfQuarter(backlog, 4)
	}
	if second, last := quartersAt(time.Millisecond); second != 10 || last != 10 {
		t.Errorf("a receiver that keeps up has backlogs of %v and %v, want 10 and 10", second, last)
	}
	if second, last := quartersAt(2 * time.Millisecond); second != 195 || last != 445 {
		t.Errorf("a receiver at half the rate has backlogs of %v and %v, want 195 and 445", second, last)
	}
}

func TestTheMostSpecificPoolWins(t *testing.T) {
	pools := fixedPools{{}: 5}
	if err := pools.parse("insert=64,create-256/insert=128,create-256/orderd=32"); err != nil {
		t.Fatal(err)
	}
	create := workload{name: "create", poolOf: "create"}
	memory := workload{name: "memory", poolOf: "create-256"}
	got := []int{pools.size(create, insert), pools.size(memory, insert), pools.size(memory, orderd), pools.size(create, orderd)}
	if want := []int{64, 128, 32, 5}; !slices.Equal(got, want) {
		t.Errorf("the pools are %v, want %v", got, want)
	}
	for _, bad := range []string{"insert", "insert=0", "nobody=8", "nothing/insert=8"} {
		if pools.parse(bad) == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}
