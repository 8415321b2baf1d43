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
	tab.add(storm("", 3, func(int) outcome { return outcome{status: 500} }))
	require.Equal(t, 2, tab.failed)
	require.Contains(t, out.String(), "with 3 errors")
}
