package erasure

// Erasing personal data is the one reason to change a stored answer. Its key and its request's hash
// stay, so a repeat is still recognised, and still has no effect.

import (
	"bytes"
	"slices"
	"strings"

	"gorm.io/gorm"

	"orderd/internal/idempotent"
	"orderd/internal/platform/db"
)

const effectsPerQuery = 500

type storedAnswer struct {
	ID       int64
	BizType  string
	BizKey   string
	Size     int
	Response []byte
}

// rewriteAnswers erases the stored answers of some effects, and returns their keys. It holds a page's bytes
// of them at a time, since an order may have hundreds of large ones.
func rewriteAnswers(tx *db.Tx, effects []string) (keys []idempotent.Key, err error) {
	var ids []int64
	var size int
	for some := range slices.Chunk(effects, effectsPerQuery) {
		var answers []storedAnswer
		err := tx.Table("idempotent_record").Select("id, biz_type, biz_key, LENGTH(response) AS size").Where("effect IN ?", some).Find(&answers).Error
		if err != nil {
			return nil, err
		}
		for _, a := range answers {
			keys = append(keys, idempotent.Key{Scope: a.BizType, Name: a.BizKey})
			ids, size = append(ids, a.ID), size+a.Size
			if size < db.PageBytesMax && len(ids) < effectsPerQuery {
				continue
			}
			if err := rewriteTogether(tx, ids); err != nil {
				return nil, err
			}
			ids, size = nil, 0
		}
	}
	return keys, rewriteTogether(tx, ids)
}

func rewriteTogether(tx *db.Tx, ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	var answers []storedAnswer
	if err := tx.Table("idempotent_record").Select("id, response").Where("id IN ?", ids).Find(&answers).Error; err != nil {
		return err
	}
	var changed []int64
	var arguments []any
	for _, a := range answers {
		response, err := withoutPersonalData(a.Response)
		if err != nil {
			return err
		}
		if !bytes.Equal(response, a.Response) {
			changed = append(changed, a.ID)
			arguments = append(arguments, a.ID, response)
		}
	}
	if len(changed) == 0 {
		return nil
	}
	responses := gorm.Expr("CASE id"+strings.Repeat(" WHEN ? THEN ?", len(changed))+" END", arguments...)
	return tx.Exec("UPDATE "+db.UsingIndex(tx.DB, "idempotent_record", "PRIMARY")+" SET response = ? WHERE id IN ?", responses, changed).Error
}
