package statement_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	_ "embed"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"

	"orderd/internal/platform/errs"
	"orderd/internal/settlement/statement"
)

var (
	//go:embed testdata/custom.csv
	custom string
	//go:embed testdata/stripe.csv
	stripe string
	//go:embed testdata/alipay.csv
	alipay string
	//go:embed testdata/wechat.csv
	wechat string
)

const header = "type,pay_no,refund_no,order_no,amount,currency,fee,occurred_at\n"

func read(format, file string, options statement.Options) (rows []statement.Row, err error) {
	err = statement.Read(format, strings.NewReader(file), int64(len(file)), options, func(row statement.Row) error {
		row.OccurredAt = row.OccurredAt.UTC()
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

func mustRead(t *testing.T, format, file string) []statement.Row {
	t.Helper()
	rows, err := read(format, file, statement.Options{})
	require.NoError(t, err)
	return rows
}

// requireSame checks that each file reads as the clean one does, line numbers aside.
func requireSame(t *testing.T, format, clean string, files map[string]string) {
	t.Helper()
	withoutLines := func(rows []statement.Row) []statement.Row {
		for i := range rows {
			rows[i].Line = 0
		}
		return rows
	}
	want := withoutLines(mustRead(t, format, clean))
	for name, file := range files {
		t.Run(name, func(t *testing.T) { require.Equal(t, want, withoutLines(mustRead(t, format, file))) })
	}
}

// requireRefused checks that each file is refused with the words that it is listed under.
func requireRefused(t *testing.T, format string, code errs.Code, files map[string]string) {
	t.Helper()
	for words, file := range files {
		t.Run(words, func(t *testing.T) {
			_, err := read(format, file, statement.Options{})
			require.ErrorContains(t, err, words)
			require.Equal(t, code, errs.CodeOf(err))
		})
	}
}

func edit(file string, pairs ...string) string {
	edited := strings.NewReplacer(pairs...).Replace(file)
	if edited == file {
		panic("the edit changes nothing: " + pairs[0])
	}
	return edited
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func at(text string) time.Time { return must(time.Parse(time.RFC3339, text)).UTC() }

func encode(as encoding.Encoding, text string) string { return must(as.NewEncoder().String(text)) }

func gbk(text string) string { return encode(simplifiedchinese.GBK, text) }

func gzipped(text string) string {
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	must(io.WriteString(w, text))
	must(0, w.Close())
	return file.String()
}

// zipped takes names and contents in turn.
func zipped(entries ...string) string {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for i := 0; i < len(entries); i += 2 {
		must(io.WriteString(must(w.Create(entries[i])), entries[i+1]))
	}
	must(0, w.Close())
	return file.String()
}

// raw is a number cell, spelled as the workbook stores it.
type raw string

// workbook puts rows on a second worksheet, behind one of notes.
func workbook(date1904 bool, rows ...[]any) string {
	book := excelize.NewFile()
	defer book.Close()
	must(0, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &date1904}))
	must(0, book.SetCellStr("Sheet1", "A1", "Notes"))
	must(book.NewSheet("Rows"))
	for y, row := range rows {
		for x, value := range row {
			cell := must(excelize.CoordinatesToCellName(x+1, y+1))
			if number, ok := value.(raw); ok {
				must(0, book.SetCellDefault("Rows", cell, string(number)))
			} else {
				must(0, book.SetCellValue("Rows", cell, value))
			}
		}
	}
	return must(book.WriteToBuffer()).String()
}

func cells(file string) (rows [][]any) {
	for line := range strings.Lines(file) {
		var row []any
		for cell := range strings.SplitSeq(strings.TrimSuffix(line, "\n"), ",") {
			row = append(row, cell)
		}
		rows = append(rows, row)
	}
	return rows
}
