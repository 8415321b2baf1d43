package library_test

import (
	"cmp"
	"crypto/rand"
	"database/sql"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/once"
)

// newGuard fills in what a configuration needs. The caller is the header User, or else ada.
func newGuard(t *testing.T, db database, c once.Config) *once.Guard {
	c.DB, c.Dialect, c.Log = db.DB, db.dialect, slog.New(slog.NewTextHandler(t.Output(), nil))
	if c.Caller == nil {
		c.Caller = func(r *http.Request) string { return cmp.Or(r.Header.Get("User"), "ada") }
	}
	if c.Redis != nil {
		c.Log = slog.New(slog.DiscardHandler) // The cache's last write may outlive the test.
	}
	guard, err := once.New(c)
	require.NoError(t, err)
	require.NoError(t, guard.CreateTable(t.Context()))
	return guard
}

type service struct {
	t   *testing.T
	url string
}

func serve(t *testing.T, h http.Handler) service {
	server := httptest.NewUnstartedServer(h)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.Start()
	t.Cleanup(server.Close)
	return service{t, server.URL}
}

func (s service) post(key, body string, headers ...string) reply {
	return send(s.t, http.MethodPost, s.url+"/bookings", body, append(headers, "Idempotency-Key", key)...)
}

func insertBooking(tx *sql.Tx) (id string, err error) {
	id = rand.Text()
	_, err = tx.Exec("INSERT INTO bookings (id) VALUES ('" + id + "')")
	return id, err
}

// book answers with the booking's id, and then the request's body.
func book(w http.ResponseWriter, r *http.Request, tx *sql.Tx) {
	id, err := insertBooking(tx)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Location", "/bookings/"+id)
	http.SetCookie(w, &http.Cookie{Name: "session", Value: "secret"})
	w.WriteHeader(http.StatusCreated)
	fmt.Fprint(w, id)
	_, _ = io.Copy(w, r.Body)
}

func requireRefused(t *testing.T, r reply, status int, code string) {
	t.Helper()
	require.Equal(t, status, r.status, r.body)
	require.Equal(t, "application/problem+json", r.header.Get("Content-Type"))
	require.Contains(t, r.body, `"code":"`+code+`"`)
}

func requireReplay(t *testing.T, first, again reply) {
	t.Helper()
	require.False(t, first.replayed())
	require.True(t, again.replayed(), again.body)
	require.Equal(t, first.status, again.status)
	require.Equal(t, first.body, again.body)
}

func TestARepeatGetsTheFirstAnswerLessItsCookies(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db database) {
		guarded := newGuard(t, db, once.Config{}).Handle(func(w http.ResponseWriter, r *http.Request, tx *sql.Tx) {
			w.WriteHeader(http.StatusEarlyHints)
			w.Header()["Link"] = []string{"<a>; x=&", "caf\xe9"}
			w.Header()["set-cookie"] = []string{"other=secret"}
			book(w, r, tx)
			w.Header().Set("Too-Late", "yes")
		})
		s := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Request-Id", rand.Text())
			guarded.ServeHTTP(w, r)
		}))
		first, again := s.post("k", "@\x00\xff\n"), s.post("k", "@\x00\xff\n")
		requireReplay(t, first, again)
		require.True(t, strings.HasSuffix(again.body, "@\x00\xff\n"))
		require.Len(t, first.header["Set-Cookie"], 2)
		require.Empty(t, first.header["Too-Late"])
		require.NotEqual(t, first.header["Request-Id"], again.header["Request-Id"])
		for _, name := range []string{"Set-Cookie", "Request-Id", "Date"} {
			first.header.Del(name)
		}
		for _, name := range []string{"Idempotent-Replayed", "Request-Id", "Date"} {
			again.header.Del(name)
		}
		require.Equal(t, first.header, again.header)
		require.Equal(t, 1, db.count(t, "bookings"))

		var stored string
		require.NoError(t, db.QueryRow("SELECT response FROM idempotent_record").Scan(&stored))
		require.NotContains(t, stored, "secret")
	})
}

func TestAKeyBelongsToOneCallerAndOneRequest(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db database) {
		s := serve(t, newGuard(t, db, once.Config{}).Handle(book))
		first := s.post("k", "seat=1")
		requireReplay(t, first, s.post(`"k"`, "seat=1"))
		requireReplay(t, s.post(`"a\"b\\"`, ""), s.post(`a"b\`, ""))
		for _, other := range []reply{
			s.post("K", "seat=1"), s.post(`"k "`, "seat=1"), s.post(strings.Repeat("k", 255), "seat=1"),
			s.post("k", "seat=1", "User", "Ada"), s.post("k", "seat=1", "User", strings.Repeat("ü", 2000)),
		} {
			require.Equal(t, http.StatusCreated, other.status, other.body)
			require.False(t, other.replayed())
		}
		for _, reuse := range []reply{
			s.post("k", "seat=2"),
			send(t, http.MethodPut, s.url+"/bookings", "seat=1", "Idempotency-Key", "k"),
			send(t, http.MethodPost, s.url+"/refunds", "seat=1", "Idempotency-Key", "k"),
			send(t, http.MethodPost, s.url+"/bookings?twice", "seat=1", "Idempotency-Key", "k"),
		} {
			requireRefused(t, reuse, http.StatusUnprocessableEntity, "idempotency_key_reused")
		}
		require.Equal(t, 7, db.count(t, "bookings"))
	})
}

func TestAFormThatWasReadEarlierStillCounts(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, once.SQLite)
	guarded := newGuard(t, db, once.Config{Caller: func(r *http.Request) string { return r.FormValue("user") }}).Handle(book)
	require.Contains(t, serve(t, guarded).post("direct", "user=ada").body, "user=ada", "Caller used up the body")

	s := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.NoError(t, r.ParseForm())
		guarded.ServeHTTP(w, r)
	}))
	requireReplay(t, s.post("k", "user=ada&seat=1"), s.post("k", "user=ada&seat=1"))
	requireRefused(t, s.post("k", "user=ada&seat=2"), http.StatusUnprocessableEntity, "idempotency_key_reused")
	requireRefused(t, s.post("k", "seat=1"), http.StatusBadRequest, "invalid_request")
}

func TestBadRequestsAndLargeAnswersHaveNoEffect(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, once.SQLite)
	s := serve(t, newGuard(t, db, once.Config{BodyBytesMax: 2000, AnswerBytesMax: 1000}).Handle(book))
	requireRefused(t, send(t, http.MethodPost, s.url, ""), http.StatusBadRequest, "idempotency_key_missing")
	requireRefused(t, s.post("", ""), http.StatusBadRequest, "idempotency_key_missing")
	requireRefused(t, s.post("a", "", "Idempotency-Key", "b"), http.StatusBadRequest, "invalid_request")
	for _, key := range []string{`""`, `"`, `"a`, `"a"b"`, `"a\n"`, `"a\`, "é", strings.Repeat("k", 256)} {
		requireRefused(t, s.post(key, ""), http.StatusBadRequest, "invalid_request")
	}
	requireRefused(t, s.post("k", strings.Repeat("x", 2001)), http.StatusRequestEntityTooLarge, "too_large")
	for _, size := range []int{2000, 970} { // The second is too large only with its headers.
		tooLarge := s.post("k", strings.Repeat("x", size))
		requireRefused(t, tooLarge, http.StatusInternalServerError, "internal")
		require.Contains(t, tooLarge.body, "1000 bytes")
	}
	require.Zero(t, db.count(t, "bookings")+db.count(t, "idempotent_record"))
}

func TestOnlyASuccessCommits(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db database) {
		db.SetMaxOpenConns(1) // A connection that leaked would stop the next request.
		s := serve(t, newGuard(t, db, once.Config{}).Handle(func(w http.ResponseWriter, r *http.Request, tx *sql.Tx) {
			_, err := insertBooking(tx)
			assert.NoError(t, err)
			switch r.FormValue("then") {
			case "refuse":
				http.Error(w, "sold out", http.StatusBadRequest)
			case "panic":
				fmt.Fprint(w, "booked")
				w.(http.Flusher).Flush()
				panic("a bug")
			case "rollback":
				assert.NoError(t, tx.Rollback())
			case "commit":
				assert.NoError(t, tx.Commit())
			case "deadlock": // This is what MySQL does to the loser of one.
				_, err = tx.Exec("ROLLBACK")
				assert.NoError(t, err)
			}
		}))
		refused := s.post("k", "then=refuse")
		require.Equal(t, http.StatusBadRequest, refused.status)
		require.Equal(t, "sold out\n", refused.body)
		require.Zero(t, s.post("k", "then=panic").status)
		requireRefused(t, s.post("k", "then=rollback"), http.StatusInternalServerError, "internal")
		requireRefused(t, s.post("k", "then=deadlock"), http.StatusServiceUnavailable, "unavailable")
		require.Zero(t, db.count(t, "bookings")+db.count(t, "idempotent_record"))

		requireReplay(t, s.post("k", ""), s.post("k", ""))
		require.Equal(t, 1, db.count(t, "bookings"))

		// A handler that commits by itself loses its answer, but still has one effect.
		for range 2 {
			requireRefused(t, s.post("other", "then=commit"), http.StatusInternalServerError, "internal")
		}
		require.Equal(t, 2, db.count(t, "bookings"))
	})
}

func TestCopiesWaitForAFirstThatIsRefused(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db database) {
		var runs atomic.Int64
		refuseThree := func(w http.ResponseWriter, r *http.Request, tx *sql.Tx) {
			if runs.Add(1) <= 3 {
				w.WriteHeader(http.StatusTeapot)
				return
			}
			book(w, r, tx)
		}
		var instances []service
		for range 5 {
			instances = append(instances, serve(t, newGuard(t, db.shared(t), once.Config{}).Handle(refuseThree)))
		}
		fresh := 0
		for _, r := range race(50, func(i int) reply { return instances[i%5].post("k", "") }) {
			require.Contains(t, []int{http.StatusCreated, http.StatusTeapot, http.StatusConflict}, r.status, r.body)
			if r.status == http.StatusCreated && !r.replayed() {
				fresh++
			}
		}
		require.Equal(t, 1, fresh)
		require.EqualValues(t, 4, runs.Load())
		require.Equal(t, 1, db.count(t, "bookings"))
	})
}

func TestARepeatOfASlowRequestIsToldToComeBack(t *testing.T) {
	t.Parallel()
	// The databases wait side by side, so that the five seconds pass only once.
	race(3, func(i int) bool {
		dialect := []once.Dialect{once.MySQL, once.Postgres, once.SQLite}[i]
		return t.Run(string(dialect), func(t *testing.T) {
			db := newDatabase(t, dialect).shared(t)
			started, finish := make(chan struct{}), make(chan struct{})
			slow := func(w http.ResponseWriter, r *http.Request, tx *sql.Tx) {
				close(started)
				<-finish
				book(w, r, tx)
			}
			here := serve(t, newGuard(t, db, once.Config{}).Handle(slow))
			there := serve(t, newGuard(t, db.reopened(t, db.dsn), once.Config{}).Handle(slow))
			first := make(chan reply)
			go func() { first <- here.post("k", "") }()
			<-started
			repeats := race(2, func(i int) reply { return []service{here, there}[i].post("k", "") })
			close(finish)
			requireReplay(t, <-first, there.post("k", ""))
			for _, r := range repeats {
				requireRefused(t, r, http.StatusConflict, "in_progress")
			}
		})
	})
}
