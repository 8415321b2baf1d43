package metrics

import (
	dto "github.com/prometheus/client_model/go"

	"orderd/internal/platform/errs"
)

// Duplicates returns how many repeats a layer has stopped since this instance started.
func (m *Metrics) Duplicates(layer errs.Layer) int64 {
	var sample dto.Metric
	_ = m.duplicates.WithLabelValues(string(layer)).Write(&sample) // Writing a counter never fails.
	return int64(sample.GetCounter().GetValue())
}
