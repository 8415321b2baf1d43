package release

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/oasdiff/oasdiff/checker"
	"github.com/oasdiff/oasdiff/diff"
	"github.com/oasdiff/oasdiff/load"
	"github.com/stretchr/testify/require"

	"orderd/test/release/changelog"
)

// severities are where our promise differs from oasdiff's defaults.
var severities = map[string]checker.Level{
	// A new status, event type or kind of event data comes with a new feature.
	checker.ResponsePropertyEnumValueAddedId: checker.INFO,
	checker.ResponsePropertyAnyOfAddedId:     checker.INFO,
	// A client may rely on a field that is not in every answer.
	checker.ResponseOptionalPropertyRemovedId: checker.ERR,
}

func TestTheSpecKeepsWhatWasReleased(t *testing.T) {
	t.Parallel()
	eachRelease(t, func(t *testing.T, folder string) {
		released := readText(t, releasedAPI(t, folder), "openapi.yaml")
		today := readText(t, todaysAPI(), "openapi.yaml")
		checkNamed(t, folder, specBreaks(t, released, today))
	})
}

func specBreaks(t *testing.T, released, today string) (breaks []changelog.Break) {
	t.Helper()
	before, after := parseSpec(t, released), parseSpec(t, today)
	changes, sources, err := diff.GetWithOperationsSourcesMap(diff.NewConfig(), before, after)
	require.NoError(t, err)
	config := checker.NewConfig(checker.GetAllChecks(), checker.WithSeverityLevels(severities))
	for _, change := range checker.CheckBackwardCompatibility(config, changes, sources) {
		text := change.GetUncolorizedText(checker.NewDefaultLocalizer())
		route := change.GetOperation() + " " + change.GetPath()
		breaks = append(breaks, changelog.Break{
			What:  fmt.Sprintf("%s: %s (%s)", route, text, change.GetId()),
			Names: []string{cmp.Or(subjectOf(change), route)},
		})
	}
	stillAllowed := permissions(after.Spec)
	for _, p := range permissions(before.Spec) {
		if !slices.Contains(stillAllowed, p) {
			what := fmt.Sprintf("no longer true: %s may call %s", p.caller, p.route)
			breaks = append(breaks, changelog.Break{What: what, Names: []string{p.caller, p.route}})
		}
	}
	return breaks
}

// subjectOf is the field or parameter that has changed, if one has. oasdiff gives a field with its path,
// and a parameter after its place.
func subjectOf(change checker.Change) string {
	if !strings.Contains(change.GetId(), "property") && !strings.Contains(change.GetId(), "parameter") {
		return ""
	}
	for _, argument := range change.GetArgs() {
		if name := fmt.Sprint(argument); !slices.Contains([]string{"query", "header", "path"}, name) {
			return path.Base(name)
		}
	}
	return ""
}

func parseSpec(t *testing.T, text string) *load.SpecInfo {
	t.Helper()
	spec, err := load.NewSpecInfoFromData(openapi3.NewLoader(), []byte(text), "openapi.yaml", load.WithFlattenParams())
	require.NoError(t, err)
	return spec
}

type permission struct{ caller, route string }

// permissions spells out x-callers, which means nothing to oasdiff.
func permissions(spec *openapi3.T) (all []permission) {
	for pattern, item := range spec.Paths.Map() {
		for method, operation := range item.Operations() {
			callers, _ := operation.Extensions["x-callers"].([]any)
			for _, caller := range callers {
				all = append(all, permission{fmt.Sprint(caller), method + " " + pattern})
			}
		}
	}
	return all
}

func TestTheSpecGuardTellsBreaksFromAdditions(t *testing.T) {
	t.Parallel()
	released := readText(t, releasedAPI(t, firstRelease), "openapi.yaml")
	const (
		noteText = "        text: { type: string, minLength: 1, maxLength: 10000, example: Asked for gift wrap }\n"
		tracking = "        tracking_no: { type: string }\n"
		sync     = "      responses:\n        \"200\": { $ref: \"#/components/responses/OrderAnswer\" }\n        \"502\""
		dispute  = "            - $ref: \"#/components/schemas/Dispute\"\n"
	)
	for _, p := range []plant{
		{"a renamed route", "/api/refunds:", "/api/paybacks:", "api-path-removed"},
		{"a renamed filter", "name: disposition, in: query", "name: fate, in: query", "(request-parameter-removed); no upgrade step in CHANGELOG.md names `disposition`"},
		{"a removed optional field", tracking, "", "response-optional-property-removed"},
		{"a field of another type", tracking, "        tracking_no: { type: integer }\n", "names `tracking_no`"},
		{"a newly required field", "required: [action]", "required: [action, note]", "request-property-became-required"},
		{"a lower limit", "maxLength: 10000, example", "maxLength: 100, example", "max-length-decreased"},
		{"a caller shut out", "[write, admin, customer]", "[write, admin]", "customer may call POST /api/orders"},

		{"a new route", "paths:\n", "paths:\n  /new: { get: { responses: { \"200\": { description: New. } } } }\n", ""},
		{"a new request field", noteText, noteText + "        pinned: { type: boolean, example: true }\n", ""},
		{"a new answer field", tracking, tracking + "        email: { type: string }\n", ""},
		{"a new header", sync, "        - $ref: \"#/components/parameters/IdempotencyKey\"\n" + sync, ""},
		{"a new refusal", "        \"412\":", "        \"429\": { description: Too many. }\n        \"412\":", ""},
		{"a new status", "[INIT, PAID,", "[INIT, AUTHORIZED, PAID,", ""},
		{"a new event type", "[order.created,", "[order.confirmed, order.created,", ""},
		{"a new kind of event data", dispute, dispute + "            - $ref: \"#/components/schemas/Note\"\n", ""},
		{"a new case action", "[refund, retry,", "[refund, abandon, retry,", ""},
		{"a new problem code", "[invalid_request,", "[exceeds_order, invalid_request,", ""},
	} {
		t.Run(p.name, func(t *testing.T) { p.check(t, specBreaks(t, released, p.apply(t, released))) })
	}
}
