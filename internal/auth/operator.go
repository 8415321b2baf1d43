package auth

import (
	"context"
	"time"

	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
)

// Operator is a person who may sign in to the console.
type Operator struct {
	db.Serial
	Name         string
	Role         Role
	PasswordHash string
	Generation   int64 // The sessions of an earlier one have ended.
	CreatedAt    time.Time
}

// Caller is the operator as flows and events know them.
func (o Operator) Caller() Caller { return Caller{Role: o.Role, Actor: "operator:" + o.Name} }

// CreateOperator adds an operator.
func CreateOperator(ctx context.Context, d *db.DB, name string, role Role, password string) error {
	if err := valid.Name("the name", name, "_.@-"); err != nil {
		return err
	}
	hash, err := hashPassword(ctx, password)
	if err != nil {
		return err
	}
	return d.Tx(ctx, func(tx *db.Tx) error {
		err := tx.Create(&Operator{Name: name, Role: role, PasswordHash: hash, CreatedAt: tx.Now}).Error
		if db.IsDuplicate(err) {
			return errs.Invalid("there is an operator %q already", name)
		}
		return err
	})
}

// ListOperators returns them all, by name.
func ListOperators(ctx context.Context, d *db.DB) (all []Operator, err error) {
	err = d.Read(ctx).Order("name").Find(&all).Error
	return all, err
}

// SetPassword also ends the operator's sessions.
func SetPassword(ctx context.Context, d *db.DB, name, password string) error {
	hash, err := hashPassword(ctx, password)
	if err != nil {
		return err
	}
	return changeOperator(ctx, d, name, func(o *Operator) { o.PasswordHash, o.Generation = hash, o.Generation+1 })
}

// SetRole holds from the operator's next request.
func SetRole(ctx context.Context, d *db.DB, name string, role Role) error {
	return changeOperator(ctx, d, name, func(o *Operator) { o.Role = role })
}

// RevokeSessions signs an operator out everywhere.
func RevokeSessions(ctx context.Context, d *db.DB, name string) error {
	return changeOperator(ctx, d, name, func(o *Operator) { o.Generation++ })
}

// RemoveOperator also ends the operator's sessions. Events keep the name.
func RemoveOperator(ctx context.Context, d *db.DB, name string) error {
	return d.Tx(ctx, func(tx *db.Tx) error {
		o, err := lockOperator(tx, name)
		if err != nil {
			return err
		}
		if err := tx.Delete(&o).Error; err != nil {
			return err
		}
		return tx.Where("operator_id = ?", o.ID).Delete(&session{}).Error
	})
}

func changeOperator(ctx context.Context, d *db.DB, name string, change func(*Operator)) error {
	return d.Tx(ctx, func(tx *db.Tx) error {
		o, err := lockOperator(tx, name)
		if err != nil {
			return err
		}
		change(&o)
		return tx.Select("role", "password_hash", "generation").Updates(&o).Error
	})
}

func lockOperator(tx *db.Tx, name string) (Operator, error) {
	return db.One[Operator](tx.ForUpdate(), "operator", "name", name)
}
