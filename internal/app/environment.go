package app

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// FromEnvironment makes kong read each flag from its ORDERD_… variable, and each secret also from
// the file that ORDERD_…_FILE names.
func FromEnvironment() []kong.Option {
	return []kong.Option{kong.DefaultEnvars("ORDERD"), kong.Resolvers(kong.ResolverFunc(readSecretFile))}
}

func readSecretFile(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	if !flag.Tag.Has("secret") {
		return nil, nil
	}
	name := flag.Envs[0]
	path := os.Getenv(name + "_FILE")
	if path == "" {
		return nil, nil
	}
	if os.Getenv(name) != "" {
		return nil, fmt.Errorf("set %s or %s_FILE, not both", name, name)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s_FILE: %w", name, err)
	}
	secret := strings.TrimSpace(strings.TrimPrefix(string(content), "\uFEFF"))
	if secret == "" {
		return nil, fmt.Errorf("%s_FILE: %s is empty", name, path)
	}
	return secret, nil
}

// notSetting are the variables of the tests, and those that orderd lock gives to its command.
var notSetting = regexp.MustCompile(`^ORDERD_(TEST_|LOCK_FENCE$|LOCK_HELD$)`)

// UnknownVariables lists the ORDERD_… variables of this process that are no setting.
func UnknownVariables() (unknown []string) {
	var known []string
	for _, flag := range kong.Must(&Settings{}, FromEnvironment()...).Model.Flags {
		known = append(known, flag.Envs...)
		if flag.Tag.Has("secret") {
			known = append(known, flag.Envs[0]+"_FILE")
		}
	}
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "ORDERD_") && !notSetting.MatchString(name) && !slices.Contains(known, name) {
			unknown = append(unknown, name)
		}
	}
	return unknown
}

var (
	databaseName = regexp.MustCompile(`^ORDERD_(MY_?SQL|SQL|DATA|DB|DSN)`)
	databaseDSN  = regexp.MustCompile(`@(tcp|unix)\(|^mysql://`)
	// Kubernetes sets these for each service, such as one named orderd-mysql.
	serviceLink = regexp.MustCompile(`_SERVICE_(HOST|PORT)\w*=|_PORT=\w+://|_PORT_\d+_\w+=`)
)

// refuseMisnamed stops at a variable that was meant to say where the database is. orderd would otherwise
// use a new file in its place.
func (s Storage) refuseMisnamed() error {
	if s.MySQL != "" {
		return nil
	}
	for _, name := range UnknownVariables() {
		value := os.Getenv(name)
		if serviceLink.MatchString(name + "=" + value) {
			continue
		}
		if databaseName.MatchString(name) || databaseDSN.MatchString(value) {
			return fmt.Errorf("%s is not a setting; the database is named by ORDERD_MYSQL or ORDERD_DATA", name)
		}
	}
	return nil
}
