package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/app"
	"orderd/internal/platform/testenv"
	"orderd/test/release/changelog"
)

// commandLine is what a script can rely on: the facts of each command, argument and flag.
// The rest of a release is guarded in test/release, which cannot import this package.
type commandLine map[string][]string

const commandLineFile = "commands.tsv"

func TestTheCommandLineKeepsWhatWasReleased(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob(filepath.Join(testenv.Root(), "test", "release", "testdata", "*", commandLineFile))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	today := describe(t, &commands{})
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		released := commandLine{}
		for line := range strings.Lines(string(content)) {
			cells := strings.Split(strings.TrimSpace(line), "\t")
			released[cells[0]] = cells[1:]
		}
		assert.Empty(t, changelog.Since(t, filepath.Dir(file)).Unnamed(released.lostIn(today)), file)
	}
}

// TestRecord is run by scripts/record-release.
func TestRecord(t *testing.T) {
	folder := os.Getenv("ORDERD_TEST_RECORD")
	if folder == "" {
		t.Skip("only scripts/record-release runs this")
	}
	today := describe(t, &commands{})
	var content []byte
	for _, subject := range slices.Sorted(maps.Keys(today)) {
		content = fmt.Appendf(content, "%s\t%s\n", subject, strings.Join(today[subject], "\t"))
	}
	require.NoError(t, os.WriteFile(filepath.Join(folder, commandLineFile), content, 0o644))
}

func (released commandLine) lostIn(today commandLine) (losses []changelog.Break) {
	for _, subject := range slices.Sorted(maps.Keys(released)) {
		names := []string{released.nameOf(subject)}
		facts, found := today[subject]
		if !found {
			losses = append(losses, changelog.Break{What: subject + " is gone", Names: names})
			continue
		}
		for _, fact := range released[subject] {
			if !slices.Contains(facts, fact) {
				losses = append(losses, changelog.Break{What: subject + " has lost: " + fact, Names: names})
			}
		}
	}
	return losses
}

// nameOf is what users call a subject: a flag by its variable if it has one, and an argument by its command.
func (c commandLine) nameOf(subject string) string {
	for _, fact := range c[subject] {
		if strings.HasPrefix(fact, "ORDERD_") {
			return fact
		}
	}
	if _, flag, isFlag := strings.Cut(subject, " --"); isFlag {
		return "--" + flag
	}
	command, _, _ := strings.Cut(subject, " argument ")
	return command
}

func describe[Grammar any](t *testing.T, grammar *Grammar) commandLine {
	t.Helper()
	parser, err := kong.New(grammar, append(app.FromEnvironment(), kong.Name("orderd"))...)
	require.NoError(t, err)
	described := commandLine{}
	for _, command := range parser.Model.Leaves(false) {
		described.add(command)
	}
	return described
}

func (c commandLine) add(command *kong.Node) {
	var name string
	for node := command; node != nil; node = node.Parent {
		name = strings.TrimSpace(node.Name + " " + name)
	}
	var required []string
	for i, argument := range command.Positional {
		c[fmt.Sprintf("%s argument %d", name, i+1)] = valueFacts(argument)
		if argument.Required {
			required = append(required, fmt.Sprint("argument ", i+1))
		}
	}
	for _, flag := range slices.Concat(command.AllFlags(false)...) {
		if flag.Name == "help" {
			continue
		}
		c[name+" --"+flag.Name] = flagFacts(flag)
		if flag.Required {
			required = append(required, "--"+flag.Name)
		}
	}
	slices.Sort(required)
	facts := []string{fmt.Sprint("requires ", required)}
	for _, alias := range command.Aliases {
		facts = append(facts, "alias "+alias)
	}
	if command.Parent.DefaultCmd == command {
		facts = append(facts, "runs by default")
	}
	c[name] = facts
}

func flagFacts(flag *kong.Flag) []string {
	facts := valueFacts(flag.Value)
	for _, variable := range flag.Envs {
		if variable == "-" {
			continue
		}
		facts = append(facts, variable)
		if flag.Tag.Has("secret") {
			facts = append(facts, variable+"_FILE")
		}
	}
	if flag.Tag.Negatable != "" {
		facts = append(facts, "negatable")
	}
	if flag.Short != 0 {
		facts = append(facts, "-"+string(flag.Short))
	}
	return facts
}

func valueFacts(value *kong.Value) []string {
	facts := []string{typeName(value.Target.Type()), fmt.Sprintf("default %q", value.Default)}
	if value.Enum != "" {
		for _, choice := range value.EnumSlice() {
			facts = append(facts, "takes "+choice)
		}
	}
	return facts
}

// typeName says what a user may type, so that renaming a Go type is no change.
func typeName(of reflect.Type) string {
	switch {
	case of == reflect.TypeFor[time.Duration]():
		return "duration"
	case of.Kind() == reflect.Pointer:
		return typeName(of.Elem())
	case of.Kind() == reflect.Slice:
		return "list of " + typeName(of.Elem())
	default:
		return of.Kind().String()
	}
}

func TestTheCommandLineGuardTellsBreaksFromAdditions(t *testing.T) {
	t.Parallel()
	var before struct {
		Backup struct{} `cmd:""`
		Serve  struct {
			Listen string
			Pool   int           `default:"24"`
			Delay  time.Duration `default:"1"`
			Key    string        `secret:""`
			Role   string        `default:"read" enum:"read"`
		} `cmd:""`
	}
	var after struct {
		Copy  struct{} `cmd:""`
		Serve struct {
			Address string `required:""`
			Pool    int    `default:"8"`
			Delay   int    `default:"1"`
			Key     string
			Role    string `default:"read" enum:"read,write"`
			Name    string
		} `cmd:""`
	}
	assert.Equal(t, []changelog.Break{
		{What: "orderd backup is gone", Names: []string{"orderd backup"}},
		{What: "orderd serve has lost: requires []", Names: []string{"orderd serve"}},
		{What: "orderd serve --delay has lost: duration", Names: []string{"ORDERD_DELAY"}},
		{What: "orderd serve --key has lost: ORDERD_KEY_FILE", Names: []string{"ORDERD_KEY"}},
		{What: "orderd serve --listen is gone", Names: []string{"ORDERD_LISTEN"}},
		{What: `orderd serve --pool has lost: default "24"`, Names: []string{"ORDERD_POOL"}},
	}, describe(t, &before).lostIn(describe(t, &after)))
}
