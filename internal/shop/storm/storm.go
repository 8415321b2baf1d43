// Package storm aims many copies of one request at one layer, through the code that serves the API, and
// counts their effects in the database. The demo and the console's playground both run these storms,
// each on a throwaway instance.
package storm

import (
	"context"
	"errors"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
	"orderd/internal/platform/signature"
	"orderd/internal/shop"
	"orderd/lock"
)

// Copies is how many requests a storm sends at once.
const Copies = 50

// Storm is the kind of duplicate that one layer is there for.
type Storm struct {
	Layer errs.Layer
	What  string // This says what is sent.
	Noun  string // This names one effect.
	// Without says how the layer is taken away.
	Without string

	// removal is the SQL that takes away a layer which lives in the schema. The other storms go round theirs.
	removal string
	prepare func(trial) (target, error)
}

// Site is the throwaway instance that a storm hits.
type Site struct {
	Shop   *shop.Shop
	Locker *lock.Locker
	URL    string
	Client *http.Client
	// GatewayKeys sign the callbacks of the instance's custom gateway.
	GatewayKeys signature.Keys
}

// Result is one run of a storm.
type Result struct {
	Layer   errs.Layer
	Shots   []Shot // They are in the order in which they ended.
	Effects int64  // They are counted in the database, whatever the copies were told.
	Noun    string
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

// RunWithout sends the storm with its layer taken away. That can damage the site for good.
func (s Storm) RunWithout(ctx context.Context, site Site) (Result, error) {
	if s.removal != "" {
		if err := site.Shop.DB.Tx(ctx, func(tx *db.Tx) error { return tx.Exec(s.removal).Error }); err != nil {
			return Result{}, err
		}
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
	result.Effects, err = aim.count()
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
