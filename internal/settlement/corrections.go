package settlement

import (
	"context"
	"slices"

	"gorm.io/gorm"

	"orderd/internal/cases"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/settlement/statement"
)

// A correction is a row that takes back or restores the money of an earlier one: a failure, a dispute or
// its reversal. It has no record of its own to match. The books either show its effect, or it is missing here.

// judgeCorrections runs once the day's payments and refunds are placed.
func (c *comparison) judgeCorrections(ctx context.Context) error {
	expected := map[string]bool{} // These payments are ours, although they are not on record.
	for _, row := range c.missing {
		expected[row.PayNo] = true
	}
	for rows := range slices.Chunk(c.corrections, keysPerQuery) {
		records, err := lookUp(c.DB.Read(ctx), c.Gateway, rows)
		if err != nil {
			return err
		}
		var reported []string
		err = missingPayments(c.DB.Read(ctx), c.Gateway, payNosOf(rows)).Pluck("pay_no", &reported).Error
		if err != nil {
			return err
		}
		for _, row := range rows {
			paid, onRecord := records.of(statement.Row{Type: statement.Payment, PayNo: row.PayNo})
			ours := onRecord || expected[row.PayNo] || slices.Contains(reported, row.PayNo) || c.Payments.MayHaveIssued(row.AttemptNo)
			if !ours {
				c.countForeign(row)
			}
			if row.Type == statement.PaymentFailure && !onRecord {
				c.failed = append(c.failed, row.PayNo)
			} else if ours && !records.show(row) {
				row.OrderNo = paid.orderNo
				c.addMissing(row)
			}
		}
	}
	return c.dropFailedPayments(ctx)
}

// show reports whether the records have the effect of a correction.
func (f found) show(row statement.Row) bool {
	switch row.Type {
	case statement.RefundFailure:
		row.Type = statement.Refund
		refund, _ := f.of(row)
		return refund.status == string(payment.RefundFailed)
	case statement.Dispute:
		_, onRecord := f[disputeName(row.PayNo, row.DisputeNo)]
		return onRecord
	case statement.DisputeReversal:
		return f[disputeName(row.PayNo, row.DisputeNo)].status == string(payment.StatusDisputeWon)
	default:
		return false // Nothing in orderd takes a payment back, or adjusts it.
	}
}

func disputeName(payNo, disputeNo string) name {
	return namesOf(statement.Row{Type: statement.Dispute, PayNo: payNo, DisputeNo: disputeNo})[0]
}

// addDisputes adds the disputes of the payments that were found.
func (f found) addDisputes(q *gorm.DB, gateway string) error {
	var orderNos, payNos []string
	for _, r := range f {
		if r.typ == statement.Payment {
			orderNos, payNos = append(orderNos, r.orderNo), append(payNos, r.payNo)
		}
	}
	var disputes []struct{ PayNo, DisputeNo, Status string }
	err := q.Table("disputes").Select("pay_no, dispute_no, status").
		Where("order_no IN ? AND gateway = ? AND pay_no IN ?", orderNos, gateway, payNos).Find(&disputes).Error
	for _, d := range disputes {
		r := booked{typ: statement.Dispute, payNo: d.PayNo, status: d.Status}
		f[disputeName(d.PayNo, d.DisputeNo)] = r
		f[disputeName(d.PayNo, "")] = r // A report may have no column that names the dispute.
	}
	return err
}

// failedPayment says that a day's statement takes back a payment that orderd never had. Stripe lists a
// bank debit on the day it is begun, and its failure days later. The two rows cancel out, in whichever
// order their days are settled.
type failedPayment struct {
	PayNo        string `gorm:"primaryKey"`
	SettlementID int64  `gorm:"primaryKey;autoIncrement:false"`
	Gateway      string
}

func (failedPayment) TableName() string { return "settlement_failures" }

// dropFailedPayments takes the payments whose failure any statement lists off those that are missing.
func (c *comparison) dropFailedPayments(ctx context.Context) error {
	failed := map[string]bool{}
	for _, payNo := range c.failed {
		failed[payNo] = true
	}
	for rows := range slices.Chunk(c.missing, keysPerQuery) {
		var elsewhere []string
		err := c.DB.Read(ctx).Model(&failedPayment{}).
			Where("pay_no IN ? AND gateway = ? AND settlement_id <> ?", payNosOf(rows), c.Gateway, c.day.ID).
			Pluck("pay_no", &elsewhere).Error
		if err != nil {
			return err
		}
		for _, payNo := range elsewhere {
			failed[payNo] = true
		}
	}
	c.missing = slices.DeleteFunc(c.missing, func(row statement.Row) bool { return row.Type == statement.Payment && failed[row.PayNo] })
	return nil
}

// storeFailures replaces the day's failed payments, and closes the cases that other days have about them.
func (c *comparison) storeFailures(ctx context.Context) error {
	err := c.claim.tx(ctx, func(tx *db.Tx) error {
		return tx.Where("settlement_id = ?", c.day.ID).Delete(&failedPayment{}).Error
	})
	if err != nil {
		return err
	}
	slices.Sort(c.failed)
	for payNos := range slices.Chunk(slices.Compact(c.failed), casesPerTx) {
		if err := c.claim.tx(ctx, func(tx *db.Tx) error { return c.addFailures(tx, payNos) }); err != nil {
			return err
		}
	}
	return nil
}

func (c *comparison) addFailures(tx *db.Tx, payNos []string) error {
	failures := make([]failedPayment, len(payNos))
	for i, payNo := range payNos {
		failures[i] = failedPayment{PayNo: payNo, SettlementID: c.day.ID, Gateway: c.Gateway}
	}
	if err := tx.Create(&failures).Error; err != nil {
		return err
	}
	var awaited []Difference
	if err := missingPayments(tx.DB, c.Gateway, payNos).Where("awaited = ?", true).Find(&awaited).Error; err != nil {
		return err
	}
	for _, d := range awaited {
		if err := tx.Model(&d).Update("awaited", false).Error; err != nil {
			return err
		}
		if _, err := cases.Clear(tx, d.CaseNo, "The statement of "+c.Date+" lists its failure."); err != nil {
			return err
		}
	}
	return nil
}

// missingPayments selects the differences that runs have stored about these payments being missing here.
func missingPayments(q *gorm.DB, gateway string, payNos []string) *gorm.DB {
	return q.Model(&Difference{}).Where("pay_no IN ? AND gateway = ? AND type = ? AND kind = ?", payNos, gateway, statement.Payment, MissingHere)
}
