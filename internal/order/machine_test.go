package order_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"orderd/internal/order"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/testenv"
)

func TestMain(m *testing.M) { testenv.RunSeeded(m) }

// The model knows no states, only which histories can be.
func TestTheMachineAgreesWithAModelOfHistories(t *testing.T) {
	histories := [][]order.Action{{"cancel"}, {"pay", "refund"}, {"pay", "ship", "complete"}}
	actions := rapid.SampledFrom([]order.Action{"pay", "cancel", "ship", "complete", "refund"})
	rapid.Check(t, func(t *rapid.T) {
		status, history := order.Init, []order.Action{}
		for _, action := range rapid.SliceOfN(actions, 10, 30).Draw(t, "actions") {
			require.Equal(t, slices.Contains(history, action), order.Passed(status, action))
			longer := append(slices.Clone(history), action)
			legal := slices.ContainsFunc(histories, func(h []order.Action) bool { return slices.Equal(h[:min(len(h), len(longer))], longer) })
			next, err := order.Next(status, action)
			if legal {
				require.NoError(t, err)
				status, history = next, longer
			} else {
				require.Equal(t, errs.InvalidTransition, errs.CodeOf(err))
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
