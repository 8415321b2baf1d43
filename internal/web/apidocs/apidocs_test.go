package apidocs_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"orderd/internal/app/apptest"
)

func TestDocsShowTheWholeSpecWithoutTheNetwork(t *testing.T) {
	reply := apptest.Start(t).As("").Get("/docs").Is(http.StatusOK)
	page := string(reply.Body)
	shows := func(id string) bool { return strings.Contains(page, ` id="`+id+`"`) }
	for _, item := range apptest.Spec().Paths.Map() {
		for _, op := range item.Operations() {
			assert.True(t, shows(op.OperationID), op.OperationID)
		}
	}
	for name := range apptest.Spec().Components.Schemas {
		assert.True(t, shows("schema-"+name), name)
	}
	for _, link := range regexp.MustCompile(`(?:href|src)="([^"]*)"`).FindAllStringSubmatch(page, -1) {
		if id, inPage := strings.CutPrefix(link[1], "#"); inPage {
			assert.True(t, shows(id), "the link to %s leads nowhere", id)
		} else {
			assert.Contains(t, []string{"openapi.yaml", "data:,"}, link[1])
		}
	}
	assert.False(t, strings.Contains(page, "raw HTML omitted"), "a description has <…> outside backquotes")
	assert.Contains(t, reply.Header.Get("Content-Security-Policy"), "default-src 'none'")
}
