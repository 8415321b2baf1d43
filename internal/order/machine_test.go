package order_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"orderd/internal/order"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/testenv"
)

func TestMain(m *testing.M) { testenv.RunSeeded(m) }

// The model knows no states, only which histories can be.
func TestTheMachineAgreesWithAModelOfHistories(t *testing.T) {
	histories := [][]order.Action{
		{"cancel"}, {"pay", "refund"}, {"pay", "ship", "complete"},
		{"authorize", "cancel"}, {"authorize", "pay", "refund"}, {"authorize", "pay", "ship", "complete"},
		{"confirm", "cancel"}, {"confirm", "pay", "refund"}, {"confirm", "pay", "ship", "complete"},
		{"confirm", "ship", "cancel"}, {"confirm", "ship", "pay", "complete"},
	}
	actions := rapid.SampledFrom([]order.Action{"pay", "cancel", "ship", "complete", "refund", "authorize", "confirm"})
	rapid.Check(t, func(t *rapid.T) {
		o, history := order.Order{Status: order.Init}, []order.Action{}
		for _, action := range rapid.SliceOfN(actions, 10, 30).Draw(t, "actions") {
			undone := slices.Contains(history, "cancel") && action != "cancel"
			askedByCallers := action != "authorize" && action != "confirm"
			require.Equal(t, slices.Contains(history, action) && !undone && askedByCallers, o.Passed(action))
			longer := append(slices.Clone(history), action)
			legal := slices.ContainsFunc(histories, func(h []order.Action) bool { return slices.Equal(h[:min(len(h), len(longer))], longer) })
			next, err := o.Next(action)
			if !legal {
				require.Equal(t, errs.InvalidTransition, errs.CodeOf(err))
				continue
			}
			require.NoError(t, err)
			o.Status, history = next, longer
			if action == "pay" {
				o.PaidAt = new(time.Now())
			}
		}
	})
}

func TestTheManualDrawsTheRealMachine(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "idempotency.md"))
	require.NoError(t, err)
	diagram, err := order.Diagram()
	require.NoError(t, err)
	require.Contains(t, string(manual), "```mermaid\n"+diagram+"```")
}
