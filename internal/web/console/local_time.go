package console

import (
	"slices"
	"time"

	"orderd/internal/platform/errs"
)

// A datetime-local field leaves out seconds that are zero.
const (
	localMinute = "2006-01-02T15:04"
	localSecond = localMinute + ":05"
)

// localTime is the value of a datetime-local field, in the shop's zone.
func (r *request) localTime(at time.Time) string {
	if at.Second() == 0 {
		return at.In(r.Zone).Format(localMinute)
	}
	return at.In(r.Zone).Format(localSecond)
}

// timeField reads a datetime-local field. Left as it was shown, it keeps that very instant, which its
// digits cannot name in the hour that a clock change repeats. It never guesses at a new one.
func (r *request) timeField(name, label string, shown time.Time) (time.Time, error) {
	layout := localSecond
	if len(r.field(name)) == len(localMinute) {
		layout = localMinute
	}
	clock, err := time.Parse(layout, r.field(name))
	if err != nil {
		return time.Time{}, errs.Invalid("%s must be a date and a time", label)
	}
	if !shown.IsZero() && reads(shown, r.Zone, clock) {
		return shown, nil
	}
	switch instants := instantsOf(clock, r.Zone); len(instants) {
	case 0:
		return time.Time{}, errs.Invalid("%s is a time that does not exist, because the clocks go forward then; choose another", label)
	case 1:
		return instants[0], nil
	default:
		return time.Time{}, errs.Invalid("%s is a time that comes twice, because the clocks go back then; choose one before or after", label)
	}
}

// reads reports whether the zone's clocks show the digits of clock at an instant.
func reads(at time.Time, zone *time.Location, clock time.Time) bool {
	return at.In(zone).Format(localSecond) == clock.Format(localSecond)
}

// instantsOf returns when the zone's clocks show the digits of clock. It tries the offsets of the day
// before and the day after.
func instantsOf(clock time.Time, zone *time.Location) (instants []time.Time) {
	for _, days := range []int{-1, +1} {
		_, offset := clock.AddDate(0, 0, days).In(zone).Zone()
		at := clock.Add(-time.Duration(offset) * time.Second)
		if reads(at, zone, clock) && !slices.ContainsFunc(instants, at.Equal) {
			instants = append(instants, at)
		}
	}
	return instants
}
