package main

import (
	"context"
	"database/sql"
	"log"
	"os"
	"os/user"
	"path/filepath"
	"syscall"

	_ "github.com/go-sql-driver/mysql"
	"github.com/redis/go-redis/v9"
)

// rig is what all runs share: the binaries, MySQL and Redis, in one temporary folder.
type rig struct {
	options
	dir, peer, unbatched       string
	mysqlAddr, redisAddr       string
	mysqlVersion, redisVersion string
	mysql                      *sql.DB
	redis                      *redis.Client
	servers                    []*process // MySQL comes first, and then Redis.
}

func (r *rig) start(ctx context.Context, chosen []workload) (err error) {
	if r.dir, err = os.MkdirTemp("", "orderd-bench-"); err != nil {
		return err
	}
	log.Print("building, and starting MySQL and Redis in ", r.dir)
	if err := r.buildContenders(ctx, chosen); err != nil {
		return err
	}
	if err := r.startMySQL(ctx); err != nil {
		return err
	}
	return r.startRedis(ctx)
}

func (r *rig) startMySQL(ctx context.Context) error {
	me, err := user.Current()
	if err != nil {
		return err
	}
	common := []string{"--no-defaults", "--user=" + me.Username, "--datadir=" + filepath.Join(r.dir, "mysql")}
	if _, err := output(command(ctx, nil, "mysqld", append(common, "--initialize-insecure")...)); err != nil {
		return err
	}
	var port string
	if r.mysqlAddr, port, err = freeAddr(); err != nil {
		return err
	}
	err = r.serve(ctx, r.mysqlAddr, "mysqld", append(common,
		"--bind-address=127.0.0.1", "--port="+port, "--socket="+filepath.Join(r.dir, "mysql.sock"), "--mysqlx=OFF", "--max-connections=1000",
		"--innodb-flush-log-at-trx-commit=1", "--log-bin=binlog", "--sync-binlog=1",
		"--innodb-buffer-pool-size="+r.bufferPool, "--innodb-redo-log-capacity=1G")...)
	if err != nil {
		return err
	}
	if r.mysql, err = sql.Open("mysql", r.dsn("")); err != nil {
		return err
	}
	return r.mysql.QueryRowContext(ctx, "SELECT VERSION()").Scan(&r.mysqlVersion)
}

func (r *rig) startRedis(ctx context.Context) (err error) {
	var port string
	if r.redisAddr, port, err = freeAddr(); err != nil {
		return err
	}
	if err := r.serve(ctx, r.redisAddr, "redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", r.dir, "--save", ""); err != nil {
		return err
	}
	r.redis = redis.NewClient(&redis.Options{Addr: r.redisAddr, ReadTimeout: startTimeout})
	info := r.redis.InfoMap(ctx, "server")
	r.redisVersion = info.Item("Server", "redis_version")
	return info.Err()
}

func (r *rig) serve(ctx context.Context, addr, name string, args ...string) error {
	server, err := startServer(command(ctx, nil, name, args...), addr, filepath.Join(r.dir, name+".log"))
	if err == nil {
		r.servers = append(r.servers, server)
	}
	return err
}

func (r *rig) dsn(database string) string { return "root@tcp(" + r.mysqlAddr + ")/" + database }

// status reads one of MySQL's counters.
func (r *rig) status(ctx context.Context, name string) (value float64, err error) {
	err = r.mysql.QueryRowContext(ctx, "SHOW GLOBAL STATUS LIKE '"+name+"'").Scan(&name, &value)
	return value, err
}

// close kills the servers, since a clean stop would only write out data that is about to be deleted.
func (r *rig) close() {
	for _, server := range r.servers {
		server.end(syscall.SIGKILL)
	}
	if r.keep {
		log.Print("kept ", r.dir)
	} else if err := os.RemoveAll(r.dir); err != nil {
		log.Print(err)
	}
}
