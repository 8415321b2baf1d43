package settlement

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

const (
	claimLease = 10 * time.Second
	claimPoll  = 100 * time.Millisecond
)

// account is a gateway's row in the settlement's own books.
type account struct {
	db.Serial
	Gateway      string
	Claim        string
	ClaimedUntil time.Time
	CreatedAt    time.Time // This is when orderd first had the gateway.
}

func (account) TableName() string { return "settlement_gateways" }

// openAccount locks a gateway's row, which it makes if need be.
func openAccount(tx *db.Tx, gateway string) (account, error) {
	var a account
	fresh := account{ClaimedUntil: tx.Now, CreatedAt: tx.Now}
	err := tx.ForUpdate().Attrs(fresh).FirstOrCreate(&a, account{Gateway: gateway}).Error
	return a, err
}

// lease gives a locked account to the run that has the token, for a while.
func (a account) lease(tx *db.Tx, token string) error {
	a.Claim = token
	a.ClaimedUntil = tx.Now.Add(claimLease)
	return tx.Select("claim", "claimed_until").Updates(&a).Error
}

var errClaimed = errs.New(errs.Unavailable, "another run has taken over this gateway's settlement; try again")

// claim is a run's hold on a gateway. Its days are settled one at a time, since each depends on
// what its neighbours list.
type claim struct {
	db             *db.DB
	gateway, token string
}

// hold waits for its turn, and runs fn while nobody else can write the gateway's settlements.
func (c *claim) hold(ctx context.Context, fn func() error) error {
	c.token = rand.Text()
	for {
		err := c.db.Tx(ctx, c.take)
		if err == nil {
			break
		}
		if !errors.Is(err, errClaimed) {
			return err
		}
		time.Sleep(claimPoll) // The next transaction notices if ctx has ended.
	}
	renewing, stop := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-renewing.Done():
				return
			case <-time.After(claimLease / 3):
				_ = c.db.Tx(renewing, c.renew) // If it is lost, the run's next write finds out.
			}
		}
	}()
	defer func() {
		stop()
		<-stopped
		handBack, cancel := context.WithTimeout(context.WithoutCancel(ctx), claimLease)
		defer cancel()
		_ = c.db.Tx(handBack, func(tx *db.Tx) error { return c.extend(tx, "") }) // If this fails, the lease runs out.
	}()
	return fn()
}

func (c *claim) take(tx *db.Tx) error {
	a, err := openAccount(tx, c.gateway)
	if err != nil {
		return err
	}
	if a.Claim != "" && a.ClaimedUntil.After(tx.Now) {
		return errClaimed
	}
	return a.lease(tx, c.token)
}

func (c *claim) renew(tx *db.Tx) error { return c.extend(tx, c.token) }

func (c *claim) extend(tx *db.Tx, token string) error {
	a, err := openAccount(tx, c.gateway)
	if err != nil {
		return err
	}
	if a.Claim != c.token {
		return errClaimed
	}
	return a.lease(tx, token)
}

// tx commits only while the claim stands, so a run that froze past its lease writes no more.
func (c *claim) tx(ctx context.Context, fn func(*db.Tx) error) error {
	began := time.Now()
	err := c.db.Tx(ctx, func(tx *db.Tx) error {
		if err := c.renew(tx); err != nil {
			return err
		}
		return fn(tx)
	})
	if c.db.Embedded() {
		time.Sleep(time.Since(began) / 2) // SQLite has no queue: a server in another process needs a gap to write in
	}
	return err
}
