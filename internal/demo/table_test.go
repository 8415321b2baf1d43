package demo

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestADuplicateThatGetsThroughOrAnErrorFailsTheDemo(t *testing.T) {
	var out strings.Builder
	tab := &table{out: &out}
	tab.add(row{effects: 1, wanted: 1})
	require.Zero(t, tab.failed)
	tab.add(row{effects: 2, wanted: 1})
	tab.add(race("", 3, func(int) outcome { return outcome{status: 500} }))
	require.Equal(t, 2, tab.failed)
	require.Contains(t, out.String(), "with 3 errors")
}

func TestALayerWhoseAbsenceDoesNoDamageFailsTheDemo(t *testing.T) {
	tab := &table{out: &strings.Builder{}}
	tab.addComparison(comparison{without: row{effects: 1, wanted: copies}, with: row{effects: 1, wanted: 1}})
	require.Equal(t, 1, tab.failed)
}
