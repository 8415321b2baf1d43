//go:build unix

package faults

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"

	"orderd/test/rig"
)

// keepEvidence saves what is needed to find the cause of a failure, since a rerun may not bring it back.
func (s *storm) keepEvidence(seed uint64) {
	folder, err := os.MkdirTemp("", fmt.Sprintf("orderd-faults-seed-%d-", seed))
	require.NoError(s.t, err)
	fmt.Printf("the logs and databases of seed %d are kept in %s\n", seed, folder)
	write := func(name, content string) {
		require.NoError(s.t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}

	write("faults.log", strings.Join(s.timeline, "\n")+"\n")
	write("redis.log", s.redis.Log())
	for _, i := range s.Instances {
		i.Kill()
		write("orderd-"+rig.Port(i.Addr)+".log", i.Log())
	}
	for role, server := range map[string]*rig.MySQL{"primary": s.mysql.primary, "replica": s.mysql.replica} {
		server.Kill()
		write("mysql-"+role+".log", server.Log())
		require.NoError(s.t, os.Rename(server.DataDir, filepath.Join(folder, "mysql-"+role)))
	}
	books, err := json.MarshalIndent(s.Provider.Books(), "", " ")
	require.NoError(s.t, err)
	write("provider.json", string(books))
}
