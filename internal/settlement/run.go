package settlement

import (
	"context"
	"errors"
	"io"
	"time"

	"orderd/internal/gateway"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

const (
	// RunTimeout bounds a whole run, with its download and its wait for another run of the gateway.
	RunTimeout = 30 * time.Minute
	// silenceMax is how long a gateway may take to send the next part of a statement.
	silenceMax    = time.Minute
	progressEvery = 100 * time.Millisecond
)

// Request asks for one day to be settled.
type Request struct {
	Gateway string
	Date    string // YYYY-MM-DD in the gateway's zone
	// File is a statement that a person supplies. Without it the gateway is asked for its own.
	File  *io.SectionReader
	Actor string
	// RefuseAnotherDay refuses the file of a neighbouring day, which would otherwise get a case.
	// It is for callers with a person at hand to choose the file again.
	RefuseAnotherDay bool
	// Progress, if set, is called a few times a second. A total of 0 is unknown.
	Progress func(stage Stage, done, total int64)
}

// Stage is a part of a run, in words for a progress bar.
type Stage string

const (
	StageFetch Stage = "fetching the statement"
	StageLoad  Stage = "reading the books"
	StageMatch Stage = "matching"
	StageCheck Stage = "checking other days"
	StageHeal  Stage = "recording missed rows"
	StageSave  Stage = "saving fees"
	StageCases Stage = "saving differences"
)

// run is one settlement of one day.
type run struct {
	*Service
	Request
	traits     payment.Traits
	start, end time.Time
	began      time.Time
	fetched    bool // The statement is the gateway's own word.
	claim      claim
	reported   time.Time
	// doubts has an entry for each missing row that the run tried to record: why the gateway did
	// not confirm it, or "" if it did.
	doubts map[name]string
}

// Run settles a day, however often it was before, and returns it with all its differences.
func (s *Service) Run(ctx context.Context, request Request) (Report, error) {
	return s.settle(ctx, request, true)
}

func (s *Service) settle(ctx context.Context, request Request, again bool) (report Report, err error) {
	ctx, cancel := context.WithTimeout(ctx, RunTimeout)
	defer cancel()
	gateway, err := s.gateway(request.Gateway)
	if err != nil {
		return report, err
	}
	r := &run{
		Service: s,
		Request: request,
		traits:  gateway.Traits(),
		began:   s.DB.Now(),
		fetched: request.File == nil,
		claim:   claim{db: s.DB, gateway: request.Gateway},
	}
	r.start, _ = time.ParseInLocation(time.DateOnly, r.Date, r.traits.Zone) // A bad date gives the year 1.
	if r.start.Year() < 1970 {
		return report, errs.Invalid("date must be a day such as 2026-12-24, not %.40q", r.Date)
	}
	r.end = r.start.AddDate(0, 0, 1)
	if r.start.After(r.began) {
		return report, errs.Invalid("date %s has not begun yet in the gateway's time zone, %s", r.Date, r.traits.Zone)
	}
	if r.fetched {
		spool, err := NewSpool()
		if err != nil {
			return report, err
		}
		defer spool.Close()
		if r.File, err = r.fetch(ctx, gateway, spool); err != nil {
			return report, err
		}
	}
	err = r.claim.hold(ctx, func() error {
		if report.Day, _, err = r.survey(ctx); err != nil {
			return err
		}
		if report.Day.Final && !again {
			return nil
		}
		c, healed, err := r.compareAndHeal(ctx)
		if err != nil {
			return err
		}
		report, err = c.store(ctx, healed)
		return err
	})
	return report, err
}

// fetch returns the gateway's statement, or nil if the gateway says that the day had no rows.
func (r *run) fetch(ctx context.Context, from gateway.Gateway, spool *Spool) (*io.SectionReader, error) {
	if r.traits.CallbacksOnly {
		return nil, errs.Invalid("orderd cannot call the %s gateway, so its statement must be given as a file", r.Gateway)
	}
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	silence := time.AfterFunc(silenceMax, giveUp)
	defer silence.Stop()
	spool.grew = func() {
		silence.Reset(silenceMax)
		r.progress(StageFetch, spool.size, 0)
	}
	switch err := from.FetchStatement(ctx, r.start, spool); {
	case err == nil:
		return spool.File(), nil
	case errors.Is(err, gateway.ErrNoActivity):
		return nil, nil
	case errors.Is(err, gateway.ErrStatementNotReady):
		return nil, errs.New(errs.GatewayError, "%s has not published its statement of %s yet; try again later", r.Gateway, r.Date).Because(err)
	default:
		return nil, errs.New(errs.GatewayError, "could not fetch the statement of %s: %v", r.Date, err)
	}
}

func (r *run) progress(stage Stage, done, total int64) {
	if r.Progress != nil && time.Since(r.reported) >= progressEvery {
		r.reported = time.Now()
		r.Progress(stage, done, total)
	}
}
