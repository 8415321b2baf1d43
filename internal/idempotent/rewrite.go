package idempotent

// Erasing personal data is the one reason to change a stored answer. Its key and its request's hash
// stay, so a repeat is still recognised, and still has no effect.

import (
	"bytes"
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"orderd/internal/platform/db"
)

const effectsPerQuery = 500

// Rewrite passes the stored answers of some effects through a function, and returns their keys. Give those
// to Store.Evict after the commit.
func Rewrite(tx *db.Tx, effects []string, rewrite func([]byte) ([]byte, error)) (keys []Key, err error) {
	for some := range slices.Chunk(effects, effectsPerQuery) {
		var records []record
		if err := tx.Where("effect IN ?", some).Find(&records).Error; err != nil {
			return nil, err
		}
		for _, r := range records {
			keys = append(keys, Key{Scope: r.BizType, Name: r.BizKey})
			response, err := rewrite(r.Response)
			if err != nil {
				return nil, err
			}
			if bytes.Equal(response, r.Response) {
				continue
			}
			if err := tx.Exec("UPDATE idempotent_record SET response = ? WHERE id = ?", response, r.ID).Error; err != nil {
				return nil, err
			}
		}
	}
	return keys, nil
}

// Reassign gives the answers of an effect whose row is being deleted to another effect.
func Reassign(tx *db.Tx, from, to string) error {
	records := db.UsingIndex(tx.DB, "idempotent_record", "ix_records_effect")
	return tx.Exec("UPDATE "+records+" SET effect = ? WHERE effect = ?", to, from).Error
}

// Evict removes keys from the cache, so that their next repeat is answered from the database. It removes
// marks too, which keeps a request that is still running from caching what it read earlier.
func (s *Store) Evict(ctx context.Context, keys []Key) error {
	_, err := s.redis.Pipelined(ctx, func(p redis.Pipeliner) error {
		for _, key := range keys {
			p.Del(ctx, s.redisKey(key.Scope, key.Name))
		}
		return nil
	})
	return err
}
