package clients_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"orderd/internal/app/apptest"
)

func TestTheReferencesExamplesWorkInTurn(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	page := openBrowser(t).MustNavigate(d.App().URL() + "/docs")
	page.MustElement("button.authorize").MustClick()
	assert.Contains(t, page.MustElement(".auth-container").MustText(), "orderd-data/api-key")
	page.MustElement(".auth-container input").MustInput(apptest.AdminKey)
	page.MustElement(".auth-btn-wrapper .authorize").MustClick()
	page.MustElement(".btn-done").MustClick()

	// execute sends an operation as it stands, and returns the status of the answer.
	execute := func(operation string) string {
		page.MustElement(operation + " button.execute").MustClick()
		status := page.MustElement(operation + " .live-responses-table tbody .response-col_status").MustText()
		page.MustElement(operation + " .btn-clear").MustClick()
		page.MustWait(`(operation) => !document.querySelector(operation + " .live-responses-table")`, operation)
		return status
	}
	try := func(id string) string {
		operation := "#operations-Stock-" + id
		page.MustElement(operation + " .opblock-summary-control").MustClick()
		page.MustElement(operation + " .try-out__btn").MustClick()
		return execute(operation)
	}
	const moveStock = "#operations-Stock-moveStock"

	assert.Equal(t, "200", try("putProduct"))
	assert.Equal(t, "201", try("moveStock"))
	assert.Equal(t, "201", execute(moveStock))
	assert.Equal(t, 1, d.Count("stock_movements"), "a double click acts once")
	assert.Equal(t, "200", try("putSale"))
	assert.Equal(t, "201", try("buyInSale"))

	page.MustElement(moveStock + " textarea").MustSelectAllText().MustInput(`{"quantity": 7}`)
	assert.Equal(t, "201", execute(moveStock))
	assert.Equal(t, 1, d.Count("stock_movements WHERE quantity = 7"))
}
