package console

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
	"orderd/internal/shop"
	"orderd/internal/shop/storm"
)

const volleyTTL = time.Hour

// volley is one run of a storm, as the page shows it.
type volley struct {
	storm.Result
	// Without is the same storm with its layer taken away, if that was asked for.
	Without *volley
}

type fateCount struct {
	storm.Shot
	Copies int
}

// Fates counts the shots that ended alike.
func (v volley) Fates() (fates []fateCount) {
	for _, s := range v.Shots {
		s.Took = 0
		if i := slices.IndexFunc(fates, func(f fateCount) bool { return f.Shot == s }); i >= 0 {
			fates[i].Copies++
		} else {
			fates = append(fates, fateCount{s, 1})
		}
	}
	slices.SortStableFunc(fates, func(a, b fateCount) int { return a.Copies - b.Copies })
	return fates
}

func stormAt(layer errs.Layer) (storm.Storm, error) {
	for _, s := range storm.All {
		if s.Layer == layer {
			return s, nil
		}
	}
	return storm.Storm{}, errs.Invalid("pick a layer")
}

func (r *request) volleyKey(id string) string { return "playground:" + ident.Derive("", r.DB.ID, id) }

func (r *request) showPlayground() error {
	last, err := r.lastVolley()
	if err != nil {
		return err
	}
	chosen := storm.All[0]
	if last != nil {
		if chosen, err = stormAt(last.Layer); err != nil {
			return err
		}
	}
	return render(r, "playground", "Playground", struct {
		Storms []storm.Storm
		Chosen storm.Storm
		Volley *volley
	}{storm.All, chosen, last})
}

// lastVolley is nil if the address names no run, or one that has expired.
func (r *request) lastVolley() (last *volley, err error) {
	id := r.http.QueryParam("run")
	if id == "" {
		return nil, nil
	}
	stored, err := r.Tokens.Redis.Get(r.ctx, r.volleyKey(id)).Bytes()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	}
	if err != nil {
		return nil, errs.New(errs.Unavailable, "the playground needs Redis, which is not answering").Because(err)
	}
	err = json.Unmarshal(stored, &last)
	return last, err
}

func (r *request) fire() error {
	chosen, err := stormAt(errs.Layer(r.field("layer")))
	if err != nil {
		return err
	}
	return r.submitSlow(home+"/playground", func(shop.Request) (string, error) {
		v, err := r.runStorm(chosen, r.field("compare") != "")
		if err != nil {
			return "", err
		}
		stored, err := json.Marshal(v)
		if err != nil {
			return "", err
		}
		id := ident.New("play_")
		return home + "/playground?run=" + id, r.Tokens.Redis.Set(r.ctx, r.volleyKey(id), stored, volleyTTL).Err()
	})
}

// runStorm fires at a throwaway instance, so nothing of it reaches the shop's books, counts or receivers.
func (r *request) runStorm(s storm.Storm, compare bool) (v volley, err error) {
	r.storming.Lock() // An instance is too much to start for each of many operators at once.
	defer r.storming.Unlock()
	err = r.OnThrowaway(r.ctx, func(site storm.Site) (err error) {
		if v.Result, err = s.Run(r.ctx, site); err != nil || !compare {
			return err
		}
		v.Without = &volley{}
		v.Without.Result, err = s.RunWithout(r.ctx, site)
		return err
	})
	return v, err
}
