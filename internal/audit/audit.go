// Package audit checks orderd's invariants in one snapshot of a live database. It trusts no
// running total: each is compared with the rows that it sums.
package audit

import (
	"context"
	"fmt"

	"gorm.io/gorm"

	"orderd/internal/platform/db"
)

// findingsMax bounds the offending rows that one check reports.
const findingsMax = 100

// Result is the verdict on one invariant.
type Result struct {
	Number    int
	Invariant string
	Findings  []string // These are the offending rows.
}

// Report has a result for each invariant, in order.
type Report []Result

// Findings returns every offending row, after the number of its invariant.
func (r Report) Findings() (all []string) {
	for _, result := range r {
		for _, finding := range result.Findings {
			all = append(all, fmt.Sprintf("%d: %s", result.Number, finding))
		}
	}
	return all
}

type check func(*gorm.DB) ([]string, error)

// Run audits the database without holding up its writers.
func Run(ctx context.Context, d *db.DB) (report Report, err error) {
	err = d.Snapshot(ctx, func(q *gorm.DB) error {
		for i, invariant := range invariants {
			result := Result{Number: i + 1, Invariant: invariant.statement}
			for _, check := range invariant.checks {
				findings, err := check(q)
				if err != nil {
					return fmt.Errorf("invariant %d: %w", result.Number, err)
				}
				result.Findings = append(result.Findings, findings...)
			}
			report = append(report, result)
		}
		return nil
	})
	return report, err
}

// none is a check that a query finds nothing. The query names each offender in a column "name".
func none(complaint, query string) check {
	return func(q *gorm.DB) (findings []string, err error) {
		var rows []struct{ Name string }
		err = q.Raw(query+" LIMIT ?", findingsMax).Scan(&rows).Error
		for _, row := range rows {
			findings = append(findings, fmt.Sprintf(complaint, row.Name))
		}
		return findings, err
	}
}
