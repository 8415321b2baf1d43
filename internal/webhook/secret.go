package webhook

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"slices"
	"time"

	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/signature"
)

const (
	secretBytes = 32
	// oldSecretsMax keeps the signature header short.
	oldSecretsMax = 10
)

// OldSecret is one that was rotated out. It signs until its receiver has had time to change over.
type OldSecret struct {
	Secret string    `json:"secret"`
	Until  time.Time `json:"until"`
}

func newSecret() string {
	key := make([]byte, secretBytes)
	_, _ = rand.Read(key) // It never fails.
	return "whsec_" + base64.StdEncoding.EncodeToString(key)
}

// RotateSecret gives a receiver a new secret. Every earlier one that still signs goes on for overlap
// at most, since after two rotations in a row the receiver may hold any of them.
func RotateSecret(ctx context.Context, d *db.DB, name string, overlap time.Duration) (r Receiver, err error) {
	if overlap < 0 {
		return r, errs.Invalid("the overlap must not be negative")
	}
	err = d.Tx(ctx, func(tx *db.Tx) (err error) {
		if r, err = db.One[Receiver](tx.ForUpdate(), "receiver", "name", name); err != nil {
			return err
		}
		end := tx.Now.Add(overlap)
		r.OldSecrets = append(r.OldSecrets, OldSecret{Secret: r.Secret, Until: end})
		for i, old := range r.OldSecrets {
			if old.Until.After(end) {
				r.OldSecrets[i].Until = end
			}
		}
		r.OldSecrets = r.stillSigning(tx.Now)
		if len(r.OldSecrets) > oldSecretsMax {
			return errs.Invalid("%d old secrets of %q still sign; wait for one to end, or end them all with an overlap of 0s", oldSecretsMax, name)
		}
		r.Secret = newSecret()
		return tx.Select("secret", "old_secrets").Updates(&r).Error
	})
	return r, err
}

func (r Receiver) stillSigning(now time.Time) []OldSecret {
	ended := func(old OldSecret) bool { return !old.Until.After(now) }
	return slices.DeleteFunc(slices.Clone(r.OldSecrets), ended)
}

// RotationEnd is when the last old secret stops signing, or nil if none signs now.
func (r Receiver) RotationEnd(now time.Time) *time.Time {
	signing := r.stillSigning(now)
	if len(signing) == 0 {
		return nil
	}
	return &signing[len(signing)-1].Until
}

// keysOf returns what signs a receiver's webhooks at this moment.
func (s *Sender) keysOf(r Receiver) (signature.Keys, error) {
	if r.Name == "" {
		return s.settings.Keys, nil
	}
	secrets := []string{r.Secret}
	for _, old := range r.stillSigning(s.db.Now()) {
		secrets = append(secrets, old.Secret)
	}
	return signature.Parse(secrets...)
}
