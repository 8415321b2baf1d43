package auth

// Customer tokens are not stored, so they are revoked by customer: each token carries its customer's
// generation, and raising that ends them all. A query for each request would undo the flash sale's gate,
// so an instance keeps a copy of the recent raises for a moment. A revocation outwaits every such copy.

import (
	"context"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"orderd/internal/platform/db"
)

const (
	generationsTTL = 250 * time.Millisecond
	// raiseMattersFor is a token's life, and as much again for clocks that differ.
	raiseMattersFor = 2 * customerTokenTTL
)

type tokenGeneration struct {
	CustomerID string
	Generation int64
	RaisedAt   time.Time
}

// generations is an instance's copy of the recent raises.
type generations struct {
	byCustomer map[string]int64
	until      time.Time
}

// RevokeCustomerTokens ends every token that a customer has now. When it returns, no instance accepts one.
func (s *Service) RevokeCustomerTokens(ctx context.Context, customerID string) error {
	err := s.db.Tx(ctx, func(tx *db.Tx) error {
		raise := clause.OnConflict{
			Columns:   []clause.Column{{Name: "customer_id"}},
			DoUpdates: clause.Assignments(map[string]any{"generation": gorm.Expr("generation + 1"), "raised_at": tx.Now}),
		}
		return tx.Clauses(raise).Create(&tokenGeneration{CustomerID: customerID, Generation: 1, RaisedAt: tx.Now}).Error
	})
	if err != nil {
		return err
	}
	time.Sleep(generationsTTL)
	return nil
}

// recentGenerations returns a copy that has every raise whose revocation had returned before this call.
func (s *Service) recentGenerations(ctx context.Context) (map[string]int64, error) {
	asked := time.Now()
	for {
		if known := s.generations.Load(); known != nil && asked.Before(known.until) {
			return known.byCustomer, nil
		}
		// A read that others began long ago is too old for this caller, who then goes round once more.
		_, err, _ := s.lookups.Do("generations", func() (any, error) { return nil, s.readGenerations(ctx) })
		if err != nil {
			return nil, err
		}
	}
}

func (s *Service) readGenerations(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second) // Others wait for it too.
	defer cancel()
	fresh := generations{byCustomer: map[string]int64{}, until: time.Now().Add(generationsTTL)}
	var raises []tokenGeneration
	if err := s.db.Read(ctx).Where("raised_at > ?", s.db.Now().Add(-raiseMattersFor)).Find(&raises).Error; err != nil {
		return err
	}
	for _, raise := range raises {
		fresh.byCustomer[raise.CustomerID] = raise.Generation
	}
	s.generations.Store(&fresh)
	return nil
}
