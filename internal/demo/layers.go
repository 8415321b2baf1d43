package demo

import (
	"orderd/internal/auth"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/shop/storm"
)

// removal takes a layer out of a throwaway database. The code and the requests stay as they are.
type removal struct {
	what string
	sql  string
}

// removals are for the layers that live in the schema. The other storms simply do not use their layer.
var removals = map[errs.Layer]removal{
	errs.LayerRecord:      {"the index uk_biz_type_key is dropped", "DROP INDEX uk_biz_type_key"},
	errs.LayerUniqueIndex: {"the index uk_order_no is dropped", "DROP INDEX uk_order_no"},
	errs.LayerPayNo:       {"the index uk_pay_no is dropped", "DROP INDEX uk_pay_no"},
	errs.LayerState: {"the order forgets its status", `
		CREATE TRIGGER forget_status AFTER UPDATE OF status ON orders
		BEGIN UPDATE orders SET status = OLD.status WHERE id = OLD.id; END`},
}

// comparison is one storm, without its layer and with it.
type comparison struct {
	layer         errs.Layer
	removedBy     string
	without, with row
}

func (s *stage) compare(layer storm.Storm) (comparison, error) {
	without, removedBy, err := s.runWithout(layer)
	if err != nil {
		return comparison{}, err
	}
	with, err := layer.Run(s.ctx, s.site())
	if err != nil {
		return comparison{}, err
	}

	damage := copies
	if layer.Layer == errs.LayerCache {
		damage = 1 // The cache only saves work. The record stands behind it.
	}
	return comparison{
		layer:     layer.Layer,
		removedBy: removedBy,
		without:   rowOf(layer, without, damage),
		with:      rowOf(layer, with, 1),
	}, nil
}

func (s *stage) runWithout(layer storm.Storm) (result storm.Result, removedBy string, err error) {
	removal, inSchema := removals[layer.Layer]
	if !inSchema {
		result, err = layer.RunWithout(s.ctx, s.site())
		return result, layer.Without, err
	}
	err = onNewStage(s.ctx, func(damaged *stage) error {
		err := damaged.DB.Tx(s.ctx, func(tx *db.Tx) error { return tx.Exec(removal.sql).Error })
		if err != nil {
			return err
		}
		result, err = layer.Run(s.ctx, damaged.site())
		return err
	})
	return result, removal.what, err
}

func (s *stage) site() storm.Site {
	return storm.Site{
		Shop:       s.Shop,
		Locker:     s.Locker,
		Client:     s.client,
		SandboxURL: s.URL(),
		By:         auth.Caller{Role: auth.Admin, Actor: "key:demo"},
	}
}

func rowOf(layer storm.Storm, result storm.Result, wanted int) row {
	r := row{
		what:    layer.What,
		sent:    len(result.Shots),
		effects: int(result.Effects),
		wanted:  wanted,
		noun:    layer.Noun,
		stopped: map[string]int{},
	}
	for _, shot := range result.Shots {
		if shot.StoppedBy != "" {
			r.stopped[string(shot.StoppedBy)]++
		}
		if shot.Failure != "" {
			r.errors++
		}
	}
	return r
}
