package console_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/auth"
	"orderd/internal/gateway/gatewaytest"
)

func TestASettlementsCaseLeadsToItsDayAndSaysWhatToDo(t *testing.T) {
	t.Parallel()
	const date, link, advice = "2026-03-10", `href="/console/settlements/custom/2026-03-10"`, "To get the order paid"
	d := apptest.Start(t)
	v := signedIn(t, d, "ada", auth.Admin)
	settle := func(payNo, paidOn string) (casePage string) {
		row := "payment," + payNo + ",,A-1,25.00,CNY,0," + paidOn + "T12:00:00Z"
		gatewaytest.Must(d.App().Settlement.Run(t.Context(), settlementOf(date, row)))
		return "/console/cases/" + apptest.List[api.Case](d.Client, "/api/cases?status=open")[0].ID
	}
	missing := settle("P-1", date)
	v.get(missing).says(t, http.StatusOK, link, advice, "/console/settlements/run?gateway=custom&amp;date="+date)

	settle("P-2", date)
	require.NotContains(t, v.get(missing).says(t, http.StatusOK, link).html, advice, "the case has cleared")

	wrong := settle("P-3", "2026-03-11")
	v.get(wrong).says(t, http.StatusOK, link)
	v.submit(wrong, wrong+"/resolve", "action", "dismiss").says(t, http.StatusOK)
	v.get("/console/settlements/custom/"+date).says(t, http.StatusOK, ">Unsettled<")
}
