package console

import (
	"embed"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"orderd/internal/auth"
	"orderd/internal/money"
	"orderd/internal/platform/errs"
	"orderd/internal/web"
)

//go:embed templates
var templateFiles embed.FS

// templates are parsed when first shown, so that starting costs nothing.
type templates map[string]func() *template.Template

func (c *Console) parseTemplates() templates {
	funcs := template.FuncMap{
		"when":        func(at time.Time) string { return at.In(c.Zone).Format("2 Jan 2006, 15:04") },
		"exactly":     func(at time.Time) string { return at.In(c.Zone).Format("2 Jan 2006, 15:04:05") },
		"zone":        func() string { return zoneName(c.Zone, c.DB.Now().Year()) },
		"zoned":       func(at time.Time) string { return at.In(c.Zone).Format("2 Jan 2006, 15:04 MST") },
		"decimal":     money.Format,
		"signed":      signed,
		"times":       func(unit, quantity int64) int64 { return unit * quantity },
		"least":       func(a, b int64) int64 { return min(a, b) },
		"words":       words,
		"sentence":    sentence,
		"badge":       badgeOf,
		"refundBadge": refundBadge,
		"age":         age,
	}
	all := templates{}
	files, _ := fs.Glob(templateFiles, "templates/*.html") // The pattern is well formed.
	for _, file := range files {
		all[strings.TrimSuffix(path.Base(file), ".html")] = sync.OnceValue(func() *template.Template {
			return template.Must(template.New("layout.html").Funcs(web.Funcs).Funcs(funcs).
				ParseFS(templateFiles, "templates/layout.html", "templates/parts.html", "templates/order-forms.html", file))
		})
	}
	return all
}

// zoneName labels times of any season, as in "CET/CEST".
func zoneName(zone *time.Location, year int) string {
	in := func(month time.Month) string { return time.Date(year, month, 1, 12, 0, 0, 0, zone).Format("MST") }
	return strings.Join(slices.Compact([]string{in(time.January), in(time.July)}), "/")
}

// frame is what every template may ask about its request.
type frame struct {
	Title string
	Form  *openForm
	r     *request
}

// pageData is the dot of a page's template.
type pageData[Data any] struct {
	frame
	Data Data
}

func render[Data any](r *request, name, title string, data Data) (err error) {
	page := pageData[Data]{frame: frame{Title: title, r: r}, Data: data}
	if page.Form, err = drawForm(r, r.templates[name](), page); err != nil {
		return err
	}
	status := http.StatusOK
	if r.refusal != nil {
		status = r.refusal.Code.Status()
	}
	return web.Render(r.http, status, r.templates[name](), page)
}

func (f frame) Operator() auth.Operator  { return f.r.operator }
func (f frame) May(role auth.Role) bool  { return f.r.may(role) }
func (f frame) CSRF() string             { return f.r.csrf() }
func (f frame) Changes() []change        { return f.r.changes }
func (f frame) Query(name string) string { return f.r.http.QueryParam(name) }
func (f frame) Sandbox() bool            { return f.r.OnThrowaway != nil }

// MaySendAgain reports whether the page answers a form whose outcome is unknown.
func (f frame) MaySendAgain() bool {
	return f.r.http.Request().Method == http.MethodPost && !errs.Definite(f.r.refusal)
}

// Offers reports whether to show the link to a form that needs this role. An open form hides them all.
func (f frame) Offers(role auth.Role) bool { return f.May(role) && f.Form == nil }

func (f frame) Warning() string {
	if f.r.warning == "" {
		return ""
	}
	return sentence(f.r.warning)
}

func (f frame) Refusal() string {
	if f.r.refusal == nil {
		return ""
	}
	return sentence(inFormWords(f.r.refusal.Detail))
}

func (f frame) Notice() string {
	switch notice := notices[f.Query("done")]; {
	case f.Query("repeat") == "":
		return notice
	case notice == "": // It was work outside the database, which may have failed.
		return "This form was sent before, so nothing was done this time. Check how the first sending ended."
	default:
		return notice + " The form was sent more than once, and acted once."
	}
}

// With is this list's address with one parameter changed, from its start unless that is the cursor.
func (f frame) With(name, value string) string {
	query := f.r.query()
	for _, passing := range []string{"done", "repeat", "cursor", name} {
		query.Del(passing)
	}
	if value != "" {
		query.Set(name, value)
	}
	return strings.TrimSuffix(f.r.pagePath()+"?"+query.Encode(), "?")
}

type section struct {
	Name, Path string
	Icon       string // This is an SVG path on a grid of 24.
	Current    bool
}

var sections = []section{
	{Name: "Overview", Path: home, Icon: "M4 20V11M10 20V4M16 20v-7M21 20H3"},
	{Name: "Orders", Path: home + "/orders", Icon: "M6 3h12v18l-3-2-3 2-3-2-3 2zM9 8h6M9 12h6"},
	{Name: "Credit", Path: home + "/credit", Icon: "M3 7h18v12H3zM3 7l13-3v3M16 13h2"},
	{Name: "Cases", Path: home + "/cases", Icon: "M5 21V4h13l-3 4.5 3 4.5H5"},
	{Name: "Settlements", Path: home + "/settlements", Icon: "M4 8h15l-4-4M20 16H5l4 4"},
	{Name: "Ledger", Path: home + "/ledger", Icon: "M4 4h16v16H4zM4 9.5h16M4 15h16M10 4v16"},
	{Name: "Products", Path: home + "/products", Icon: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9"},
	{Name: "Sales", Path: home + "/sales", Icon: "M13 3L5 14h6l-1 7 9-11h-6z"},
	{Name: "Webhooks", Path: home + "/webhooks", Icon: "M21 3L3 10l7 4 4 7zM10 14L21 3"},
	{Name: "Playground", Path: home + "/playground", Icon: "M9 3h6M10 3v6L4 20h16L14 9V3M7 15h10"},
}

// section is the part of the console that the request is in. A form that makes a thing is under its singular.
func (f frame) section() section {
	for _, s := range sections[1:] {
		if strings.HasPrefix(f.r.http.Path(), strings.TrimSuffix(s.Path, "s")) {
			return s
		}
	}
	return section{Path: f.r.http.Path()}
}

func (f frame) Sections() (shown []section) {
	current := f.section().Path
	for _, s := range sections {
		s.Current = s.Path == current
		if s.Name != "Playground" || f.Sandbox() {
			shown = append(shown, s)
		}
	}
	return shown
}
