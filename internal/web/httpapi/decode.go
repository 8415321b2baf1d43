package httpapi

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"orderd/api"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
)

const bodyBytesMax = 1 << 20

// nothing is the body of a route that takes no fields.
type nothing struct{}

func readBody(c echo.Context) ([]byte, error) {
	request := c.Request()
	if request.ContentLength <= bodyBytesMax {
		body, err := io.ReadAll(http.MaxBytesReader(c.Response().Writer, request.Body, bodyBytesMax))
		if err == nil {
			return body, nil
		}
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); !tooLarge {
			return nil, errs.Invalid("the body was cut short, or came too slowly").Because(err)
		}
	}
	return nil, errs.New(errs.TooLarge, "the body is larger than 1 MiB")
}

// decode reads a JSON body strictly. An empty one is {}; required fields are checked where they are used.
func decode[Body any](c echo.Context) (body Body, err error) {
	text, err := readBody(c)
	if err != nil {
		return body, err
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return body, nil
	}
	text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return body, explain(err)
	}
	if err := checkEncoding(c, text); err != nil {
		return body, err
	}
	if err := checkEntries(text, requestEntriesMax); err != nil {
		return body, err
	}
	if err := json.Unmarshal(text, &body, json.RejectUnknownMembers(true), emptyArrayAsMetadata); err != nil {
		return body, explain(err)
	}
	return body, cmp.Or(refuseRiskyNull(text), refuseWidening(text))
}

// checkEncoding refuses a compressed body. The header alone does not prove one: some clients name
// their charset in it, and some proxies unpack a body and leave it.
func checkEncoding(c echo.Context, text []byte) error {
	encoding := c.Request().Header.Get(echo.HeaderContentEncoding)
	if encoding == "" || jsontext.Value(text).Kind() == '{' {
		return nil
	}
	return errs.Invalid("the body has Content-Encoding %.40q; send a JSON object that is not compressed", encoding)
}

// emptyArrayAsMetadata reads [] as {}, because PHP has one value for both and encodes it as [].
var emptyArrayAsMetadata = json.WithUnmarshalers(json.UnmarshalFromFunc(func(d *jsontext.Decoder, metadata *api.Metadata) error {
	if d.PeekKind() != '[' {
		return errors.ErrUnsupported // This asks for the usual decoding.
	}
	var none [0]string
	*metadata = api.Metadata{}
	return json.UnmarshalDecode(d, &none)
}))

// refuseRiskyNull covers the places where null, elsewhere the same as leaving a field out, would
// be misread: as an empty body, or as an empty value of metadata.
func refuseRiskyNull(text []byte) error {
	if !bytes.Contains(text, []byte("null")) {
		return nil
	}
	for tokens := jsontext.NewDecoder(bytes.NewReader(text)); ; {
		token, err := tokens.ReadToken()
		if err != nil {
			return nil // This is the end, since the text has been parsed once already.
		}
		if token.Kind() != 'n' {
			continue
		}
		if at := tokens.StackPointer(); at == "" || at.Parent() == "/metadata" {
			return errs.Invalid("%s must not be null", fieldName(at))
		}
	}
}

func explain(err error) error {
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		if errors.Is(err, json.ErrUnknownName) {
			return errs.Invalid("unknown field %s", fieldName(wrong.JSONPointer))
		}
		return errs.Invalid("%s must be %s", fieldName(wrong.JSONPointer), describe(wrong.GoType))
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errs.Invalid("the body is not valid JSON: it ends too early; check that every quote and bracket is closed")
	}
	if broken, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return errs.Invalid("the body is not valid JSON at byte %d, in %s: %v", broken.ByteOffset, fieldName(broken.JSONPointer), broken.Err)
	}
	return errs.Invalid("the body is not valid JSON").Because(err)
}

// fieldName writes /items/0/sku as items[0].sku.
func fieldName(at jsontext.Pointer) string {
	var name strings.Builder
	for part := range at.Tokens() {
		if _, err := strconv.Atoi(part); err == nil {
			name.WriteString("[" + part + "]")
		} else {
			name.WriteString("." + part)
		}
	}
	if name.Len() == 0 {
		return "the body"
	}
	return valid.Clip(strings.TrimPrefix(name.String(), "."))
}

func describe(t reflect.Type) string {
	switch {
	case t == nil:
		return "of another type"
	case t == reflect.TypeFor[time.Time]():
		return "an RFC 3339 time, such as 2026-12-24T09:30:00Z"
	case t.Kind() == reflect.Int64:
		return "an integer of up to 10^15, without quotes or decimals; amounts are in minor units"
	case t.Kind() == reflect.String:
		return "a string"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Slice:
		return "a JSON array"
	default:
		return "a JSON object"
	}
}

var lastTime = time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)

// parseTime reads an optional query parameter: an RFC 3339 time, or a date, which is midnight UTC.
func parseTime(name, value string) (time.Time, error) {
	if value == "" {
		return time.Time{}, nil
	}
	value = strings.ReplaceAll(value, " ", "+") // An offset's plus sign may not have been escaped.
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, value); err == nil {
			// "No bound" is often written as year 1 or 9999, which in UTC the database cannot hold.
			return time.UnixMicro(min(max(t.UnixMicro(), 0), lastTime.UnixMicro())).UTC(), nil
		}
	}
	return time.Time{}, errs.Invalid("%s must be an RFC 3339 time or a date, such as 2026-12-24", name)
}

// checkEnum refuses a filter that could match nothing.
func checkEnum[Enum interface {
	~string
	Valid() bool
}](name string, value Enum) error {
	if value != "" && !value.Valid() {
		return errs.Invalid("%s cannot be %.40q", name, value)
	}
	return nil
}
