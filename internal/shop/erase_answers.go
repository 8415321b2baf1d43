package shop

// Erasing personal data is the one reason to change a stored answer. Its key and its request's hash
// stay, so a repeat is still recognised, and still has no effect.

import (
	"bytes"
	"slices"

	"orderd/internal/idempotent"
	"orderd/internal/platform/db"
)

const effectsPerQuery = 500

type storedAnswer struct {
	ID       int64
	BizType  string
	BizKey   string
	Response []byte
}

// rewriteAnswers passes the stored answers of some effects through a function, and returns their keys. Give those
// to Store.Evict after the commit.
func rewriteAnswers(tx *db.Tx, effects []string, rewrite func([]byte) ([]byte, error)) (keys []idempotent.Key, err error) {
	for some := range slices.Chunk(effects, effectsPerQuery) {
		var records []storedAnswer
		if err := tx.Table("idempotent_record").Where("effect IN ?", some).Find(&records).Error; err != nil {
			return nil, err
		}
		for _, r := range records {
			keys = append(keys, idempotent.Key{Scope: r.BizType, Name: r.BizKey})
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

// reassignAnswers gives the answers of an effect whose row is being deleted to another effect.
func reassignAnswers(tx *db.Tx, from, to string) error {
	records := db.UsingIndex(tx.DB, "idempotent_record", "ix_records_effect")
	return tx.Exec("UPDATE "+records+" SET effect = ? WHERE effect = ?", to, from).Error
}
