package console

import (
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
	"orderd/internal/shop"
	"orderd/internal/web"
)

const (
	volleySize = 50
	volleyTTL  = time.Hour
)

// volley is one run of an experiment.
type volley struct {
	Layer   errs.Layer
	Shots   []shot // in the order in which they ended
	Effects int64  // counted afterwards, apart from what the shots were told
	Noun    string
	OrderNo string
}

// shot is one copy, and what became of it.
type shot struct {
	StoppedBy errs.Layer
	Refused   bool // if not, a stopped copy was given the first one's answer
	Failure   string
	Took      time.Duration
}

// Fate says in a word or two where the copy ended.
func (s shot) Fate() string {
	switch {
	case s.Failure != "":
		return "failed"
	case s.StoppedBy == "":
		return "went through"
	default:
		return string(s.StoppedBy)
	}
}

type fateCount struct {
	shot
	Copies int
}

// Fates counts the shots that ended alike.
func (v volley) Fates() (fates []fateCount) {
	for _, s := range v.Shots {
		s.Took = 0
		if i := slices.IndexFunc(fates, func(f fateCount) bool { return f.shot == s }); i >= 0 {
			fates[i].Copies++
		} else {
			fates = append(fates, fateCount{s, 1})
		}
	}
	slices.SortStableFunc(fates, func(a, b fateCount) int { return a.Copies - b.Copies })
	return fates
}

func (r *request) volleyKey(id string) string { return "playground:" + ident.Derive("", r.DB.ID, id) }

func (r *request) showPlayground() error {
	var last *volley
	if id := r.http.QueryParam("run"); id != "" {
		stored, err := r.Tokens.Redis.Get(r.ctx, r.volleyKey(id)).Bytes()
		if err == nil {
			err = json.Unmarshal(stored, &last)
		}
		if err != nil && !errors.Is(err, redis.Nil) {
			return errs.New(errs.Unavailable, "the playground needs Redis, which is not answering").Because(err)
		}
	}
	chosen := experiments[0].Layer
	if last != nil {
		chosen = last.Layer
	}
	return render(r, "playground", "Playground", struct {
		Experiments []experiment
		Chosen      errs.Layer
		Volley      *volley
	}{experiments, chosen, last})
}

func (r *request) fire() error {
	i := slices.IndexFunc(experiments, func(e experiment) bool { return string(e.Layer) == r.field("layer") })
	if i < 0 {
		return errs.Invalid("pick a layer")
	}
	return r.submitSlow(home+"/playground", func(shop.Request) (string, error) {
		id := ident.New("play_")
		v, err := r.runExperiment(experiments[i], id)
		if err != nil {
			return "", err
		}
		stored, err := json.Marshal(v)
		if err != nil {
			return "", err
		}
		return home + "/playground?run=" + id, r.Tokens.Redis.Set(r.ctx, r.volleyKey(id), stored, volleyTTL).Err()
	})
}

func (r *request) runExperiment(e experiment, id string) (volley, error) {
	v := volley{Layer: e.Layer, Noun: e.noun}
	t, err := e.prepare(trial{r, id})
	if err != nil {
		return v, err
	}
	start, ended := make(chan struct{}), make(chan shot, volleySize)
	var copies sync.WaitGroup
	for n := range volleySize {
		copies.Go(func() {
			<-start
			began := time.Now()
			layer, err := t.send(n)
			s := shot{StoppedBy: layer, Took: time.Since(began)}
			if err != nil {
				refusal := web.Refusal(err)
				if s.StoppedBy, s.Refused = refusal.Layer, true; refusal.Layer == "" {
					s.Failure = refusal.Detail
				}
			}
			ended <- s
		})
	}
	close(start)
	copies.Wait()
	close(ended)
	for s := range ended {
		if v.Shots = append(v.Shots, s); s.StoppedBy != "" {
			r.Metrics.Duplicate(s.StoppedBy)
		}
	}
	if v.Effects, err = t.count(); err != nil {
		return v, err
	}
	return v, r.DB.Read(r.ctx).Table("orders").Where("customer_id = ?", id).Limit(1).Select("order_no").Scan(&v.OrderNo).Error
}
