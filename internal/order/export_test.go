package order

import "github.com/looplab/fsm"

// Diagram draws the machine's moves in Mermaid.
func Diagram() (string, error) {
	return fsm.VisualizeForMermaidWithGraphType(fsm.NewFSM(string(Init), moves, nil), fsm.StateDiagram)
}
