package release

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/exp/apidiff"

	"orderd/test/release/changelog"
)

// newRouteMethod is the one incompatible change that is allowed. Every new route adds methods to the
// generated interfaces, so a program's own implementation of one has to embed it.
var newRouteMethod = regexp.MustCompile(`^Client(WithResponses)?Interface\.\w+: added$`)

func TestTheGoPackageKeepsWhatWasReleased(t *testing.T) {
	t.Parallel()
	imports := apiImports(t)
	today := typeCheck(t, imports, goSources(t, todaysAPI()))
	eachRelease(t, func(t *testing.T, folder string) {
		released := typeCheck(t, imports, goSources(t, releasedAPI(t, folder)))
		checkNamed(t, folder, nameBreaks(released, today))
	})
}

func nameBreaks(released, today *types.Package) (breaks []changelog.Break) {
	for _, change := range apidiff.Changes(released, today).Changes {
		if !change.Compatible && !newRouteMethod.MatchString(change.Message) {
			subject, _, _ := strings.Cut(change.Message, ":")
			name := subject[strings.LastIndex(subject, ".")+1:]
			breaks = append(breaks, changelog.Break{What: change.Message, Names: []string{name}})
		}
	}
	return breaks
}

// goSources returns a package's files by name. A release is kept as source, because the compiler's
// own summary of a package cannot be read by a much later Go.
func goSources(t *testing.T, folder fs.FS) map[string]string {
	t.Helper()
	names, err := fs.Glob(folder, "*.go")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	sources := map[string]string{}
	for _, name := range names {
		if !strings.HasSuffix(name, "_test.go") {
			sources[name] = readText(t, folder, name)
		}
	}
	return sources
}

// apiImports finds the packages that orderd/api imports, in the build cache.
func apiImports(t *testing.T) types.Importer {
	t.Helper()
	list := exec.Command("go", "list", "-deps", "-export", "-f", "{{.ImportPath}} {{.Export}}", "orderd/api")
	list.Stderr = t.Output()
	output, err := list.Output()
	require.NoError(t, err)
	compiled := map[string]string{}
	for line := range strings.Lines(string(output)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		compiled[path] = file
	}
	open := func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) }
	return importer.ForCompiler(token.NewFileSet(), "gc", open)
}

func typeCheck(t *testing.T, imports types.Importer, sources map[string]string) *types.Package {
	t.Helper()
	positions := token.NewFileSet()
	var files []*ast.File
	for name, source := range sources {
		file, err := parser.ParseFile(positions, name, source, parser.SkipObjectResolution)
		require.NoError(t, err)
		files = append(files, file)
	}
	config := types.Config{Importer: imports, IgnoreFuncBodies: true}
	checked, err := config.Check("orderd/api", positions, files, nil)
	require.NoError(t, err)
	return checked
}

func TestTheGoGuardTellsBreaksFromAdditions(t *testing.T) {
	t.Parallel()
	imports := apiImports(t)
	sources := goSources(t, releasedAPI(t, firstRelease))
	released := typeCheck(t, imports, sources)
	const (
		sync   = "SyncOrder(ctx context.Context, orderNo OrderNo, "
		refund = "type Refund struct {"
		client = "type ClientInterface interface {"
	)
	for file, plants := range map[string][]plant{
		"client.gen.go": {
			{"a first header parameter", sync, sync + "params *ShipOrderParams, ", "(*Client).SyncOrder: changed"},
			{"a renamed method", "SyncOrder(", "RefreshOrder(", "ClientInterface.SyncOrder: removed"},
			{"a new route", client, client + "\nCapture(ctx context.Context) error", ""},
		},
		"models.gen.go": {
			{"a renamed constant", "OrderStatusPAID", "OrderStatusPaid", "OrderStatusPAID: removed"},
			{"a list in a comparable struct", refund, refund + "\nItems []Item", "Refund: old is comparable"},
			{"a list behind a pointer", refund, refund + "\nItems *[]Item", ""},
		},
	} {
		for _, p := range plants {
			t.Run(p.name, func(t *testing.T) {
				edited := maps.Clone(sources)
				edited[file] = p.apply(t, sources[file])
				p.check(t, nameBreaks(released, typeCheck(t, imports, edited)))
			})
		}
	}
}
