//go:build unix

package workload

import (
	"slices"

	"orderd/api"
	"orderd/test/rig"
)

func (s *story) openCases(kinds ...string) []api.Case {
	open := rig.Decode[api.CaseList](s.get("/api/cases?status=open&order_no=" + s.order.OrderNo)).Data
	return slices.DeleteFunc(open, func(c api.Case) bool { return !slices.Contains(kinds, c.Kind) })
}

func (s *story) awaitCase(kind string) api.Case {
	var open []api.Case
	s.until("a "+kind+" case", func() bool {
		open = s.openCases(kind)
		return len(open) > 0
	})
	if len(open) > 1 {
		s.found("order %s has %d %s cases", s.order.OrderNo, len(open), kind)
	}
	return open[0]
}

// resolve is refused if someone else was first.
func (s *story) resolve(c api.Case, action api.CaseAction) replies {
	all := s.writeOnce(rig.Post("/api/cases/"+c.ID+"/resolve", api.Resolution{Action: action}).Keyed(s.newKey()), "invalid_transition")
	if all.succeeded() {
		s.count("case resolved")
	}
	return all
}

func (s *story) dismissCases(kinds ...string) {
	for _, c := range s.openCases(kinds...) {
		s.resolve(c, api.CaseActionDismiss)
	}
}

// checkCases runs after the last settlement. Only a refund that failed after succeeding may leave
// work for a person: its success can be reported again, and a settlement may have missed it before it failed.
func (w *Workload) checkCases(ours books) {
	bounced := map[string]bool{}
	for _, r := range ours.refunds {
		bounced[r.RefundNo] = r.Status == api.RefundStatusFailed && r.SucceededAt != nil
	}
	for _, c := range rig.List[api.Case](w.t, w.d, "/api/cases?status=open") {
		if bounced[c.RefundNo] && (c.Kind == "contradiction" || c.Kind == "missing_at_gateway") {
			w.count("case left for a person")
			continue
		}
		w.found("a %s case of order %s is open: %s", c.Kind, api.OrZero(c.OrderNo), c.Detail)
	}
}
