package kv

import (
	"context"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"
)

var errProbeFailed = errors.New("the probe failed")

// wouldWrite is a script that writes nothing. With that first line and no flags, Redis refuses it
// whenever it would refuse a write. A server that is full or read-only still answers PING.
const wouldWrite = "#!lua\nreturn 1"

// probeKeys has a key of each kind that orderd uses, all in one slot of a cluster.
var probeKeys = []string{"idempotent:{orderd:probe}", "limit:{orderd:probe}", "lock:{orderd:probe}:probe", "sale:{orderd:probe}"}

// rehearsal runs the commands that orderd needs, any of which a user may be denied. It leaves nothing behind.
var rehearsal = redis.NewScript(`
local text, hash, set = KEYS[1], KEYS[2], KEYS[3]
-- A full Redis refuses a script's write only if that is the first.
redis.call('SET', text, 1, 'PX', 1000)
redis.call('TIME')
for _, command in ipairs({'GET', 'EXISTS', 'TYPE', 'PTTL'}) do redis.call(command, text) end
redis.call('PEXPIRE', text, 1000)

for _, command in ipairs({'HSET', 'HSETNX'}) do redis.call(command, hash, 'a', 1) end
for _, command in ipairs({'HGET', 'HMGET', 'HDEL'}) do redis.call(command, hash, 'a') end
redis.call('HGETALL', hash)

redis.call('ZADD', set, 1, 'a')
redis.call('ZCARD', set)
for _, command in ipairs({'ZSCORE', 'ZRANK', 'ZREM'}) do redis.call(command, set, 'a') end
for _, command in ipairs({'ZRANGE', 'ZRANGEBYSCORE', 'ZREMRANGEBYSCORE'}) do redis.call(command, set, 0, 1) end

return redis.call('DEL', unpack(KEYS))
`)

// check does what orderd needs of Redis. Any failure is an outage, whatever the server says.
func (b *breaker) check(ctx context.Context) error {
	for _, step := range []func(context.Context) error{b.checkShards, b.checkScripts, b.checkTransactions} {
		if err := step(ctx); err != nil {
			return fmt.Errorf("%w: %w", errProbeFailed, err)
		}
	}
	return nil
}

// checkShards is for a cluster, in which one shard that answers says nothing of the one that hung.
func (b *breaker) checkShards(ctx context.Context) error {
	cluster, ok := b.client.(*redis.ClusterClient)
	if !ok {
		return nil
	}
	return cluster.ForEachMaster(ctx, func(ctx context.Context, shard *redis.Client) error {
		return shard.Eval(ctx, wouldWrite, nil).Err()
	})
}

// checkScripts sends one whole and one by its hash, since those are two commands.
func (b *breaker) checkScripts(ctx context.Context) error {
	if err := b.client.Eval(ctx, "return 1", nil).Err(); err != nil {
		return err
	}
	return rehearsal.Run(ctx, b.client, probeKeys).Err()
}

func (b *breaker) checkTransactions(ctx context.Context) error {
	_, err := b.client.TxPipelined(ctx, func(p redis.Pipeliner) error { return p.Exists(ctx, probeKeys[0]).Err() })
	return err
}
