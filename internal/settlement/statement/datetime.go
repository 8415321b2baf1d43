package statement

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

// time reads when the row happened.
func (t *table) time() time.Time {
	zone := t.options.Zone
	if strings.HasSuffix(t.columns[fieldTime], "_utc") {
		zone = time.UTC
	}
	text := t.text(fieldTime)
	at, err := t.parseTime(text, zone)
	if err != nil {
		t.refuseCell(fieldTime, err.Error())
	}
	t.checkTimeIsWhole(text)
	return at
}

func (t *table) parseTime(text string, zone *time.Location) (time.Time, error) {
	for _, usual := range []string{time.RFC3339, time.DateTime} {
		if at, err := time.ParseInLocation(usual, text, zone); err == nil {
			return at, nil
		}
	}
	whole, fraction, _ := strings.Cut(strings.Replace(text, ",", ".", 1), ".")
	if isDigits(whole + fraction) {
		count := atoi(whole)
		switch {
		case len(whole) == 5 && count >= 30000:
			return t.spreadsheetTime(count, fraction, zone), nil
		case len(whole) == 10 && whole[0] == '1':
			return time.Unix(int64(count), leadingDigits(fraction, 9)).In(zone), nil
		case len(whole) == 13 && whole[0] == '1':
			return time.UnixMilli(int64(count)).In(zone), nil
		}
	}
	date, clockText := parseDate(text)
	clock, zone, ok := parseClock(clockText, zone)
	if len(date) == 0 || !ok {
		return time.Time{}, errors.New("is not a date and time: write it like 2026-12-24T09:30:00Z")
	}
	day, err := t.chooseDay(date)
	return onDay(day, clock, zone), err
}

// onDay returns the time that a zone's clocks show, which is not midnight plus clock when they change.
func onDay(day time.Time, clock time.Duration, zone *time.Location) time.Time {
	return time.Date(day.Year(), day.Month(), day.Day(), 0, 0, int(clock/time.Second), int(clock%time.Second), zone)
}

// spreadsheetTime reads a count of days. Its 15 digits are good to 10 µs.
func (t *table) spreadsheetTime(days int, fraction string, zone *time.Location) time.Time {
	const resolution = 10 * time.Microsecond
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if t.from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	clock := time.Duration(leadingDigits(fraction, 12) * 864 / 10).Round(resolution) // 10^-12 days are 86.4 ns.
	return onDay(epoch.AddDate(0, 0, days), min(clock, 24*time.Hour-resolution), zone)
}

// leadingDigits returns the first n decimals of a fraction as a whole number.
func leadingDigits(fraction string, n int) int64 {
	return int64(atoi((fraction + strings.Repeat("0", n))[:n]))
}

// atoi reads digits that a pattern has matched; anything else is zero.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// A dateOrder is a way to read the three numbers of a date such as 03/04/26.
type dateOrder int

const (
	evident dateOrder = iota // The spelling leaves no choice.
	dayFirst
	monthFirst
	yearFirst
)

// readings are the days that a date could mean, each at midnight UTC.
type readings map[dateOrder]time.Time

// keepOrdersOf drops the readings in an order that an earlier date, if there is one, has ruled out.
func (r readings) keepOrdersOf(earlier readings) {
	maps.DeleteFunc(r, func(order dateOrder, _ time.Time) bool { return earlier != nil && earlier[order].IsZero() })
}

// days lists the different days, latest first.
func (r readings) days() []time.Time {
	latestFirst := func(a, b time.Time) int { return b.Compare(a) }
	return slices.Compact(slices.SortedFunc(maps.Values(r), latestFirst))
}

var (
	dateWords   = strings.NewReplacer("年", "-", "月", "-", "日", " ", "时", ":", "分", ":", "秒", "", "上午", "am", "下午", "pm", "a.m.", "am", "p.m.", "pm")
	compactDate = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)$`)
	compactTime = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)[t ]?(\d\d)(\d\d)(\d\d)`)
	datePattern = regexp.MustCompile(`^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?` + // weekday
		`(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?([-/., ]+)(\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]+(\d{4}|\d{1,2})` + // date
		`(?:\.?$|(?:t|[., ]+(?:at )?)(.*))`) // clock
	clockPattern = regexp.MustCompile(`^(am|pm)? *(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? *(am|pm)?` + // time of day
		` *(z|utc|gmt)? *(?:([+-])(\d{1,2}):?(\d\d)?(?: \(?[a-z]{3,5}\)?)?)?$`) // zone
)

// parseDate returns each day in the calendar that text could start with, and the rest of the text.
func parseDate(text string) (days readings, clock string) {
	text = dateWords.Replace(strings.ToLower(norm.NFKC.String(text)))
	text = compactDate.ReplaceAllString(text, "$1-$2-$3")
	text = compactTime.ReplaceAllString(text, "$1-$2-$3 $4:$5:$6")
	match := datePattern.FindStringSubmatch(text)
	if match == nil {
		return nil, ""
	}
	days = readings{}
	consider := func(order dateOrder, year, month, day string) {
		if len(year) == 2 {
			year = "20" + year
		}
		number := time.Month(atoi(month))
		for named := time.January; number == 0 && named <= time.December; named++ {
			if strings.HasPrefix(strings.ToLower(named.String()), month) {
				number = named
			}
		}
		date := time.Date(atoi(year), number, atoi(day), 0, 0, 0, 0, time.UTC)
		if date.Year() >= 1970 && date.Month() == number && date.Day() == atoi(day) {
			days[order] = date
		}
	}
	first, separator, second, third := match[1], match[2], match[3], match[4]
	switch {
	case !isDigits(first):
		consider(evident, third, first, second)
	case len(first) == 4:
		consider(evident, first, second, third)
	case !isDigits(second), separator[0] == '.': // Wherever dates have points, the day comes first.
		consider(evident, third, second, first)
	default:
		consider(dayFirst, third, second, first)
		consider(monthFirst, third, first, second)
		consider(yearFirst, first, second, third)
	}
	return days, match[5]
}

// parseClock reads a time of day, and the zone that it names if that is another than the usual one.
func parseClock(text string, usual *time.Location) (clock time.Duration, zone *time.Location, ok bool) {
	if text == "" {
		return 0, usual, true
	}
	match := clockPattern.FindStringSubmatch(text)
	if match == nil {
		return 0, usual, false
	}
	hour, minute, second, fraction := atoi(match[2]), atoi(match[3]), atoi(match[4]), match[5]
	switch half := match[1] + match[6]; {
	case half == "am" && hour <= 12:
		hour %= 12
	case half == "pm" && hour <= 12:
		hour = hour%12 + 12
	case half != "":
		return 0, usual, false
	}
	utc, sign, offsetHours, offsetMinutes := match[7], match[8], atoi(match[9]), atoi(match[10])
	zone = usual
	if utc != "" || sign != "" {
		zone = time.FixedZone("", atoi(sign+"1")*(offsetHours*3600+offsetMinutes*60))
	}
	clock = time.Duration(hour*3600+minute*60+second)*time.Second + time.Duration(leadingDigits(fraction, 9))
	return clock, zone, hour < 24 && minute < 60 && second < 60 && offsetHours <= 14 && offsetMinutes < 60
}

// nearDay is how far from the day being settled a reading may fall and still be chosen by it.
const nearDay = 3 * 24 * time.Hour

// chooseDay picks a reading by the order of the file's other dates, or else by the day being settled.
func (t *table) chooseDay(date readings) (time.Time, error) {
	if day, ok := date[evident]; ok {
		return day, nil
	}
	if t.lastDate == nil {
		t.lastDate = t.mostTellingDate()
	}
	date.keepOrdersOf(t.lastDate)
	days := date.days()
	if len(days) == 0 {
		return time.Time{}, errors.New("has its day and month in another order than the file's other dates")
	}
	if len(days) > 1 {
		settled := onDay(t.options.Day, 0, time.UTC)
		maps.DeleteFunc(date, func(_ dateOrder, day time.Time) bool { return day.Sub(settled).Abs() > nearDay })
		if len(date.days()) != 1 {
			return time.Time{}, fmt.Errorf("is ambiguous: it may be %s or %s; write the year first", days[0].Format(time.DateOnly), days[1].Format(time.DateOnly))
		}
	}
	t.lastDate = date
	return date.days()[0], nil
}

// mostTellingDate looks ahead for a date, such as 13/04/2026, that leaves the file the fewest orders.
func (t *table) mostTellingDate() readings {
	var telling readings
	for cell := range t.lookAhead(fieldTime) {
		date, _ := parseDate(cell)
		delete(date, evident)
		date.keepOrdersOf(telling)
		if len(date) > 0 {
			telling = date
		}
		if len(telling) == 1 {
			break
		}
	}
	return telling
}
