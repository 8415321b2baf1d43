package layout

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/platform/errs"
	"orderd/internal/platform/testenv"
)

var (
	quotation = regexp.MustCompile("(?s)From \\[[^]]+\\]\\(([^)]+)\\):\n```\\w+\n(.*?)```")
	code      = regexp.MustCompile("(?s)```.*?```")
	link      = regexp.MustCompile(`\]\(([^):#\s]*)(?:#([^)\s]+))?\)`) // A colon makes an address absolute.
	heading   = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInSlug = regexp.MustCompile(`[^\pL\pN_ -]`)
)

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestTheManualQuotesEachLayerAsItIs(t *testing.T) {
	docs := filepath.Join(testenv.Root(), "docs")
	quotations := quotation.FindAllStringSubmatch(read(t, filepath.Join(docs, "idempotency.md")), -1)
	require.GreaterOrEqual(t, len(quotations), len(errs.Layers))

	unindented := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for _, q := range quotations {
		rest := unindented(read(t, filepath.Join(docs, q[1])))
		for passage := range strings.SplitSeq(q[2], "\n…\n") {
			var found bool
			_, rest, found = strings.Cut(rest, unindented(passage))
			assert.True(t, found, "docs/idempotency.md quotes lines that %s does not have:\n%s", q[1], passage)
		}
	}
}

func TestRelativeLinksResolve(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md"))
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	prose := func(page string) string { return code.ReplaceAllString(read(t, page), "") }

	for _, page := range append(pages, filepath.Join(testenv.Root(), "README.md")) {
		for _, l := range link.FindAllStringSubmatch(prose(page), -1) {
			target, anchor := page, l[2]
			if l[1] != "" {
				target = filepath.Join(filepath.Dir(page), l[1])
			}
			_, err := os.Stat(target)
			if assert.NoError(t, err, "a link in %s", page) && anchor != "" && filepath.Ext(target) == ".md" {
				assert.Contains(t, anchors(prose(target)), anchor, "%s links to a heading of %s", page, target)
			}
		}
	}
}

// anchors are the names that GitHub gives a page's headings.
func anchors(page string) (names []string) {
	for _, h := range heading.FindAllStringSubmatch(page, -1) {
		names = append(names, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-"))
	}
	return names
}
