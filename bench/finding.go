package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

const requestsPerSearch = 101

// shoppers makes each copied order another person's. One in 16 is a Smith, one in 16 a 王, and the rest
// share 5,000 surnames. The orders span the year 2025, whatever their number.
func shoppers(orders int) map[string]string {
	made := fmt.Sprintf("TIMESTAMP '2025-01-01 00:00:00' + INTERVAL i * %d MICROSECOND", (365*24*time.Hour).Microseconds()/int64(orders))
	name := "CASE CRC32(i) % 16 WHEN 0 THEN 'Ann Smith' WHEN 1 THEN '王小明' ELSE CONCAT('Bo Name', CRC32(-i) % 5000, 'son') END"
	return map[string]string{
		"order_no":    filledOrderNo,
		"customer_id": "CONCAT('c-', i DIV 3)",
		"email":       "CONCAT('buyer', i, '@example.com')",
		"shipping":    "JSON_OBJECT('name', " + name + ", 'phone', CONCAT('138 ', LPAD(i, 8, '0')), 'address', '1 Tea Street')",
		"tracking_no": "CONCAT('SF', LPAD(i, 10, '0'))",
		"status":      "IF(CRC32(i) % 11 = 3, 'CANCELLED', 'COMPLETED')",
		"created_at":  made,
	}
}

// searches each find as many orders in a small shop as in a large one: none, one, a few or a whole page.
var searches = []struct{ title, query string }{
	{"Nothing", "q=nobody"},
	{"One email", "email=BUYER7@example.com"},
	{"One phone", "q=" + url.QueryEscape("138 0000 0007")},
	{"One tracking number", "q=sf0000000007"},
	{"A rare surname, 10 orders", "q=name77son&limit=10"},
	{"A common surname", "q=smith"},
	{"A common Chinese surname", "q=" + url.QueryEscape("王")},
	{"Two common words", "q=smith+ann"},
	{"Two common words that never meet", "q=smith+" + url.QueryEscape("王")},
	{"A day", "q=2025-03-01"},
	{"A prefix that every order has", "q=ord_"},
	{"A common surname, and a status", "q=smith&status=CANCELLED"},
	{"A common surname, long ago", "q=smith&created_to=2025-03-01"},
	{"A prefix, and a customer", "q=buyer&customer_id=c-2"},
	{"A status, long ago", "status=CANCELLED&created_to=2025-03-01"},
}

// measureFinding times searches in two shops, one ten times the size of the other, and exports the larger.
func measureFinding(ctx context.Context, r *rig) (report string, err error) {
	var shops []*trial
	for _, orders := range []int{r.stored / 10, r.stored} {
		t := r.newTrial(workload{name: fmt.Sprint("finding-", orders), filled: orders}, orderd, cmp.Or(r.pools.size(workload{}, orderd), defaultPool))
		if err := t.startContender(ctx); err != nil {
			return "", err
		}
		defer t.server.end(syscall.SIGKILL)
		if err := t.fillShoppers(ctx); err != nil {
			return "", err
		}
		shops = append(shops, t)
	}
	small, large := shops[0], shops[1]

	var out strings.Builder
	fmt.Fprintf(&out, "MySQL %s with a %s buffer pool. Medians of %d requests, one at a time.\n\n", r.mysqlVersion, r.bufferPool, requestsPerSearch)
	fmt.Fprintf(&out, "| Search | %s orders (ms) | %s orders (ms) | Growth |\n| --- | --: | --: | --: |\n",
		thousands(float64(small.filled)), thousands(float64(large.filled)))
	for _, search := range searches {
		ms, err := timeInTurns(shops, ordersPath+"?"+search.query)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&out, "| %s | %.1f | %.1f | %.2f× |\n", search.title, ms[0], ms[1], ms[1]/ms[0])
	}

	began := time.Now()
	peakMiB, err := large.exportWatchingMemory(ctx)
	if err != nil {
		return "", err
	}
	fmt.Fprintf(&out, "\nThe export of %s orders took %s, with at most %.0f MiB resident.\n",
		thousands(float64(large.filled)), time.Since(began).Round(100*time.Millisecond), peakMiB)
	return out.String(), nil
}

// fillShoppers stores orders alone, without their events, and has orderd index them as it does after an upgrade.
func (t *trial) fillShoppers(ctx context.Context) error {
	log.Printf("storing %s orders", thousands(float64(t.filled)))
	if err := t.call(http.MethodPost, ordersPath, t.orderBody(0, `"expires_in":86400,`+plainItem), http.StatusCreated); err != nil {
		return err
	}
	db, err := t.openForFilling()
	if err != nil {
		return err
	}
	defer db.Close()
	if err := copyFirstRow(ctx, db, "orders", shoppers(t.filled), t.filled-1); err != nil {
		return err
	}
	if _, err := db.ExecContext(ctx, "UPDATE search_backlog SET last_id = (SELECT MAX(id) FROM orders)"); err != nil {
		return err
	}
	began := time.Now()
	for left := 1; left > 0; time.Sleep(200 * time.Millisecond) {
		if err := db.QueryRowContext(ctx, "SELECT last_id FROM search_backlog").Scan(&left); err != nil {
			return err
		}
	}
	log.Printf("indexed in %s", time.Since(began).Round(100*time.Millisecond))
	return t.settle(ctx)
}

// awaitIndex waits until the search index has every order.
func (r *rig) awaitIndex(ctx context.Context) error {
	began := time.Now()
	if err := r.awaitFollowers(ctx); err != nil {
		return err
	}
	log.Printf("indexed in %s", (time.Since(began) - quietSpan).Round(100*time.Millisecond))
	return nil
}

// timeInTurns returns each shop's median in milliseconds. They take turns, so a machine that drifts favours none.
func timeInTurns(shops []*trial, path string) (medians []float64, err error) {
	times := make([][]float64, len(shops))
	for range requestsPerSearch {
		for i, t := range shops {
			began := time.Now()
			if err := t.call(http.MethodGet, path, "", http.StatusOK); err != nil {
				return nil, err
			}
			times[i] = append(times[i], time.Since(began).Seconds()*1000)
		}
	}
	for _, ms := range times {
		medians = append(medians, median(ms))
	}
	return medians, nil
}

func (t *trial) exportWatchingMemory(ctx context.Context) (peakMiB float64, err error) {
	var group errgroup.Group
	exported := make(chan struct{})
	group.Go(func() error {
		defer close(exported)
		return t.exportAll(ctx)
	})
	group.Go(func() error {
		for {
			mib, err := t.server.residentMiB(ctx)
			if err != nil {
				return err
			}
			peakMiB = max(peakMiB, mib)
			select {
			case <-exported:
				return nil
			case <-time.After(100 * time.Millisecond):
			}
		}
	})
	err = group.Wait()
	return peakMiB, err
}

func (t *trial) exportAll(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+t.client.Addr+ordersPath+"?format=csv", nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+t.apiKey)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	lines := 0
	file := bufio.NewScanner(response.Body)
	for file.Scan() {
		lines++
	}
	if err := file.Err(); err != nil {
		return err
	}
	if lines != t.filled+1 {
		return fmt.Errorf("the export of %d orders has %d lines", t.filled, lines)
	}
	return nil
}
