package auth

import (
	"context"
	"time"

	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/valid"
)

// Operator is a person who may sign in to the console.
type Operator struct {
	db.Serial
	Name         string
	Role         Role
	PasswordHash string
	Generation   int64 // sessions of an earlier one have ended
	CreatedAt    time.Time
}

var operators = &db.Table[Operator]{
	Index: "uk_operator_name", Columns: []string{"name"}, Rank: db.RankCustomer,
	Key: func(o Operator) db.Key { return db.Key{o.Name} },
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
		if _, found, err := operators.Get(tx, db.Key{name}); err != nil {
			return err
		} else if found {
			return errs.Invalid("there is an operator %q already", name)
		}
		return operators.Insert(tx, Operator{Name: name, Role: role, PasswordHash: hash, CreatedAt: tx.Now})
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
		o, err := operators.Need(tx, "operator", db.Key{name})
		if err != nil {
			return err
		}
		if err := operators.Delete(tx, db.Key{name}); err != nil {
			return err
		}
		return tx.SQL().Where("operator_id = ?", o.ID).Delete(&session{}).Error
	})
}

func changeOperator(ctx context.Context, d *db.DB, name string, change func(*Operator)) error {
	return d.Tx(ctx, func(tx *db.Tx) error {
		_, err := operators.Need(tx, "operator", db.Key{name})
		if err == nil {
			_, err = operators.Update(tx, db.Key{name}, change)
		}
		return err
	})
}
