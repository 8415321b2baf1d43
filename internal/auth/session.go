package auth

import (
	"context"
	"crypto/rand"
	"time"

	"gorm.io/gorm"

	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

// SessionTTL is how long a sign-in lasts.
const SessionTTL = 12 * time.Hour

// A session is in the database, so that the console can be read while Redis is down.
type session struct {
	db.Serial
	Hash       string
	OperatorID int64
	Generation int64
	ExpiresAt  time.Time
}

func (session) TableName() string { return "operator_sessions" }

// SignIn returns the secret of a new session, or errs.Unauthorized.
func SignIn(ctx context.Context, d *db.DB, name, password string) (secret string, err error) {
	var o Operator
	if err := d.Read(ctx).Where("name = ?", name).Find(&o).Error; err != nil {
		return "", err
	}
	var matches bool
	if o.ID == 0 {
		_, err = currentCost.hash(ctx, password, nil) // The time taken must not give names away.
	} else {
		matches, err = passwordMatches(ctx, password, o.PasswordHash)
	}
	if err != nil {
		return "", err
	}
	if !matches {
		return "", errs.New(errs.Unauthorized, "the name or the password is wrong")
	}
	if err := d.Purge(ctx, session{}.TableName(), "expires_at", d.Now(), ""); err != nil {
		return "", err
	}
	secret = rand.Text()
	return secret, d.Tx(ctx, func(tx *db.Tx) error {
		s := session{Hash: hashOf(secret), OperatorID: o.ID, Generation: o.Generation, ExpiresAt: tx.Now.Add(SessionTTL)}
		return tx.Create(&s).Error
	})
}

// Resume returns the operator of a live session, or errs.Unauthorized.
func Resume(ctx context.Context, d *db.DB, secret string) (o Operator, err error) {
	err = liveSessions(ctx, d).Select("o.*").Where("s.hash = ?", hashOf(secret)).Find(&o).Error
	if err == nil && o.ID == 0 {
		err = errs.New(errs.Unauthorized, "the session has ended")
	}
	return o, err
}

// SignOut ends one session.
func SignOut(ctx context.Context, d *db.DB, secret string) error {
	return d.Tx(ctx, func(tx *db.Tx) error { return tx.Where("hash = ?", hashOf(secret)).Delete(&session{}).Error })
}

// CountSessions returns how many live sessions an operator has.
func CountSessions(ctx context.Context, d *db.DB, name string) (live int64, err error) {
	err = liveSessions(ctx, d).Where("o.name = ?", name).Count(&live).Error
	return live, err
}

func liveSessions(ctx context.Context, d *db.DB) *gorm.DB {
	return d.Read(ctx).Table("operator_sessions s").
		Joins("JOIN operators o ON o.id = s.operator_id AND o.generation = s.generation").Where("s.expires_at > ?", d.Now())
}
