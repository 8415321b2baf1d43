package settlement_test

import (
	"bufio"
	"flag"
	"fmt"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/settlement"
)

var benchRows = flag.Int("rows", 20_000, "rows in the statement of BenchmarkSettle")

// payNoOf scatters the numbers, so that their order is not that of the payments.
func payNoOf(i int) string { return fmt.Sprintf("pay_%016x%08d", uint64(i)*0x9E3779B97F4A7C15, i) }

// fill puts payments of 25.00 CNY straight into the table, spread over the day.
func fill(t testing.TB, d *db.DB, count int) {
	const perTx = 5000
	midnight, step := at(day+"T00:00:00Z"), 24*time.Hour/time.Duration(count)
	for first := 0; first < count; first += perTx {
		var rows []payment.Payment
		for i := first; i < min(first+perTx, count); i++ {
			paidAt := db.Stamp(midnight.Add(step * time.Duration(i)))
			rows = append(rows, payment.Payment{
				Gateway: "custom", PayNo: payNoOf(i), OrderNo: fmt.Sprintf("O-%08d", i), Disposition: payment.Applied,
				Amount: 2500, Currency: "CNY", PaidAt: paidAt, CreatedAt: paidAt,
			})
		}
		require.NoError(t, d.Tx(t.Context(), func(tx *db.Tx) error { return tx.CreateInBatches(rows, 200).Error }))
	}
}

// BenchmarkSettle times a day's first run, on a shuffled statement in which one row in a thousand
// has another amount. peak-MiB is the most that the Go runtime held of the system's memory meanwhile.
func BenchmarkSettle(b *testing.B) {
	var peak uint64
	for range b.N {
		b.StopTimer()
		r, rows := newRig(b, now), *benchRows
		fill(b, r.DB, rows)
		spool := gt.Must(settlement.NewSpool())
		out := bufio.NewWriter(spool)
		_, _ = out.WriteString(header)
		for n := range rows {
			i, amount := int(int64(n)*15_485_863%int64(rows)), "25.00" // a prime stride visits each once
			if n%1000 == 999 {
				amount = "24.00"
			}
			_, _ = fmt.Fprintf(out, "payment,%s,,O-%08d,%s,CNY,0.15,%s\n", payNoOf(i), i, amount, noon)
		}
		require.NoError(b, out.Flush())
		debug.FreeOSMemory()
		stop := watchMemory(&peak)

		b.StartTimer()
		report := r.run(day, spool.File())
		b.StopTimer()

		stop()
		require.NoError(b, spool.Close())
		require.Equal(b, []int64{int64(rows - rows/1000), int64(rows / 1000)}, []int64{report.Day.Matched, report.Day.Differences})
	}
	b.ReportMetric(float64(peak)/(1<<20), "peak-MiB")
	b.ReportMetric(float64(*benchRows*b.N)/b.Elapsed().Seconds(), "rows/s")
}

func watchMemory(peak *uint64) (stop func()) {
	done := make(chan struct{})
	go func() {
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		for {
			metrics.Read(samples)
			*peak = max(*peak, samples[0].Value.Uint64()-samples[1].Value.Uint64())
			select {
			case done <- struct{}{}:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	}()
	return func() { <-done }
}
