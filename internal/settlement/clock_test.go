package settlement

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/require"
)

func TestEveryDateHasOneStartThatIsNeverEarly(t *testing.T) {
	for _, zone := range []string{"UTC", "Europe/Berlin", "America/New_York", "America/Santiago", "Australia/Lord_Howe"} {
		for _, at := range []string{"00:00", "01:30", "02:00", "02:30"} {
			schedule, err := ParseSchedule(at, zone)
			require.NoError(t, err)
			starts := map[string]time.Time{}
			for now := time.Date(2026, 1, 1, 12, 0, 0, 0, schedule.Zone); now.Year() == 2026; now = now.Add(time.Hour) {
				start := schedule.lastStart(now)
				if known, seen := starts[dateOf(start)]; !seen {
					starts[dateOf(start)] = start
					require.GreaterOrEqual(t, start.Format("15:04"), at, zone)
					require.False(t, start.After(now))
				} else if !known.Equal(start) {
					t.Fatalf("%s in %s starts at both %s and %s", at, zone, known, start)
				}
			}
			require.Len(t, starts, 365, "%s in %s", at, zone)
		}
	}
}

func TestABadScheduleNamesItsSetting(t *testing.T) {
	_, err := ParseSchedule("25:00", "")
	require.ErrorContains(t, err, "ORDERD_SETTLE_AT")
	_, err = ParseSchedule("02:00", "Mars/Olympus")
	require.ErrorContains(t, err, "ORDERD_TIME_ZONE")
}
