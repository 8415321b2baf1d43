package statement

import (
	"errors"
	"fmt"
	"math/bits"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

// orders is a set of ways to read a date's three numbers.
type orders uint8

const (
	dayFirst orders = 1 << iota
	monthFirst
	yearFirst
	anyOrder = dayFirst | monthFirst | yearFirst
)

// nearDay is how far from the day being settled a reading may fall and still be chosen by it.
const nearDay = 3 * 24 * time.Hour

// dateStyle is what the file has shown of its date order.
type dateStyle struct {
	orders   orders
	surveyed bool
}

// A stamp is a time as written, with each date that it could mean.
type stamp struct {
	readings []reading
	inDigits bool // the date is one like 03/04/2026, which says something of the file's order
	clock    time.Duration
	zone     *time.Location // nil without an offset
}

type reading struct {
	order orders
	day   time.Time // midnight UTC
}

var (
	errNotTime = errors.New("is not a date and time: write it like 2026-12-24T09:30:00Z")

	compactStamp = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)(?:[t ]?(\d\d)(\d\d)(\d\d)(.*))?$`)
	datePart     = regexp.MustCompile(`^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?([-/., ]+)(\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]+(\d{4}|\d{1,2})(?:\.?$|(?:t|[., ]+(?:at )?)(.*))`)
	clockPart    = regexp.MustCompile(`^(am|pm)? *(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? *(am|pm)? *(z|utc|gmt)? *(?:([+-])(\d{1,2}):?(\d\d)?(?: \(?[a-z]{3,5}\)?)?)?$`)
	dateWords    = strings.NewReplacer("年", "-", "月", "-", "日", " ", "时", ":", "分", ":", "秒", "", "上午", "am", "下午", "pm", "a.m.", "am", "p.m.", "pm")
)

func (t *table) parseTime(text string, zone *time.Location) (time.Time, error) {
	// The gateways' own spellings first, for speed.
	if len(text) >= len(time.DateTime) && text[4] == '-' {
		layout := time.DateTime
		if text[10] == 'T' {
			layout = time.RFC3339
		}
		if at, err := time.ParseInLocation(layout, text, zone); err == nil {
			return at, nil
		}
	}
	whole, fraction, _ := strings.Cut(strings.Replace(text, ",", ".", 1), ".")
	if isDigits(whole + fraction) {
		switch count, _ := strconv.ParseInt(whole, 10, 64); {
		case len(whole) == 5 && count >= 30000:
			return t.serialTime(int(count), fraction, zone), nil
		case len(whole) == 10 && whole[0] == '1':
			return time.Unix(count, billionths(fraction)).In(zone), nil
		case len(whole) == 13 && whole[0] == '1':
			return time.UnixMilli(count).In(zone), nil
		}
	}
	s, err := parseStamp(text)
	if err != nil {
		return time.Time{}, err
	}
	day, err := t.settleDate(s)
	if s.zone != nil {
		zone = s.zone
	}
	return onDay(day, s.clock, zone), err
}

// onDay returns the time that a zone's clocks show, which is not midnight plus clock when they change.
func onDay(day time.Time, clock time.Duration, zone *time.Location) time.Time {
	return time.Date(day.Year(), day.Month(), day.Day(), 0, 0, int(clock/time.Second), int(clock%time.Second), zone)
}

// serialTime reads a spreadsheet's count of days. Its 15 digits are good to 10 µs.
func (t *table) serialTime(days int, fraction string, zone *time.Location) time.Time {
	const resolution = 10 * time.Microsecond
	epoch := epoch1900
	if t.sheet != nil {
		epoch = t.sheet.epoch
	}
	trillionths, _ := strconv.ParseInt((fraction + "000000000000")[:12], 10, 64)
	clock := time.Duration(trillionths * 864 / 10).Round(resolution)
	return onDay(epoch.AddDate(0, 0, days), min(clock, 24*time.Hour-resolution), zone)
}

func billionths(fraction string) int64 { return int64(atoi((fraction + "000000000")[:9])) }

// atoi reads digits that a pattern has matched; anything else is zero.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func parseStamp(text string) (stamp, error) {
	text = dateWords.Replace(strings.ToLower(norm.NFKC.String(text)))
	if m := compactStamp.FindStringSubmatch(text); m != nil {
		if text = m[1] + "-" + m[2] + "-" + m[3]; m[4] != "" {
			text += " " + m[4] + ":" + m[5] + ":" + m[6] + m[7]
		}
	}
	m := datePart.FindStringSubmatch(text)
	if m == nil {
		return stamp{}, errNotTime
	}
	var s stamp
	switch a, separator, b, c := m[1], m[2], m[3], m[4]; {
	case !isDigits(a):
		s.consider(monthFirst, c, a, b)
	case len(a) == 4:
		s.consider(yearFirst, a, b, c)
	case !isDigits(b):
		s.consider(dayFirst, c, b, a)
	case separator[0] == '.': // wherever dates have points, the day comes first
		s.consider(dayFirst, c, b, a)
	default:
		s.inDigits = true
		s.consider(dayFirst, c, b, a)
		s.consider(monthFirst, c, a, b)
		s.consider(yearFirst, a, b, c)
	}
	if len(s.readings) == 0 || m[5] != "" && !s.parseClock(m[5]) {
		return stamp{}, errNotTime
	}
	return s, nil
}

// consider adds a reading if it is a day in the calendar.
func (s *stamp) consider(order orders, yearText, monthText, dayText string) {
	year, month, day := atoi(yearText), time.Month(atoi(monthText)), atoi(dayText)
	if len(yearText) == 2 {
		year += 2000
	}
	for named := time.January; month == 0 && named <= time.December; named++ {
		if strings.HasPrefix(strings.ToLower(named.String()), monthText) {
			month = named
		}
	}
	date := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	if year >= 1970 && date.Month() == month && date.Day() == day {
		s.readings = append(s.readings, reading{order, date})
	}
}

func (s *stamp) parseClock(text string) bool {
	m := clockPart.FindStringSubmatch(text)
	if m == nil {
		return false
	}
	hour, minute, second := atoi(m[2]), atoi(m[3]), atoi(m[4])
	if half := m[1] + m[6]; half != "" {
		if hour > 12 || len(half) > 2 {
			return false
		}
		if hour %= 12; half == "pm" {
			hour += 12
		}
	}
	s.clock = time.Duration(hour*3600+minute*60+second)*time.Second + time.Duration(billionths(m[5]))
	offset := atoi(m[8]+"1") * (atoi(m[9])*3600 + atoi(m[10])*60)
	if m[8] != "" {
		s.zone = time.FixedZone("", offset)
	} else if m[7] != "" {
		s.zone = time.UTC
	}
	return hour < 24 && minute < 60 && second < 60 && atoi(m[9]) <= 14 && atoi(m[10]) < 60
}

// within returns the orders in a set that the stamp can be read in, the first date that they give,
// and a different one if there is any.
func (s stamp) within(set orders) (possible orders, first, other time.Time) {
	for _, r := range s.readings {
		if set&r.order == 0 {
			continue
		}
		if possible |= r.order; first.IsZero() {
			first = r.day
		} else if !r.day.Equal(first) {
			other = r.day
		}
	}
	return possible, first, other
}

// settleDate chooses a reading: by the file's other dates, or else by the day being settled.
func (t *table) settleDate(s stamp) (time.Time, error) {
	if !s.inDigits {
		return s.readings[0].day, nil
	}
	style := &t.dates
	if _, _, other := s.within(style.orders); !other.IsZero() && !style.surveyed {
		style.surveyed = true
		t.survey(timeKind, func(cell string) bool {
			if ahead, err := parseStamp(cell); err == nil && ahead.inDigits {
				if possible, _, _ := ahead.within(style.orders); possible != 0 {
					style.orders = possible
				}
			}
			return bits.OnesCount8(uint8(style.orders)) > 1
		})
	}
	possible, day, other := s.within(style.orders)
	if possible == 0 {
		return day, errors.New("has its day and month in another order than the file's other dates")
	}
	if !other.IsZero() {
		var near orders
		for _, r := range s.readings {
			if r.day.Sub(onDay(t.options.Day, 0, time.UTC)).Abs() <= nearDay {
				near |= r.order
			}
		}
		ambiguous := fmt.Errorf("is ambiguous: it may be %s or %s; write the year first", day.Format(time.DateOnly), other.Format(time.DateOnly))
		if possible, day, other = s.within(possible & near); possible == 0 || !other.IsZero() {
			return day, ambiguous
		}
	}
	style.orders = possible
	return day, nil
}
