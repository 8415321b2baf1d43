// Package storm aims many copies of one request at one layer, through the code that serves the API, and
// counts their effects in the database. The demo and the console's playground both run these storms.
package storm

import (
	"context"
	"errors"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"orderd/internal/auth"
	"orderd/internal/lock"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
	"orderd/internal/shop"
)

// Copies is how many requests a storm sends at once.
const Copies = 50

// Storm is the kind of duplicate that one layer is there for.
type Storm struct {
	Layer errs.Layer
	Name  string // This is the layer's usual name.
	What  string // This says what is sent.
	Noun  string // This names one effect.
	// Without says how the storm can go round its layer. It is empty if no caller can do that.
	Without string

	prepare func(trial) (target, error)
}

// Site is the instance that a storm hits. It needs the sandbox.
type Site struct {
	Shop       *shop.Shop
	Locker     *lock.Locker
	Client     *http.Client
	SandboxURL string
	By         auth.Caller
}

// Result is one run of a storm.
type Result struct {
	Layer   errs.Layer
	Shots   []Shot // They are in the order in which they ended.
	Effects int64  // They are counted in the database, whatever the copies were told.
	Noun    string
	OrderNo string // This is one of the run's orders.
}

// Shot is what became of one copy.
type Shot struct {
	StoppedBy errs.Layer
	Refused   bool // A copy that was stopped and not refused got the first one's answer.
	Failure   string
	Took      time.Duration
}

// trial is one run that is under way.
type trial struct {
	Site
	ctx       context.Context
	id        string // It is the customer of the run's orders, and its key or lock.
	withLayer bool
}

// target is a storm that is ready to go.
type target struct {
	// send returns the layer that recognised its copy as a repeat, or the refusal.
	send  func(n int) (errs.Layer, error)
	count func() (effects int64, err error)
}

// Run sends the storm at its layer.
func (s Storm) Run(ctx context.Context, site Site) (Result, error) {
	return s.run(trial{Site: site, ctx: ctx, id: ident.New("play_"), withLayer: true})
}

// RunWithout sends the storm as a caller would who does not use the layer. Nothing is switched off, so
// other requests are as safe as ever, and every invariant still holds.
func (s Storm) RunWithout(ctx context.Context, site Site) (Result, error) {
	if s.Without == "" {
		return Result{}, errs.Invalid("no request can go round the layer %s", s.Layer)
	}
	return s.run(trial{Site: site, ctx: ctx, id: ident.New("play_")})
}

func (s Storm) run(t trial) (Result, error) {
	aim, err := s.prepare(t)
	if err != nil {
		return Result{}, err
	}
	result := Result{Layer: s.Layer, Noun: s.Noun}
	result.Shots = AtOnce(Copies, aim.shoot)
	if result.Effects, err = aim.count(); err != nil {
		return Result{}, err
	}
	err = t.Shop.DB.Read(t.ctx).Table("orders").Where("customer_id = ?", t.id).Limit(1).Select("order_no").Scan(&result.OrderNo).Error
	return result, err
}

func (aim target) shoot(n int) Shot {
	began := time.Now()
	layer, err := aim.send(n)
	took := time.Since(began)

	var refusal *errs.Error
	switch {
	case err == nil:
		return Shot{StoppedBy: layer, Took: took}
	case !errors.As(err, &refusal):
		return Shot{Failure: "a time-out or an internal error", Took: took} // Its own text is not fit for a page.
	case refusal.Layer == "":
		return Shot{Failure: refusal.Detail, Took: took}
	default:
		return Shot{StoppedBy: refusal.Layer, Refused: true, Took: took}
	}
}

// AtOnce releases so many tries at one moment, and returns their outcomes in the order in which they ended.
func AtOnce[Outcome any](tries int, try func(n int) Outcome) []Outcome {
	start := make(chan struct{})
	ended := make(chan Outcome, tries)
	var racers errgroup.Group
	for n := range tries {
		racers.Go(func() error {
			<-start
			return errs.CatchPanic(func() error {
				ended <- try(n)
				return nil
			})
		})
	}
	close(start)
	if err := racers.Wait(); err != nil {
		panic(err) // Here it ends only the caller's request. In a racer it would have ended the process.
	}

	outcomes := make([]Outcome, tries)
	for i := range outcomes {
		outcomes[i] = <-ended
	}
	return outcomes
}
