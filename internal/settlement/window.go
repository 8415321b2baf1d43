package settlement

import (
	"context"
	"time"
)

// margin is how near to midnight a record may be listed on the other side of it without a case.
const margin = 15 * time.Minute

// window says which of orderd's records a day's statement answers for.
//
// A record near midnight that its own day does not list is carried while the neighbouring day is
// unsettled. That day then answers for it, so whichever of the two is settled last reports it.
type window struct {
	from, to         time.Time // The records in this range are compared.
	dueFrom, dueTill time.Time // Outside this, an unlisted record is carried.
	// neighbours holds the dates before and after the day, and whether each is settled.
	neighbours map[string]bool
}

func (w window) carries(at time.Time) bool { return at.Before(w.dueFrom) || !at.Before(w.dueTill) }

// survey reads the day as its last run left it, if any did, and its window.
func (r *run) survey(ctx context.Context) (own Day, w window, err error) {
	var rows []Day
	dates := []string{dateOf(r.start.AddDate(0, 0, -1)), r.Date, dateOf(r.end)}
	if err := r.DB.Read(ctx).Where("gateway = ? AND date IN ?", r.Gateway, dates).Find(&rows).Error; err != nil {
		return own, w, err
	}
	byDate := map[string]Day{}
	for _, day := range rows {
		byDate[day.Date] = day
	}
	before, own, after := byDate[dates[0]], byDate[dates[1]], byDate[dates[2]]

	w.neighbours = map[string]bool{dates[0]: before.Final, dates[2]: after.Final}
	w.from, w.to = r.start, r.end
	if before.Final && before.Carried > 0 {
		w.from = r.start.Add(-margin)
	}
	if after.Final && after.Carried > 0 {
		w.to = r.end.Add(margin)
	}
	w.dueFrom, w.dueTill = w.from, w.to
	// Nobody may ever settle an earlier day that the daily job does not have on its list.
	if before.ID != 0 && !before.Final && !r.traits.CallbacksOnly {
		w.dueFrom = r.start.Add(margin)
	}
	if !after.Final {
		w.dueTill = r.end.Add(-margin)
	}
	if r.fetched && r.began.Before(r.end) && r.began.Before(w.dueTill) {
		w.dueTill = r.began // The day goes on, and the statement cannot know of what came since.
	}
	return own, w, nil
}
