package wire

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"orderd/internal/payment"
)

// Require takes, for each setting's name, whether it is set, and names those that are not.
func Require(gateway string, isSet map[string]bool) error {
	names := slices.Sorted(maps.Keys(isSet))
	missing := slices.DeleteFunc(names, func(name string) bool { return isSet[name] })
	if len(missing) > 0 {
		return fmt.Errorf("%s is half configured: set %s", gateway, strings.Join(missing, ", "))
	}
	return nil
}

// BaseURL checks the setting of a gateway's address, and returns it without a closing slash.
func BaseURL(setting, value, standard string) (string, error) {
	value = strings.TrimRight(cmp.Or(value, standard), "/")
	if !IsWebURL(value) || strings.Contains(value, "?") {
		return "", fmt.Errorf("%s must be a URL such as %s", setting, standard)
	}
	return value, nil
}

// IsWebURL reports whether text is an http or https URL with a host.
func IsWebURL(text string) bool {
	u, err := url.Parse(text)
	if err != nil {
		return false
	}
	return (u.Scheme == "https" || u.Scheme == "http") && u.Host != ""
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

// Methods checks the setting that lists the methods a merchant has signed up for. If it is empty,
// they are all that the gateway offers.
func Methods(setting string, list []string, offered ...payment.Method) ([]payment.Method, error) {
	var methods []payment.Method
	for _, entry := range Entries(list) {
		method := payment.Method(strings.ToLower(entry))
		if !slices.Contains(offered, method) {
			return nil, fmt.Errorf("%s lists %q, which is not one of %v", setting, entry, offered)
		}
		methods = append(methods, method)
	}
	if len(methods) == 0 {
		return offered, nil
	}
	return methods, nil
}
