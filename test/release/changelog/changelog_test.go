package changelog

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyOneUpgradeStepOfALaterReleaseNamesABreak(t *testing.T) {
	t.Parallel()
	text := strings.ReplaceAll(`# Changelog

## Unreleased

### Upgrade steps

- '/api/ledger' has no
  'fee'.
- 'amount' is signed.

### What you gain

- 'gained' is new.

## 0.2.0 (second)

### Upgrade steps

- '--old' is gone.

## 0.1.0 (first)
`, "'", "`")
	accepts := func(release string, names ...string) bool {
		steps, found := parse(text, release)
		require.True(t, found)
		return len(steps.Unnamed([]Break{{Names: names}})) == 0
	}
	assert.True(t, accepts("second", "/api/ledger", "fee"))
	assert.True(t, accepts("first", "--old"))
	assert.False(t, accepts("second", "--old"), "the step is that release's own")
	assert.False(t, accepts("second", "/api/ledger", "amount"), "the names are in two steps")
	assert.False(t, accepts("second", "gained"))
	assert.False(t, accepts("second", "/api"))
	assert.False(t, accepts("second"))
	_, found := parse(text, "third")
	assert.False(t, found)
}
