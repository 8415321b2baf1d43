package app

import (
	"log/slog"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"orderd/internal/gateway/alipay"
	"orderd/internal/gateway/custom"
	"orderd/internal/gateway/stripe"
	"orderd/internal/gateway/wechat"
)

// forEver is the retention of keys unless one is set.
const forEver = 200 * 365 * 24 * time.Hour

// Storage says where the database is.
type Storage struct {
	Data      string `default:"orderd-data" help:"Folder of the embedded database."`
	MySQL     string `name:"mysql" secret:"" placeholder:"DSN" help:"Use MySQL instead: user:password@tcp(host:3306)/database."`
	MySQLPool int    `name:"mysql-pool" default:"24" help:"Connections for reading, and as many for writing."`
	MySQLCA   string `name:"mysql-ca" placeholder:"FILE" help:"PEM file of the authorities that sign MySQL's certificate; turns TLS on."`
	MySQLCert string `name:"mysql-cert" placeholder:"FILE" help:"PEM file of a client certificate for MySQL; turns TLS on."`
	MySQLKey  string `name:"mysql-key" placeholder:"FILE" help:"PEM file of that certificate's key."`
}

// Redis says where Redis is.
type Redis struct {
	URL       string   `name:"redis" secret:"" placeholder:"URL" help:"redis://, rediss://, redis+cluster:// or redis+sentinel://; in-process if not set."`
	LockRedis []string `secret:"" placeholder:"URL" help:"Three or more independent Redis servers, so that locks use Redlock."`
}

// Settings are all that an instance can be told. Each is a flag and an ORDERD_… variable.
type Settings struct {
	Listen         string        `default:"127.0.0.1:8080" help:"Address to serve on."`
	PublicURL      string        `help:"Base of callback and checkout URLs; from the listen address if not set."`
	APIKey         []string      `name:"api-key" secret:"" help:"Admin keys of at least 24 characters. With the embedded database one is generated."`
	CORSOrigins    []string      `name:"cors-origins" help:"Browser origins that may call the API."`
	TrustedProxies []string      `help:"Addresses or CIDR ranges whose X-Forwarded-For counts."`
	MaxInFlight    int           `default:"1024" help:"Requests served at once; more get 503."`
	ShutdownDelay  time.Duration `default:"1s" help:"How long /readyz fails before the listener closes."`
	LogLevel       slog.Level    `default:"info" help:"debug, info, warn or error."`

	Storage Storage `embed:"" group:"Storage"`
	Migrate bool    `default:"true" negatable:"" group:"Storage" help:"Bring the schema up to date at start."`
	Redis   Redis   `embed:"" group:"Storage"`

	TokenTTL     time.Duration `name:"token-ttl" default:"5m" group:"Times" help:"Life of a form token."`
	OrderTTL     time.Duration `name:"order-ttl" default:"30m" group:"Times" help:"How long an order waits for its payment."`
	ExpiryGrace  time.Duration `default:"30s" group:"Times" help:"How long an expired order waits for its gateway to say that it is unpaid."`
	KeyRetention time.Duration `group:"Times" help:"Forget idempotency keys after this long, such as 8760h; never if not set."`
	EraseAfter   time.Duration `group:"Times" help:"Erase the personal data of orders that ended this long ago, such as 17520h; off if not set."`
	RetryBase    time.Duration `default:"5s" group:"Times" help:"First delay of background polling and retrying; it doubles up to an hour."`
	SettleAt     string        `default:"02:00" group:"Times" help:"When the daily settlement starts."`
	TimeZone     string        `group:"Times" help:"The shop's zone, such as Asia/Shanghai; the database keeps it. At first it is the machine's."`

	ShopName   string `group:"Checkout page" help:"The name at the top of the page."`
	SupportURL string `name:"support-url" group:"Checkout page" help:"Where customers get help: an http, https or mailto URL."`

	WebhookURLs   []string `name:"webhook-urls" secret:"" group:"Webhooks" help:"Where events are sent."`
	WebhookSecret []string `secret:"" group:"Webhooks" help:"Secrets that sign them (whsec_ and base64)."`

	AutoRefund bool          `default:"true" negatable:"" group:"Gateways" help:"Refund duplicate and late payments unasked."`
	Sandbox    *bool         `negatable:"" group:"Gateways" help:"The play-money gateway; on by default only for a local trial."`
	Custom     custom.Config `embed:"" prefix:"custom-gateway-" group:"Gateways"`
	Stripe     stripe.Config `embed:"" prefix:"stripe-" group:"Gateways"`
	Alipay     alipay.Config `embed:"" prefix:"alipay-" group:"Gateways"`
	WeChat     wechat.Config `embed:"" prefix:"wechat-" group:"Gateways"`

	// Version names the build.
	Version string `kong:"-"`
	// Clock replaces time.Now for all that is stored.
	Clock func() time.Time `kong:"-"`
	// throwaway is set for an instance that sends no traces, and that nobody signs in to.
	throwaway bool
}

// ParseSettings returns the defaults, overridden by ORDERD_… names and their values. It does not
// read the process's environment.
func ParseSettings(values map[string]string) (s Settings, err error) {
	var flags []string
	for name, value := range values {
		flags = append(flags, "--"+strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(name, "ORDERD_")), "_", "-")+"="+value)
	}
	parser, err := kong.New(&s)
	if err == nil {
		_, err = parser.Parse(flags)
	}
	return s, err
}
