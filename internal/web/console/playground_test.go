package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"orderd/internal/app/apptest"
	"orderd/internal/auth"
	"orderd/internal/platform/errs"
)

func TestThePlaygroundFiresEveryLayerBothWaysAndLeavesNoTrace(t *testing.T) {
	d := apptest.Start(t, withSandbox)
	v := signedIn(t, d, "clerk", auth.Write)
	choices := v.get("/console/playground/fire")
	for _, layer := range errs.Layers {
		choices.says(t, http.StatusOK, "<strong>"+string(layer)+"</strong>")
		page := v.submit("/console/playground", "/console/playground/fire", "layer", string(layer), "compare", "on")
		page.says(t, http.StatusOK, "With: 50 copies, 1 ", "The layer <strong>"+string(layer))
		assert.NotContains(t, page.html, `<li class="bad">`, layer)
		if layer == errs.LayerCache {
			// The record stands behind it, and on a slow machine stops some copies of both runs.
			page.says(t, http.StatusOK, "Without: 50 copies, 1 order<", "stopped at <strong>record")
			continue
		}
		page.says(t, http.StatusOK, "Without: 50 copies, 50 ", "stopped at <strong>"+string(layer))
		assert.Equal(t, 49, strings.Count(page.html, `<li class="busy">`), layer)
	}
	alone := v.submit("/console/playground", "/console/playground/fire", "layer", "state").says(t, http.StatusOK, ">50 copies, 1 cancellation<")
	assert.NotContains(t, alone.html, "Without:")

	for _, table := range []string{"orders", "payment_record", "events"} {
		assert.Zero(t, d.Count(table), table)
	}
	assert.NotRegexp(t, `orderd_duplicates_total\S* [1-9]`, string(d.Get("/metrics").Body))
}
