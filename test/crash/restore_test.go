//go:build unix

package crash

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/testenv"
	"orderd/test/rig"
)

// TestARestoreFromBackupRepeatsNoMoney takes the steps of docs/operating.md. The database goes back in
// time, while Redis, the provider, the webhook receiver and the clients remember what came after.
func TestARestoreFromBackupRepeatsNoMoney(t *testing.T) {
	t.Parallel()
	mysql := rig.StartMySQL(t, "--skip-log-bin", "--performance-schema=OFF")
	mysql.CreateDatabase(t)
	d := rig.Deploy(t, rig.Env{"ORDERD_MYSQL": rig.DSN(mysql.Addr), "ORDERD_REDIS": rig.StartRedis(t).URL()})
	d.Provider.Backdate(24 * time.Hour) // A statement exists only for a day that is over.
	d.Add(nil)
	d.Add(nil)
	d.Stock("cup", cupsInStock)
	shoppers := everyShopper(t, d)
	each := func(do func(*shopper)) {
		var all sync.WaitGroup
		for _, s := range shoppers {
			all.Go(func() { do(s) })
		}
		all.Wait()
		require.False(t, t.Failed())
	}

	each(func(s *shopper) { s.take(s.steps()[:s.stepsKept]) })
	rig.Must[api.Sale](t, d, rig.OpenSale("kept", "cup", 2))
	first := rig.Must[api.Order](t, d, purchase("kept", "first"))
	backup := dumpUnderLoad(t, d, mysql)

	each(func(s *shopper) { s.take(s.steps()[s.stepsKept:]) })
	rig.Must[api.Order](t, d, purchase("kept", "second"))
	rig.Must[api.Sale](t, d, rig.OpenSale("lost", "cup", 1))
	rig.Must[api.Order](t, d, purchase("lost", "first"))
	awaitRefunds(t, d)
	theirs := d.Provider.Books()
	require.Len(t, theirs.Refunds, len(shoppers))

	restore(t, d, mysql, backup)
	each(func(s *shopper) {
		if s.retriesFirst {
			s.retry()
		}
	})
	awaitRefunds(t, d)
	settle(t, d, theirs)
	each((*shopper).retry)
	awaitRefunds(t, d)
	settle(t, d, theirs)

	assert.Equal(t, theirs.Payments, d.Provider.Books().Payments)
	assert.Equal(t, theirs.Refunds, d.Provider.Books().Refunds, "nothing is refunded twice")
	for _, s := range shoppers {
		s.checkEnd()
	}

	for _, customer := range []string{"first", "third"} {
		assert.Equal(t, http.StatusNotFound, d.Insist(t.Context(), purchase("lost", customer)).Status, "the sale is lost")
	}
	assert.Equal(t, first.OrderNo, rig.Must[api.Order](t, d, purchase("kept", "first")).OrderNo)
	rig.Await(t, "the lost buyer's unit is on sale again", func() bool { return d.Insist(t.Context(), purchase("kept", "third")).OK() })
	assert.Equal(t, api.ProblemCodeSoldOut, d.Insist(t.Context(), purchase("kept", "second")).Code)

	// Each order holds a cup, and those of the sale have its two.
	orders := rig.List[api.Order](t, d, "/api/orders")
	assert.EqualValues(t, cupsInStock-len(orders), rig.Must[api.Product](t, d, rig.Get("/api/products/cup")).Stock)
	for _, e := range rig.List[api.Event](t, d, "/api/events") {
		rig.Await(t, "the receiver has "+e.ID, func() bool { return d.Receiver.Times(e.ID) > 0 })
	}
	d.Check()
}

const cupsInStock = 1_000_000

func orderOfACup(customer string) api.NewOrder {
	return api.NewOrder{CustomerID: customer, Currency: rig.Currency, Items: []api.NewItem{{SKU: "cup", Quantity: 1}}}
}

func purchase(saleID, customer string) rig.Request {
	return rig.Post("/api/sales/"+saleID+"/orders", api.Purchase{CustomerID: customer}).Keyed(saleID + " " + customer)
}

// dumpUnderLoad takes the backup while orders are being made, so that a copy of several moments would fail the check.
func dumpUnderLoad(t *testing.T, d *rig.Deployment, mysql *rig.MySQL) []byte {
	dumping, stop := context.WithCancel(t.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer stop()
	load.Go(func() {
		for n := 0; dumping.Err() == nil; n++ {
			a := d.Insist(t.Context(), rig.Post("/api/orders", orderOfACup("crowd")).Keyed(fmt.Sprint("crowd ", n)))
			assert.True(t, a.OK(), "%s", a)
		}
	})
	return runClient(t, mysql, nil, "mysqldump", "--single-transaction", "--hex-blob", "--no-tablespaces", "--set-gtid-purged=OFF")
}

func restore(t *testing.T, d *rig.Deployment, mysql *rig.MySQL, backup []byte) {
	for _, i := range d.Instances {
		i.Terminate()
		require.True(t, i.Wait().Success())
	}
	mysql.Exec(t, "DROP DATABASE orderd")
	mysql.CreateDatabase(t)
	runClient(t, mysql, backup, "mysql")
	output, err := d.Command("migrate")
	require.NoError(t, err, output)
	d.Check()
	for _, i := range d.Instances {
		require.NoError(t, i.Start())
	}
}

// runClient runs one of MySQL's programs on the test's database, and returns its output.
func runClient(t *testing.T, mysql *rig.MySQL, input []byte, program string, options ...string) []byte {
	server := []string{"--no-defaults", "--user=root", "--host=127.0.0.1", "--port=" + rig.Port(mysql.Addr)}
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, program), slices.Concat(server, options, []string{"orderd"})...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), t.Output()
	output, err := cmd.Output()
	require.NoError(t, err)
	return output
}

// settle reconciles the days of the provider's rows: two, if the test has run over midnight.
func settle(t *testing.T, d *rig.Deployment, theirs gatewaytest.Books) {
	days := []string{theirs.Payments[0].At.Format(time.DateOnly), theirs.Refunds[len(theirs.Refunds)-1].At.Format(time.DateOnly)}
	for _, day := range slices.Compact(days) {
		output, err := d.Command("reconcile", "--gateway", "custom", "--date", day)
		require.NoError(t, err, output)
	}
}

func awaitRefunds(t *testing.T, d *rig.Deployment) {
	rig.Await(t, "no refund is pending", func() bool { return len(rig.List[api.Refund](t, d, "/api/refunds?status=pending")) == 0 })
}
