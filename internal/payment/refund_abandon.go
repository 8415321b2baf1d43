package payment

import (
	"context"
	"errors"
	"time"

	"orderd/internal/cases"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/job"
	"orderd/internal/platform/valid"
)

// A refund is abandoned in three steps: hold its job so that no worker sends it, ask the gateway,
// and fail it in a transaction that finds the job still held. Without the hold, a worker could
// send the refund just after the gateway has said that it has none.

const (
	abandonedReason = "the gateway has no such refund, so it was abandoned"

	// workerWaitMax lets a call that has just begun come to its end.
	workerWaitMax  = callTimeout + 2*time.Second
	workerWaitStep = 25 * time.Millisecond
	// abandonHold outlasts the question to the gateway and the transaction after it.
	abandonHold    = 2 * callTimeout
	releaseTimeout = 2 * time.Second
)

// Absence is a gateway's word that it has no such refund. It counts until it is released.
// The zero Absence says nothing.
type Absence struct{ held job.Job }

// ConfirmAbsent keeps the workers off a refund, and asks its gateway for it. It refuses unless the
// gateway has none. For a refund that has ended it returns the zero Absence.
func (s *Service) ConfirmAbsent(ctx context.Context, refundNo string) (Absence, error) {
	r, err := GetRefund(ctx, s.DB, refundNo)
	if err != nil {
		return Absence{}, err
	}
	// Waiting for a worker is also waiting for the gateway, so the bound comes before the hold.
	leave, err := s.Admit(r.Gateway)
	if err != nil {
		return Absence{}, err
	}
	defer leave()
	held, found, err := s.holdRefundJob(ctx, refundNo)
	if err != nil {
		return Absence{}, err
	}
	if !found {
		return Absence{}, nil
	}
	absence := Absence{held}
	absent, err := s.lookUpRefund(ctx, refundNo)
	if !absent {
		s.Release(ctx, absence)
		return Absence{}, err
	}
	return absence, nil
}

// Release lets the workers have the refund again.
func (s *Service) Release(ctx context.Context, absence Absence) {
	if absence.held.Claim == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	_ = job.Release(ctx, s.DB, absence.held) // If this fails, the hold lapses.
}

// Abandon fails a case's refund, and so frees its amount.
func (s *Service) Abandon(tx *db.Tx, c cases.Case, absence Absence, actor string) error {
	p, r, err := lockRefund(tx, refundOf(c))
	if err != nil {
		return err
	}
	if r.Status != RefundPending {
		return errs.New(errs.InvalidTransition, "the refund has %s already", r.Status).By(errs.LayerState)
	}
	held, err := job.StillHeld(tx, absence.held)
	if err != nil {
		return err
	}
	if !held {
		return refundBeingSent()
	}
	_, err = s.endRefund(tx, &p, r, RefundReport{Status: RefundFailed, Reason: abandonedReason}, actor)
	return err
}

// holdRefundJob waits for a worker that is sending the refund just now.
func (s *Service) holdRefundJob(ctx context.Context, refundNo string) (held job.Job, found bool, err error) {
	for deadline := time.Now().Add(workerWaitMax); time.Now().Before(deadline); time.Sleep(workerWaitStep) {
		held, found, err = job.Hold(ctx, s.DB, refundQueue, refundNo, abandonHold)
		if !errors.Is(err, job.ErrClaimed) {
			return held, found, err
		}
	}
	return held, false, refundBeingSent()
}

// lookUpRefund reports whether a refund is pending here and unknown at its gateway. If the gateway
// has it, an end that it reports is entered, and the result is a refusal.
func (s *Service) lookUpRefund(ctx context.Context, refundNo string) (absent bool, err error) {
	r, err := GetRefund(ctx, s.DB, refundNo)
	if err != nil {
		return false, err
	}
	if r.Status != RefundPending {
		return false, nil
	}
	if !s.canCall(r.Gateway) {
		return false, errs.Invalid("orderd cannot call the %s gateway, so it cannot ask for the refund", r.Gateway)
	}
	request, err := s.refundRequestOf(ctx, r)
	if err != nil {
		return false, err
	}
	call, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	report, err := s.Gateways[r.Gateway].QueryRefund(call, request)
	if errors.Is(err, ErrNoSuchRefund) {
		return true, nil
	}
	if err != nil {
		return false, gatewayError(r.Gateway, err)
	}
	if report.Status == RefundPending {
		return false, errs.New(errs.InvalidTransition, "the gateway has this refund and may still pay it, so it cannot be abandoned").By(errs.LayerState)
	}
	report.Reason = valid.Clip(report.Reason)
	if err := s.DB.Tx(ctx, func(tx *db.Tx) error { return s.enterAnswer(tx, r, report) }); err != nil {
		return false, err
	}
	return false, errs.New(errs.InvalidTransition, "the gateway has this refund, and it %s; that is now on record", report.Status).By(errs.LayerState)
}

func refundBeingSent() error {
	return errs.New(errs.InProgress, "the refund is being sent to the gateway just now; try again")
}
