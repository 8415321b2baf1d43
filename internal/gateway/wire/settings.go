package wire

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// Require takes, for each setting's name, whether it is set, and names those that are not.
func Require(gateway string, isSet map[string]bool) error {
	missing := slices.DeleteFunc(slices.Sorted(maps.Keys(isSet)), func(name string) bool { return isSet[name] })
	if len(missing) > 0 {
		return fmt.Errorf("%s is half configured: set %s", gateway, strings.Join(missing, ", "))
	}
	return nil
}

// BaseURL checks the setting of a gateway's address, and returns it without a closing slash.
func BaseURL(setting, value, standard string) (string, error) {
	value = strings.TrimRight(cmp.Or(value, standard), "/")
	u, err := url.Parse(value)
	if err != nil || (u.Scheme != "https" && u.Scheme != "http") || u.Host == "" || u.RawQuery != "" {
		return "", fmt.Errorf("%s must be a URL such as %s", setting, standard)
	}
	return value, nil
}

// Entries returns a list setting without blanks, which files and trailing commas leave in it.
func Entries(list []string) []string {
	var entries []string
	for _, entry := range list {
		if entry = strings.TrimSpace(entry); entry != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}
