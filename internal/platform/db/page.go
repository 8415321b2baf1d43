package db

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"gorm.io/gorm"

	"orderd/internal/platform/errs"
)

const (
	pageRowsDefault = 50
	pageRowsMax     = 1000
	// PageBytesMax ends a page or a batch early, after the row that reaches it.
	PageBytesMax = 4 << 20
)

// Serial gives a model its auto-increment key, which orders lists and is never shown as an id.
type Serial struct {
	ID int64 `gorm:"primaryKey"`
}

func (s Serial) serial() int64 { return s.ID }

// Listed is a model that embeds Serial.
type Listed interface{ serial() int64 }

// Page asks for a part of a list. The zero Page is the first 50 rows.
type Page struct {
	Limit  *int
	Cursor string
}

// Bounds returns the number of rows wanted, and the position that the cursor names, or 0.
func (p Page) Bounds() (limit int, position int64, err error) {
	limit = pageRowsDefault
	if p.Limit != nil {
		limit = *p.Limit
	}
	if limit < 1 || limit > pageRowsMax {
		return 0, 0, errs.Invalid("limit must be between 1 and %d", pageRowsMax)
	}
	position, err = strconv.ParseInt(cmp.Or(p.Cursor, "0"), 10, 64)
	if err != nil || position < 0 {
		return 0, 0, errs.Invalid("cursor is not a next_cursor of this list")
	}
	return limit, position, nil
}

// List is a page of rows. Next is empty on the last one.
type List[Row any] struct {
	Rows []Row
	Next string
}

// Newest returns a page of what q selects, newest first.
func Newest[Row Listed](q *gorm.DB, p Page) (List[Row], error) {
	limit, before, err := p.Bounds()
	if err != nil {
		return List[Row]{}, err
	}
	if before > 0 {
		q = q.Where("id < ?", before)
	}
	return Cut[Row](q.Order("id DESC"), limit)
}

// Cut returns the first rows of an ordered query, and a cursor if there are more. It reads them one by one,
// so that it can stop at PageBytesMax.
func Cut[Row Listed](q *gorm.DB, limit int) (list List[Row], err error) {
	rows, err := q.Model(new(Row)).Limit(limit + 1).Rows()
	if err != nil {
		return list, err
	}
	defer rows.Close()
	scanner := q.Session(&gorm.Session{NewDB: true})
	for size := 0; rows.Next(); {
		if len(list.Rows) == limit || size >= PageBytesMax {
			list.Next = strconv.FormatInt(list.Rows[len(list.Rows)-1].serial(), 10)
			break
		}
		var row Row
		if err := scanner.ScanRows(rows, &row); err != nil {
			return list, err
		}
		list.Rows = append(list.Rows, row)
		size += sizeOf(row)
	}
	return list, rows.Err()
}

// sizeOf is roughly the bytes that a row takes in an answer, where one character may take six.
func sizeOf[Row any](row Row) int {
	text, _ := json.Marshal(row) // Every column's value has a form in JSON.
	return len(text)
}

// NewestOf is Newest for rows that have all been read, oldest first. New ones may only be appended.
func NewestOf[Row any](rows []Row, p Page) (list List[Row], err error) {
	limit, before, err := p.Bounds()
	if err != nil {
		return list, err
	}
	end := len(rows)
	if before > 0 {
		end = int(min(before, int64(end)))
	}
	start := end
	for size := 0; start > 0 && end-start < limit && size < PageBytesMax; start-- {
		size += sizeOf(rows[start-1])
	}
	list.Rows = slices.Clone(rows[start:end])
	slices.Reverse(list.Rows)
	if start > 0 {
		list.Next = strconv.Itoa(start)
	}
	return list, nil
}
