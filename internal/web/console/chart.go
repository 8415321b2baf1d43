package console

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"orderd/internal/web/console/tally"
)

const gridLines = 4

// chart is a bar for each day. Its lengths are percentages, so that it fits any width while its
// text keeps its size.
type chart struct {
	Title string
	Bars  []bar
	Grid  []gridLine
}

type bar struct {
	Day, Value                  string
	X, Middle, Y, Width, Height string
	Labelled                    bool
}

type gridLine struct{ Y, Label string }

// drawChart takes from each day a value, which has so many implied decimals, and how to say it.
func drawChart(title string, first time.Time, days []tally.Sum, decimals int, read func(tally.Sum) (int64, string)) chart {
	unit, highest := math.Pow10(decimals), 0.0
	for _, day := range days {
		value, _ := read(day)
		highest = max(highest, float64(value)/unit)
	}
	c, step := chart{Title: title}, roundStep(highest/gridLines)
	for line := range gridLines + 1 {
		c.Grid = append(c.Grid, gridLine{percent(1 - float64(line)/gridLines), abbreviate(step * float64(line))})
	}
	width := 1 / float64(len(days))
	for i, day := range days {
		value, said := read(day)
		left, height := float64(i)*width, float64(value)/unit/(step*gridLines)
		c.Bars = append(c.Bars, bar{
			Day:      first.AddDate(0, 0, i).Format("2 Jan"),
			Value:    said,
			Labelled: (len(days)-1-i)%7 == 0,
			X:        percent(left + width*0.16),
			Middle:   percent(left + width/2),
			Width:    percent(width * 0.68),
			Y:        percent(1 - height),
			Height:   percent(height),
		})
	}
	return c
}

// roundStep returns the smallest round, whole number that is at least the given one.
func roundStep(least float64) float64 {
	for power := 1.0; ; power *= 10 {
		for _, factor := range []float64{1, 1.5, 2, 2.5, 3, 4, 5, 7.5} {
			if step := math.Ceil(factor * power); step >= least {
				return step
			}
		}
	}
}

func abbreviate(value float64) string {
	suffix := ""
	for _, larger := range []string{"k", "M", "B", "T"} {
		if value >= 1000 {
			value, suffix = value/1000, larger
		}
	}
	return strconv.FormatFloat(value, 'f', -1, 32) + suffix
}

func percent(fraction float64) string { return fmt.Sprintf("%.2f%%", fraction*100) }
