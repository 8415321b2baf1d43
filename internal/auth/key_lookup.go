package auth

import (
	"context"
	"time"

	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

const (
	// keyCacheTTL is how long a revoked key may still work.
	keyCacheTTL   = time.Second
	lookupTimeout = 5 * time.Second
	// lastUsePrecision keeps a busy key from costing a write each second.
	lastUsePrecision = time.Minute
)

// knownKey is a key that was live when it was last read. After until it must be read again.
type knownKey struct {
	caller Caller
	until  time.Time
}

func (k Key) caller() Caller { return Caller{Role: k.Role, Actor: "key:" + k.Name} }

func (s *Service) key(ctx context.Context, hash string) (Caller, error) {
	if known, ok := s.known.Load(hash); ok && time.Now().Before(known.(knownKey).until) {
		return known.(knownKey).caller, nil
	}
	caller, err, _ := s.lookups.Do(hash, func() (any, error) {
		return s.lookUp(context.WithoutCancel(ctx), hash) // Others wait for it too.
	})
	return caller.(Caller), err
}

func (s *Service) lookUp(ctx context.Context, hash string) (Caller, error) {
	limited, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	key, found, err := db.Find[Key](s.db.Read(limited).Where("hash = ? AND revoked_at IS NULL", hash))
	if err != nil {
		return Caller{}, err
	}
	if !found {
		s.known.Delete(hash)
		return Caller{}, errs.New(errs.Unauthorized, "the API key is unknown or revoked")
	}
	s.known.Store(hash, knownKey{key.caller(), time.Now().Add(keyCacheTTL)})
	if key.LastUsedAt == nil || s.db.Now().Sub(*key.LastUsedAt) >= lastUsePrecision {
		go s.noteUse(ctx, key)
	}
	return key.caller(), nil
}

// noteUse keeps no request waiting. If it fails, the key's next lookup tries again.
func (s *Service) noteUse(ctx context.Context, key Key) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	_ = s.db.Tx(ctx, func(tx *db.Tx) error { return tx.Model(&key).Update("last_used_at", tx.Now).Error })
}

// RememberKeys has LastKnown follow the keys that are made and revoked, also if nobody uses them here.
func (s *Service) RememberKeys(ctx context.Context) error {
	keys, err := ListKeys(ctx, s.db)
	for _, key := range keys {
		if key.RevokedAt == nil {
			s.known.LoadOrStore(key.Hash, knownKey{caller: key.caller()})
		} else {
			s.known.Delete(key.Hash)
		}
	}
	return err
}

// LastKnown is Authenticate for a stored key while the database is down. It is only for what must
// report that outage, since the key may have been revoked in the last moments before it.
func (s *Service) LastKnown(header string) (Caller, bool) {
	known, ok := s.known.Load(hashOf(bearerOf(header)))
	if !ok {
		return Caller{}, false
	}
	return known.(knownKey).caller, true
}
