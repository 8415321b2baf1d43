package statement_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"orderd/internal/money"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
	"orderd/internal/settlement/statement"
)

func discard(statement.Row) error { return nil }

// claiming returns an archive whose one entry says that it unpacks to size bytes.
func claiming(name string, size uint64) string {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	must(w.CreateRaw(&zip.FileHeader{Name: name, Method: zip.Deflate, UncompressedSize64: size}))
	must(0, w.Close())
	return file.String()
}

func TestLimits(t *testing.T) {
	requireRefused(t, "custom", errs.TooLarge, map[string]string{
		"line 4: longer than the limit of 64 KiB":     custom + strings.Repeat("x", 2*statement.MaxLineSize),
		"line 4: more than the limit of 1000 columns": custom + strings.Repeat(",", 1000),
		"line 1: more than the limit of 1000 columns": workbook(false, append(make([]any, 1000), "x")),
		"the archive unpacks to more than":            claiming("a.csv", statement.MaxSize+1),
		"the workbook unpacks to more than":           claiming("[Content_Types].xml", statement.MaxWorkbookUnpacked+1),
		"more than the limit of 200 files":            zipped(slices.Repeat([]string{"a.csv", ""}, 201)...),
		"the archive's index is more than":            zipped(slices.Repeat([]string{strings.Repeat("a", 60_000), ""}, 20)...),
	})
	err := statement.Read("custom", strings.NewReader(custom), statement.MaxSize+1, statement.Options{}, discard)
	require.Equal(t, errs.TooLarge, errs.CodeOf(err))
}

// withSheet returns a workbook whose worksheet of rows is replaced by what change makes of it.
func withSheet(change func(xml string) string) string {
	book := workbook(false, cells(custom)...)
	var entries []string
	for _, entry := range must(zip.NewReader(strings.NewReader(book), int64(len(book)))).File {
		content := string(must(io.ReadAll(must(entry.Open()))))
		if entry.Name == "xl/worksheets/sheet2.xml" {
			content = change(content)
		}
		entries = append(entries, entry.Name, content)
	}
	return zipped(entries...)
}

func TestWorksheetThatBreaksOff(t *testing.T) {
	requireRefused(t, "custom", errs.InvalidRequest, map[string]string{
		"damaged or cut short": withSheet(func(xml string) string { return xml[:strings.LastIndex(xml, "<row")] }),
	})
}

type failingDisk struct{ err error }

func (d failingDisk) ReadAt([]byte, int64) (int, error) { return 0, d.err }

func TestErrorsThatAreNotTheFilesFault(t *testing.T) {
	broken := errors.New("broken")
	err := statement.Read("custom", failingDisk{broken}, 100, statement.Options{}, discard)
	require.ErrorIs(t, err, broken)
	require.Equal(t, errs.Internal, errs.CodeOf(err))

	calls := 0
	err = statement.Read("custom", strings.NewReader(custom), int64(len(custom)), statement.Options{}, func(statement.Row) error {
		calls++
		return broken
	})
	require.Same(t, broken, err)
	require.Equal(t, 1, calls)

	_, err = read("paypal", custom, statement.Options{})
	require.ErrorContains(t, err, "not a statement format")
}

func TestProgressIgnoresLookingAhead(t *testing.T) {
	file := header + strings.Repeat("payment,P,,A,1.234,KWD,,2026-12-24\n", 2000)
	var reported []int64
	var doneAtFirstRow int64
	err := statement.Read("custom", strings.NewReader(file), int64(len(file)), statement.Options{Progress: func(done, total int64) {
		require.EqualValues(t, len(file), total)
		reported = append(reported, done)
	}}, func(row statement.Row) error {
		if row.Line == 2 {
			doneAtFirstRow = slices.Max(reported)
		}
		return nil
	})
	require.NoError(t, err)
	require.Less(t, doneAtFirstRow, int64(len(file)/2))
	require.True(t, slices.IsSorted(reported))
	require.EqualValues(t, len(file), slices.Max(reported))
}

// requireSound checks that any file is either refused or read as well-formed rows.
func requireSound(t *testing.T, format, file string) []statement.Row {
	rows, err := read(format, file, statement.Options{})
	if err != nil {
		require.Contains(t, []errs.Code{errs.InvalidRequest, errs.TooLarge}, errs.CodeOf(err), err)
		return nil
	}
	for _, row := range rows {
		require.NotEmpty(t, row.Type)
		require.True(t, format == "stripe" || !row.Type.IsCorrection())
		require.True(t, row.Line > 1 && row.PayNo+row.SourceID+row.TransactionID != "" && row.Amount > 0 && money.InRange(row.Amount), row)
		require.True(t, len(row.Currency) == 3 && len(row.FeeCurrency) == 3, row)
		require.True(t, money.InRange(max(row.Fee, -row.Fee)), row)
		require.NoError(t, valid.Time("occurred_at", row.OccurredAt), row)
		require.True(t, utf8.ValidString(row.PayNo+" "+row.OrderNo+" "+row.RefundNo), row)
	}
	return rows
}

func fuzz(f *testing.F, format string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) { requireSound(t, format, file) })
}

func FuzzCustom(f *testing.F) {
	fuzz(f, "custom", custom, reordered, custom+"Total,,,,\"1,239.50\",,7.37,\n", edit(custom, ",", ";", ".", ","))
}
func FuzzStripe(f *testing.F) { fuzz(f, "stripe", stripe) }
func FuzzAlipay(f *testing.F) { fuzz(f, "alipay", gbk(alipay), "\ufeff"+alipay, alipayArchive()) }
func FuzzWeChat(f *testing.F) { fuzz(f, "wechat", wechat, gzipped(wechat)) }

func FuzzWorksheet(f *testing.F) {
	withSheet(func(xml string) string {
		f.Add(xml)
		return xml
	})
	f.Fuzz(func(t *testing.T, xml string) {
		requireSound(t, "custom", withSheet(func(string) string { return xml }))
	})
}

var (
	plainCell = regexp.MustCompile(`^[-+0-9.,' ()$]{1,15}$`)
	notDigit  = regexp.MustCompile(`\D`)
)

func significantDigits(text string) string {
	return strings.Trim(notDigit.ReplaceAllString(text, ""), "0")
}

func FuzzCells(f *testing.F) {
	f.Add("1,234.50", "12/24/2026 2:30 PM")
	f.Add("(1.2e3 $)", "46380.5")
	f.Add("1 234,5", "2026年12月24日 09:30:00.5 +08:00")
	f.Fuzz(func(t *testing.T, amount, time string) {
		rows := requireSound(t, "custom", header+`refund,P,R,A,"`+amount+`",USD,0,"`+time+"\"\n")
		// However its separators are read, an amount keeps its digits. Only a cell longer than a spreadsheet's 15 is rounded.
		if len(rows) == 1 && plainCell.MatchString(amount) {
			require.Equal(t, significantDigits(amount), significantDigits(strconv.FormatInt(rows[0].Amount, 10)))
		}
	})
}

func FuzzAmountsSurviveTheFile(f *testing.F) {
	f.Add(int64(1234))
	f.Add(money.Max)
	f.Fuzz(func(t *testing.T, minor int64) {
		if minor <= 0 || minor > money.Max {
			return
		}
		for _, currency := range []string{"JPY", "USD", "KWD"} {
			rows := mustRead(t, "custom", header+"payment,P,,A,"+money.Format(minor, currency)+","+currency+",0,2026-12-24\n")
			require.Equal(t, minor, rows[0].Amount)
		}
	})
}

func BenchmarkMillionRows(b *testing.B) {
	file := header + strings.Repeat(strings.TrimPrefix(custom, header), 500_000)
	b.SetBytes(int64(len(file)))
	for b.Loop() {
		require.NoError(b, statement.Read("custom", strings.NewReader(file), int64(len(file)), statement.Options{}, discard))
	}
}
