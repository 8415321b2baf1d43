package stock

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/singleflight"

	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/kv"
	"orderd/internal/platform/valid"
	"orderd/lock"
)

// A gate is two keys in one hash slot. KEYS[1] is a hash of the sale's terms, with a "seen" field
// for everyone who ever bought. KEYS[2] is the set of customers who hold a unit, scored by when
// that was last known. Units are counted by that set's size, so a script may run twice.
var (
	admit = redis.NewScript(`
local terms = redis.call('HMGET', KEYS[1], 'quantity', 'starts', 'ends', 'seen:' .. ARGV[1])
if not terms[1] then return 'unknown' end
if redis.call('ZSCORE', KEYS[2], ARGV[1]) then return 'known' end
local now, refusal = tonumber(ARGV[2]), nil
if now < tonumber(terms[2]) or now >= tonumber(terms[3]) then refusal = 'closed'
elseif redis.call('ZCARD', KEYS[2]) >= tonumber(terms[1]) then refusal = 'sold out' end
if refusal then return terms[4] and 'known' or refusal end
redis.call('ZADD', KEYS[2], ARGV[2], ARGV[1])
redis.call('PEXPIRE', KEYS[2], ARGV[3])
return 'admitted'`)
	free = redis.NewScript(`
if redis.call('EXISTS', KEYS[1]) == 1 then redis.call('HSET', KEYS[1], 'seen:' .. ARGV[1], 1) end
return redis.call('ZREM', KEYS[2], ARGV[1])`)
)

const gateTTL = time.Hour

// Gate turns away, in Redis, the crowd that would lose a sale. The database decides for those it
// lets through, so a gate that is wrong can delay a purchase but never oversell.
type Gate struct {
	db       *db.DB
	redis    *kv.Client
	locker   *lock.Locker
	rebuilds singleflight.Group
	trusted  sync.Map // It holds a trust for each sale whose gate has been verified.
	// revisions are those of the live sales at the last Repair.
	revisions atomic.Pointer[map[string]int64]
}

// NewGate returns a gate that follows this instance's changes at once. Repair sees to the rest.
func NewGate(d *db.DB, client *kv.Client, locker *lock.Locker) *Gate {
	g := &Gate{db: d, redis: client, locker: locker}
	d.Listen(topicSaleChanged, func(ctx context.Context, sale db.Subject) { _ = g.rebuild(ctx, sale[0], rebuildWait) })
	d.Listen(topicUnitFreed, func(ctx context.Context, buyer db.Subject) {
		_ = free.Run(ctx, client, g.keys(buyer[0]), buyer[1]).Err()
	})
	return g
}

func (g *Gate) keys(saleID string) []string {
	slot := "sale:{" + g.db.ID + ":" + saleID + "}"
	return []string{slot + ":terms", slot + ":holders"}
}

// Pass takes a unit for the customer and runs buy, or refuses without any SQL. If buy
// fails, the unit goes back. Past buyers always pass, since theirs may be a repeat.
func (g *Gate) Pass(ctx context.Context, saleID, customerID string, buy func() error) error {
	if valid.Name("sale_id", saleID, namePunctuation) != nil {
		return db.NotFound("sale", saleID)
	}
	ask := func() (string, error) {
		return g.redis.ShareScript(ctx, admit, g.keys(saleID), customerID, g.db.Now().UnixMilli(), gateTTL.Milliseconds()).Text()
	}
	verdict, err := ask()
	if verdict == "unknown" {
		_, err, _ = g.rebuilds.Do(saleID, func() (any, error) { return nil, g.rebuild(ctx, saleID, rebuildWait) })
		if errs.CodeOf(err) == errs.NotFound {
			return err
		}
		verdict, err = ask()
	}
	if refused := verdict == "closed" || verdict == "sold out"; refused && !g.trusts(saleID) {
		// If this fails, a crowd is still kept off the database: Repair soon mends a live sale that is not sold out.
		switch err := g.verify(ctx, saleID); {
		case errs.CodeOf(err) == errs.NotFound:
			return err // The gate has outlived a sale that a restore lost.
		case err != nil && verdict == "closed":
			return buy()
		}
		verdict, err = ask()
	}
	switch {
	case err != nil:
		return errs.New(errs.Unavailable, "flash sales need Redis, which is not answering").Because(err)
	case verdict == "closed":
		return errClosed(saleID)
	case verdict == "sold out":
		return errSoldOut(saleID)
	}
	err = buy()
	if verdict == "admitted" && err != nil {
		_ = g.redis.ZRem(ctx, g.keys(saleID)[1], customerID).Err() // If this fails, Repair does it.
	}
	return err
}
