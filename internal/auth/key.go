package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
	"orderd/internal/platform/valid"
)

// Key is a stored API key. Only its hash is kept.
type Key struct {
	db.Serial
	KeyID     string
	Name      string
	Role      Role
	Hash      string
	CreatedAt time.Time
	RevokedAt *time.Time
	// LastUsedAt is right to within a minute.
	LastUsedAt *time.Time
}

func (Key) TableName() string { return "api_keys" }

// NewSecret returns a key with 130 random bits, too many to need a slow hash.
func NewSecret() string { return "odk_" + rand.Text() }

func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// CreateKey stores a new key and returns its secret, which cannot be read again.
func CreateKey(ctx context.Context, d *db.DB, name string, role Role) (key Key, secret string, err error) {
	secret = NewSecret()
	key = Key{KeyID: ident.New("key_"), Role: role, Hash: hashOf(secret), CreatedAt: d.Now()}
	key.Name = cmp.Or(name, key.KeyID)
	if err := valid.Name("the name", key.Name, "_.@-"); err != nil {
		return key, "", err
	}
	err = d.Tx(ctx, func(tx *db.Tx) error { return tx.Create(&key).Error })
	return key, secret, err
}

// ListKeys returns every stored key, oldest first.
func ListKeys(ctx context.Context, d *db.DB) (keys []Key, err error) {
	err = d.Read(ctx).Order("id").Find(&keys).Error
	return keys, err
}

// RevokeKey takes a key's id, or its name if only one live key has that.
func RevokeKey(ctx context.Context, d *db.DB, idOrName string) error {
	return d.Tx(ctx, func(tx *db.Tx) error {
		result := tx.Model(&Key{}).Where("? IN (key_id, name) AND revoked_at IS NULL", idOrName).Update("revoked_at", tx.Now)
		switch {
		case result.Error != nil:
			return result.Error
		case result.RowsAffected == 1:
			return nil
		case result.RowsAffected == 0:
			return db.NotFound("live key", idOrName)
		default:
			return errs.Invalid("%d keys are named %q; revoke one by its id", result.RowsAffected, idOrName)
		}
	})
}
